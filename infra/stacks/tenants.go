package stacks

import (
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// queueRetention is the longest that SQS allows, so that a paused tenant loses nothing.
const queueRetention = 14 * 24 * time.Hour

func newTenantStack(scope constructs.Construct, s stage.Settings, t stage.Tenant) awscdk.Stack {
	stack := newStack(scope, s, "tenant-"+t.ID, "tenant "+t.ID, t.Mode == tenant.Live)
	if t.OverQuota {
		awscdk.Annotations_Of(stack).AddWarningV2(str("sluice:throttle"), str(fmt.Sprintf(
			"The throttle of %s is lowered to the account's quota (rate %d, burst %d), so it can use up every tenant's requests. "+
				"Lower it in the tenant's file, set the stage's tenant_request_rate, or raise the quota and account_request_rate.",
			t.ID, t.Throttle.Rate, t.Throttle.Burst)), nil)
	}
	queues := newQueues(stack, s, t)
	plan := newUsagePlan(stack, s, t.ID, lookUp(stack, apiIDParameter(s)), t.UsagePlan())
	// The functions learn of a tenant from its settings, so those come last.
	enrol(stack, s, t, plan.Ref()).Node().AddDependency(queues)
	return stack
}

// newPoolStack holds what a tier's members share. Any member describes it.
func newPoolStack(scope constructs.Construct, s stage.Settings, member stage.Tenant) awscdk.Stack {
	tier, _ := member.Pool()
	stack := newStack(scope, s, "pool-"+tier.Name, "queues and usage plan of tier "+tier.Name, true)
	newQueues(stack, s, member)
	plan := newUsagePlan(stack, s, tier.QueueOwner(), lookUp(stack, apiIDParameter(s)), tier.Throttle)
	newParameter(stack, "PlanParameter", planParameter(s, tier.Name), *plan.Ref())
	return stack
}

func newMemberStack(scope constructs.Construct, s stage.Settings, number int, members []stage.Tenant) awscdk.Stack {
	anyLive := slices.ContainsFunc(members, func(t stage.Tenant) bool { return t.Mode == tenant.Live })
	stack := newStack(scope, s, fmt.Sprintf("members-%02d", number), "pooled tenants", anyLive)
	for _, t := range members {
		enrol(group(stack, "tenant-"+t.ID), s, t, lookUp(stack, planParameter(s, t.Tier)))
	}
	return stack
}

func planParameter(s stage.Settings, tier string) string {
	return "/sluice/" + string(s.Name) + "/plans/" + tier
}

// enrol gives a tenant its place in a usage plan, and returns the parameter that holds its settings.
func enrol(scope constructs.Construct, s stage.Settings, t stage.Tenant, planID *string) awscdk.CfnResource {
	newUsageKey(scope, s, t.ID, s.Name.UsageKey(t.ID), planID)
	// With the mode in its id, a change of mode asks for a second parameter of the same name.
	// CloudFormation refuses that, and so a sandbox cannot turn live, nor a live tenant into a sandbox.
	settings := newParameter(scope, "Settings-"+string(t.Mode), s.Name.TenantParameter(t.ID), t.Parameter)
	settings.SetTier(str("Intelligent-Tiering"))
	return settings
}

// newQueues makes, for each step, a FIFO queue, its dead-letter queue and a capped mapping, and alarms on them all.
func newQueues(stack constructs.Construct, s stage.Settings, t stage.Tenant) constructs.Construct {
	scope := group(stack, "Queues")
	var urls []*string
	for _, f := range topology.With(topology.OnQueue) {
		step, name := group(scope, f.Name), port.Queue{Owner: t.QueueOwner(), Function: f.Name}
		dead := awssqs.NewCfnQueue(step, str("Dead"), fifoProps(s.Name.DeadQueue(name)))

		props := fifoProps(s.Name.Queue(name))
		props.VisibilityTimeout = seconds(f.Visibility())
		props.RedrivePolicy = map[string]any{"deadLetterTargetArn": dead.AttrArn(), "maxReceiveCount": topology.MaxReceives}
		queue := awssqs.NewCfnQueue(step, str("Queue"), props)

		awslambda.NewCfnEventSourceMapping(step, str("Mapping"), &awslambda.CfnEventSourceMappingProps{
			FunctionName:          str(s.Name.Function(f.Name)),
			EventSourceArn:        queue.AttrArn(),
			BatchSize:             num(f.Batch),
			FunctionResponseTypes: strs(partialBatches),
			ScalingConfig:         &awslambda.CfnEventSourceMapping_ScalingConfigProperty{MaximumConcurrency: num(t.Invocations(f.Name))},
		})
		urls = append(urls, queue.Ref(), dead.Ref())
	}
	awssqs.NewCfnQueuePolicy(scope, str("TLSOnly"), &awssqs.CfnQueuePolicyProps{
		Queues: &urls,
		PolicyDocument: policyDocument(map[string]any{
			"Effect": "Deny", "Principal": map[string]any{"AWS": "*"}, "Action": "sqs:*", "Resource": "*",
			"Condition": map[string]any{"Bool": map[string]any{"aws:SecureTransport": "false"}},
		}),
	})
	newAlarms(s).watchQueues(scope, t.QueueOwner())
	return scope
}

// fifoProps uses SQS's own encryption: personal data in a message is already sealed with the tenant's key.
func fifoProps(name string) *awssqs.CfnQueueProps {
	return &awssqs.CfnQueueProps{
		QueueName:              &name,
		FifoQueue:              yes,
		DeduplicationScope:     str("messageGroup"),
		FifoThroughputLimit:    str("perMessageGroupId"),
		MessageRetentionPeriod: seconds(queueRetention),
		SqsManagedSseEnabled:   yes,
	}
}
