package stacks

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	apigw "github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
	"sluice/shared/tenant"
)

func newUsagePlan(scope constructs.Construct, s stage.Settings, owner string, apiID *string, wanted tenant.Throttle) apigw.CfnUsagePlan {
	throttle := s.WithinQuota(wanted)
	if throttle != wanted {
		awscdk.Annotations_Of(scope).AddWarningV2(str("sluice:throttle"), str(fmt.Sprintf(
			"The throttle of %s is lowered to the account's quota (rate %d, burst %d), so it can use up every tenant's requests. "+
				"Lower it in the tenant's file, or raise the quota and account_request_rate.", owner, throttle.Rate, throttle.Burst)), nil)
	}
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
