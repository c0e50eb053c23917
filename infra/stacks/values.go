package stacks

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// The bindings take a pointer for every value.
var (
	str     = jsii.String
	strs    = jsii.Strings
	num     = jsii.Number[int]
	yes, no = jsii.Bool(true), jsii.Bool(false)
)

// retained keeps a resource when its stack goes, but lets a failed first deployment clean up after itself.
const retained = awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE

// CloudFormation's pseudo parameters, as tokens that may be joined into any string.
func partition() string { return *awscdk.Aws_PARTITION() }
func region() string    { return *awscdk.Aws_REGION() }
func account() string   { return *awscdk.Aws_ACCOUNT_ID() }

// arn names a resource in the stack's own account and region.
func arn(service, resource string) string { return arnIn(region(), service, resource) }

func arnIn(region, service, resource string) string {
	return "arn:" + partition() + ":" + service + ":" + region + ":" + account() + ":" + resource
}

func bucketARN(name string) string { return "arn:" + partition() + ":s3:::" + name }

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func seconds(d time.Duration) *float64 { return num(int(d / time.Second)) }

func duration(d time.Duration) awscdk.Duration { return awscdk.Duration_Seconds(seconds(d)) }

func days(n int) awscdk.Duration { return awscdk.Duration_Days(num(n)) }

func group(scope constructs.Construct, id string) constructs.Construct {
	return constructs.NewConstruct(scope, &id)
}

// output adds an output of the stack under exactly the given name.
func output(scope constructs.Construct, name string, value *string) {
	awscdk.NewCfnOutput(scope, &name, &awscdk.CfnOutputProps{Key: &name, Value: value})
}

func newParameter(scope constructs.Construct, id, name, value string) awsssm.CfnParameter {
	return awsssm.NewCfnParameter(scope, &id, &awsssm.CfnParameterProps{Name: &name, Type: str("String"), Value: &value})
}

// lookUp reads a parameter when the stack is deployed.
func lookUp(scope constructs.Construct, name string) *string {
	return awsssm.StringParameter_ValueForStringParameter(scope, &name, nil)
}

func servicePrincipal(service string) awsiam.IPrincipal {
	return awsiam.NewServicePrincipal(str(service+".amazonaws.com"), nil)
}
