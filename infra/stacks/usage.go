package stacks

import (
	apigw "github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
	"sluice/shared/tenant"
)

func newUsagePlan(scope constructs.Construct, s stage.Settings, owner string, apiID *string, wanted tenant.Throttle) apigw.CfnUsagePlan {
	throttle := s.WithinQuota(wanted)
	return apigw.NewCfnUsagePlan(scope, str("Plan"), &apigw.CfnUsagePlanProps{
		UsagePlanName: str(s.Name.Prefix() + owner),
		ApiStages:     []any{&apigw.CfnUsagePlan_ApiStageProperty{ApiId: apiID, Stage: str(string(s.Name))}},
		Throttle:      &apigw.CfnUsagePlan_ThrottleSettingsProperty{RateLimit: num(throttle.Rate), BurstLimit: num(throttle.Burst)},
	})
}

// newUsageKey makes the key by which the authorizer selects a plan. Callers never see it.
func newUsageKey(scope constructs.Construct, s stage.Settings, owner, value string, planID *string) {
	key := apigw.NewCfnApiKey(scope, str("Key"), &apigw.CfnApiKeyProps{Name: str(s.Name.Prefix() + owner), Value: &value, Enabled: yes})
	apigw.NewCfnUsagePlanKey(scope, str("PlanKey"), &apigw.CfnUsagePlanKeyProps{
		KeyId: key.Ref(), KeyType: str("API_KEY"), UsagePlanId: planID,
	})
}
