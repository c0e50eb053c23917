package stacks

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskinesis"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/bundle"
	"sluice/shared/platform/aws/names"
	"sluice/shared/topology"
)

const partialBatches = "ReportBatchItemFailures"

// newFunction makes a Lambda with its role, log, alarms and, unless tenants' queues or the API feed it, its trigger.
func (sv service) newFunction(scope constructs.Construct, f topology.Function) awslambda.Function {
	name := sv.Name.Function(f.Name)
	logs := newLogGroup(scope, "/aws/lambda/"+name)
	grants := slices.Concat(sv.forUses(f), sv.forTrigger(f),
		[]grant{allow(*logs.LogGroupArn(), "logs:CreateLogStream", "logs:PutLogEvents")})

	inVPC := (sv.DAX && f.Can(topology.ReadCache)) || (sv.FixedEgress && f.Can(topology.CallOutside))
	if inVPC {
		grants = append(grants, joinNetwork)
	}
	role := newRole(scope, "lambda", "Runs "+name, grants...)
	suppress(role, "IAM5", "Queues, objects and parameters are granted by this stage's name prefix, so that adding a tenant "+
		"changes no role. Lambda's network-interface calls take no resource.")

	props := &awslambda.FunctionProps{
		FunctionName: &name,
		Code:         awslambda.Code_FromAsset(str(filepath.Join(sv.binaries, f.Name)), nil),
		Handler:      str("bootstrap"),
		Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
		Architecture: awslambda.Architecture_ARM_64(),
		MemorySize:   num(f.MemoryMB),
		Timeout:      duration(f.Timeout),
		Environment:  sv.environment(f),
		Role:         role,
		LogGroup:     logs,
	}
	if sv.LocalStack && bundle.Host.Arch != bundle.Lambda.Arch {
		props.Architecture = awslambda.Architecture_X86_64()
	}
	if f.Trigger == topology.OnRequest && sv.APIConcurrency > 0 {
		props.ReservedConcurrentExecutions = num(sv.APIConcurrency)
	}
	function := awslambda.NewFunction(scope, str("Function"), props)
	if inVPC {
		sv.network.place(function)
	}

	sv.alarms.watchFunction(scope, f)
	switch f.Trigger {
	case topology.OnStream:
		sv.alarms.watchConsumer(scope, f, sv.readStream(scope, f, function))
	case topology.OnSchedule:
		schedule(scope, f.Every, function)
		sv.alarms.watchSchedule(scope, f)
	}
	return function
}

func (sv service) environment(f topology.Function) *map[string]*string {
	env := map[string]*string{names.EnvStage: str(string(sv.Name)), names.EnvAccount: str(account())}
	if sv.DAX && f.Can(topology.ReadCache) {
		env[names.EnvDAX] = sv.cacheURL
	}
	if sv.OTLPEndpoint != "" {
		env["OTEL_EXPORTER_OTLP_ENDPOINT"] = &sv.OTLPEndpoint
	}
	return &env
}

// newLogGroup goes with its stack: logs hold diagnostics only, and the audit trail is in the archive.
func newLogGroup(scope constructs.Construct, name string) awslogs.LogGroup {
	return awslogs.NewLogGroup(scope, str("Logs"), &awslogs.LogGroupProps{
		LogGroupName:  &name,
		Retention:     awslogs.RetentionDays_ONE_YEAR,
		RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
	})
}

// readStream maps the log to a function, and returns the mapping's id.
func (sv service) readStream(scope constructs.Construct, f topology.Function, function awslambda.IFunction) *string {
	source, window := str(sv.stream()), f.Window
	if sv.LocalStack {
		window = min(window, time.Second) // so that nobody waits for the archive
	}
	if f.FanOut {
		source = awskinesis.NewCfnStreamConsumer(scope, str("Consumer"), &awskinesis.CfnStreamConsumerProps{
			ConsumerName: &f.Name, StreamArn: source,
		}).AttrConsumerArn()
	}
	return awslambda.NewCfnEventSourceMapping(scope, str("Mapping"), &awslambda.CfnEventSourceMappingProps{
		FunctionName:                   function.FunctionName(),
		EventSourceArn:                 source,
		StartingPosition:               str("TRIM_HORIZON"), // LATEST would miss what arrives while polling starts
		BatchSize:                      num(f.Batch),
		MaximumBatchingWindowInSeconds: seconds(window),
		FunctionResponseTypes:          strs(partialBatches),
		BisectBatchOnFunctionError:     yes,
		MaximumRetryAttempts:           num(topology.StreamRetries),
		DestinationConfig: &awslambda.CfnEventSourceMapping_DestinationConfigProperty{
			OnFailure: &awslambda.CfnEventSourceMapping_OnFailureProperty{Destination: str(sv.failures())},
		},
		MetricsConfig: &awslambda.CfnEventSourceMapping_MetricsConfigProperty{Metrics: strs("EventCount")},
	}).Ref()
}

func schedule(scope constructs.Construct, every time.Duration, function awslambda.IFunction) {
	rate := "rate(1 minute)" // the shortest there is
	if minutes := int(every / time.Minute); minutes > 1 {
		rate = fmt.Sprintf("rate(%d minutes)", minutes)
	}
	rule := awsevents.NewCfnRule(scope, str("Schedule"), &awsevents.CfnRuleProps{
		ScheduleExpression: &rate,
		State:              str("ENABLED"),
		Targets:            []any{&awsevents.CfnRule_TargetProperty{Id: str("function"), Arn: function.FunctionArn()}},
	})
	function.AddPermission(str("Schedule"), &awslambda.Permission{Principal: servicePrincipal("events"), SourceArn: rule.AttrArn()})
}
