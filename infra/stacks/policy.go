package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"
)

// grant is one Allow statement.
type grant struct {
	actions, resources []string
	conditions         *map[string]any
}

func allow(resource string, actions ...string) grant {
	return grant{actions: actions, resources: []string{resource}}
}

func (g grant) when(operator, key string, value any) grant {
	g.conditions = &map[string]any{operator: map[string]any{key: value}}
	return g
}

func statements(grants []grant) *[]awsiam.PolicyStatement {
	all := make([]awsiam.PolicyStatement, len(grants))
	for i, g := range grants {
		all[i] = awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
			Actions: strs(g.actions...), Resources: strs(g.resources...), Conditions: g.conditions,
		})
	}
	return &all
}

// newRole makes a service's role. Its policy is inline, so whatever has the role has its permissions too.
func newRole(scope constructs.Construct, service, description string, grants ...grant) awsiam.Role {
	return awsiam.NewRole(scope, str("Role"), &awsiam.RoleProps{
		AssumedBy:   servicePrincipal(service),
		Description: &description,
		InlinePolicies: &map[string]awsiam.PolicyDocument{
			"Access": awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: statements(grants)}),
		},
	})
}

// policyDocument is a resource policy.
func policyDocument(statements ...any) map[string]any {
	return map[string]any{"Version": "2012-10-17", "Statement": statements}
}
