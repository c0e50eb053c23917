package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
	"sluice/shared/topology"
)

// service is the stack that holds no data: it can be destroyed and deployed again.
type service struct {
	access
	binaries string
	network  *network // nil without DAX or fixed egress
	cacheURL *string  // nil without DAX
	alarms   alarms
}

func newServiceStack(scope constructs.Construct, s stage.Settings, keys keyStack, binaries string) awscdk.Stack {
	stack := newStack(scope, s, "service", "functions, API and monitoring", false)
	sv := service{
		access:   access{Settings: s, storageKey: *keys.storage.KeyArn(), masterKey: *keys.master.KeyArn()},
		binaries: binaries,
		alarms:   newAlarms(s),
	}
	if s.HasNetwork() {
		sv.network = newNetwork(stack, s)
	}
	excused := []lintRule{repeatedDependency}
	if s.DAX {
		excused = append(excused, unlistedAction)
		sv.cacheURL = newCache(stack, sv.access, sv.network)
	}

	functions := map[string]awslambda.IFunction{}
	for _, f := range topology.Functions {
		functions[f.Name] = sv.newFunction(group(stack, f.Name), f)
	}
	newAPI(stack, s, functions[topology.API], functions[topology.Authorizer])

	newAlarmTopic(stack, s, keys.storage)
	sv.alarms.watchStage(group(stack, "Alarms"))
	newDashboard(stack, s)
	newOperatorPolicy(stack, sv.access)
	suppressLint(stack, excused...)
	return stack
}

func operatorPolicyName(s stage.Settings) string { return s.Name.Prefix() + "operator-" + region() }

func newOperatorPolicy(scope constructs.Construct, a access) {
	policy := awsiam.NewManagedPolicy(scope, str("OperatorPolicy"), &awsiam.ManagedPolicyProps{
		ManagedPolicyName: str(operatorPolicyName(a.Settings)),
		Description:       str("What the sluice command needs to operate this stage"),
		Statements:        statements(a.forOperator()),
	})
	suppress(policy, "IAM5", "The operator works on every queue, object and tenant parameter of this one stage.")
}
