// Package stacks defines a stage in CloudFormation stacks:
//
//	keys, standby, data  what must outlive everything else
//	service              the functions, the API and their monitoring
//	tenant-ID            a dedicated tenant
//	pool-TIER, members-N pooled tenants
//
// The shared stacks know nothing of tenants, and tenants' stacks find them by name.
// Functions, triggers and permissions all come from package topology.
package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"sluice/infra/stage"
)

// NewApp returns an app with the feature flags that these stacks are written for.
func NewApp(props awscdk.AppProps) awscdk.App {
	props.Context = &map[string]any{
		"@aws-cdk/aws-apigateway:authorizerChangeDeploymentLogicalId":         true,
		"@aws-cdk/aws-codepipeline:crossAccountKeyAliasStackSafeResourceName": true,
		"@aws-cdk/aws-iam:minimizePolicies":                                   true,
		"@aws-cdk/aws-s3:serverAccessLogsUseBucketPolicy":                     true,
		// Only the keys cross stacks by reference, and they must not be removable while in use.
		"@aws-cdk/core:defaultCrossStackReferences": "strong",
	}
	props.TreeMetadata, props.StackTraces = no, no
	return awscdk.NewApp(&props)
}

// AddStage adds a whole stage to the app. The binaries folder holds NAME/bootstrap for each function.
func AddStage(app awscdk.App, roster *stage.Roster, binaries string) {
	service := addShared(app, roster.Settings, binaries)
	pools := addPools(app, roster, service)
	for _, add := range tenantStacks(roster) {
		stack, pooled := add(app)
		after(stack, service)
		if pooled {
			after(stack, pools...)
		}
	}
}

// addShared adds the stacks that no tenant changes, and returns the last of them.
func addShared(scope constructs.Construct, s stage.Settings, binaries string) awscdk.Stack {
	data := newStack(scope, s, "data", "tables, stream and buckets", true)
	var keys keyStack
	if s.FailedOver {
		keys = standbyKeys(data, s)
	} else {
		keys = newKeyStack(scope, s)
	}
	addData(data, s, keys)
	if s.StandbyRegion != "" {
		after(data, newStandbyStack(scope, s, keys))
	}
	service := newServiceStack(scope, s, keys, binaries)
	after(service, data)
	return service
}

func addPools(scope constructs.Construct, roster *stage.Roster, service awscdk.Stack) []awscdk.Stack {
	pools := make([]awscdk.Stack, len(roster.Pools))
	for i, member := range roster.Pools {
		pools[i] = newPoolStack(scope, roster.Settings, member)
		after(pools[i], service)
	}
	return pools
}

// tenantStack adds one stack of tenants to a scope: the app, or a wave of the pipeline.
type tenantStack func(scope constructs.Construct) (stack awscdk.Stack, pooled bool)

func tenantStacks(roster *stage.Roster) []tenantStack {
	var all []tenantStack
	for _, t := range roster.Dedicated {
		all = append(all, func(scope constructs.Construct) (awscdk.Stack, bool) {
			return newTenantStack(scope, roster.Settings, t), false
		})
	}
	for number, members := range roster.Members {
		if len(members) > 0 {
			all = append(all, func(scope constructs.Construct) (awscdk.Stack, bool) {
				return newMemberStack(scope, roster.Settings, number, members), true
			})
		}
	}
	return all
}

func after(stack awscdk.Stack, earlier ...awscdk.Stack) {
	for _, other := range earlier {
		stack.AddStackDependency(other, nil)
	}
}

// newStack names a stack the same way with or without the pipeline, so that either can take over from the other.
func newStack(scope constructs.Construct, s stage.Settings, name, description string, protected bool) awscdk.Stack {
	id := jsii.String(s.Name.Prefix() + name)
	return awscdk.NewStack(scope, id, &awscdk.StackProps{
		StackName:             id,
		Description:           str("Sluice " + string(s.Name) + ": " + description),
		Env:                   environment(s),
		TerminationProtection: jsii.Bool(protected && !s.LocalStack),
	})
}

func environment(s stage.Settings) *awscdk.Environment {
	return &awscdk.Environment{Account: optional(s.Account), Region: optional(s.Region)}
}
