package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
)

// suppress records why a rule of cdk-nag's AwsSolutions pack does not apply to a construct and its children.
func suppress(scope constructs.IConstruct, rule, reason string) {
	cdknag.NagSuppressions_AddResourceSuppressions(scope,
		&[]*cdknag.NagPackSuppression{{Id: str("AwsSolutions-" + rule), Reason: &reason}}, yes)
}

// lintRule is a rule of cfn-lint that is wrong about one of these templates.
type lintRule struct{ id, reason string }

var (
	repeatedDependency = lintRule{"W3005", "The CDK lists a dependency under DependsOn even when a reference already implies it."}
	unlistedAction     = lintRule{"W3037", "The DAX client's discovery actions are missing from the published list of IAM actions."}
	joinedRoleARN      = lintRule{"E3703", "It reports a preference for Fn::Sub, over the Fn::Join that the CDK writes, as an error."}
)

// suppressLint does for cfn-lint and a whole stack what suppress does for cdk-nag.
func suppressLint(stack awscdk.Stack, rules ...lintRule) {
	var ids []any
	reasons := map[string]any{}
	for _, rule := range rules {
		ids, reasons[rule.id] = append(ids, rule.id), rule.reason
	}
	stack.AddMetadata(str("cfn-lint"), map[string]any{"config": map[string]any{"ignore_checks": ids}, "reasons": reasons})
}
