package stacks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	cw "github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
	"sluice/shared/port"
	"sluice/shared/topology"
)

const (
	maxStreamLag = time.Minute      // beyond the consumer's own window
	maxQueueAge  = 15 * time.Minute // outlasts two redeliveries of the slowest step
	maxOpenAge   = time.Hour
	maxListAge   = 48 * time.Hour // a day before live tenants' transfers stall by default

	// sustained is how many minutes running something must happen, where once is only a retry.
	sustained = 3
	// metricsPerAlarm is CloudWatch's limit.
	metricsPerAlarm = 10
)

// alarm fires when any of its metrics is above the threshold, for each of its periods.
type alarm struct {
	name, meaning string
	runbook       string // an anchor of the runbook
	metrics       []metric
	threshold     int
	periods       int           // 1 if zero
	period        time.Duration // a minute if zero
	onSilence     bool          // fires instead when the metric is zero or missing
}

// alarms adds alarms that notify the stage's topic.
type alarms struct{ stageMetrics }

func newAlarms(s stage.Settings) alarms { return alarms{stageMetrics{s}} }

func alarmTopicName(s stage.Settings) string { return s.Name.Prefix() + "alarms" }

func newAlarmTopic(stack constructs.Construct, s stage.Settings, key awskms.IKey) {
	topic := awssns.NewTopic(stack, str("AlarmTopic"), &awssns.TopicProps{TopicName: str(alarmTopicName(s)), MasterKey: key, EnforceSSL: yes})
	// A topic with a policy loses the default one, which let the account's alarms publish.
	topic.AddToResourcePolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{servicePrincipal("cloudwatch")},
		Actions:    strs("sns:Publish"),
		Resources:  &[]*string{topic.TopicArn()},
		Conditions: &map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": account()}},
	}))
	if s.AlarmEmail != "" {
		awssns.NewSubscription(stack, str("AlarmEmail"), &awssns.SubscriptionProps{
			Topic: topic, Protocol: awssns.SubscriptionProtocol_EMAIL, Endpoint: &s.AlarmEmail,
		})
	}
	output(stack, "AlarmTopicArn", topic.TopicArn())
}

func (a alarms) watchStage(scope constructs.Construct) {
	one := func(m metric) []metric { return []metric{m} }
	for _, al := range []alarm{
		{name: "throttled-platform", meaning: "AWS is throttling Lambda, the stream or the table.", runbook: "throttling", periods: sustained,
			metrics: []metric{
				accountMetric("Throttles", sum), a.stream("WriteProvisionedThroughputExceeded"),
				a.table("ReadThrottleEvents"), a.table("WriteThrottleEvents"),
			}},
		{name: "throttled-requests", meaning: "A tenant keeps being answered 429.", runbook: "throttling", periods: 5 * sustained,
			metrics: one(a.custom(port.Throttled, sum))},
		{name: "stalled-transfers", meaning: "A transfer ran out of retries and needs a person.", runbook: "stalled-transfers",
			metrics: one(a.custom(port.Stalled, sum))},
		{name: "old-transfers", meaning: "A transfer has been unfinished for over an hour.", runbook: "old-transfers",
			period: 5 * time.Minute, threshold: int(maxOpenAge.Seconds()), metrics: one(a.custom(port.OldestUnfinished, maximum))},
		{name: "sanctions-lists-stale", meaning: "The sanctions lists are over two days old.", runbook: "sanctions-lists",
			period: time.Hour, threshold: int(maxListAge.Seconds()), metrics: one(a.custom(port.ListAge, maximum))},
		{name: "sanctions-lists-unusable", meaning: "Transfers cannot be screened, and wait.", runbook: "sanctions-lists",
			period: 5 * time.Minute, metrics: one(a.custom(port.ListUnusable, maximum))},
		{name: "errors", meaning: "Handlers keep failing, or the API keeps answering 5xx.", runbook: "errors", periods: sustained,
			metrics: []metric{a.custom(port.Errors, sum), a.api("5XXError", sum)}},
		{name: "quarantined-records", meaning: "A record of the log could not be handled and was set aside.", runbook: "quarantined-records",
			metrics: one(a.custom(port.Quarantined, sum))},
		{name: "gateway-contradictions", meaning: "A gateway reported an outcome that contradicts the books.", runbook: "gateway-contradictions",
			metrics: one(a.custom(port.Contradictions, sum))},
	} {
		a.add(scope, al)
	}
}

func (a alarms) watchFunction(scope constructs.Construct, f topology.Function) {
	al := alarm{name: "errors-" + f.Name, meaning: "Function " + f.Name + " keeps crashing or timing out.", runbook: "errors",
		periods: sustained, metrics: []metric{a.function(f.Name, "Errors", sum)}}
	if f.Every > time.Minute { // it cannot fail in consecutive minutes
		al.periods = 1
	}
	a.add(scope, al)
}

func (a alarms) watchConsumer(scope constructs.Construct, f topology.Function, mappingID *string) {
	a.add(scope, alarm{name: "stream-lag-" + f.Name, meaning: "Function " + f.Name + " is falling behind the log.", runbook: "stream-lag",
		periods: sustained, threshold: int((maxStreamLag + f.Window).Milliseconds()),
		metrics: []metric{a.function(f.Name, "IteratorAge", maximum)}})
	mapping := func(name string) metric { return metric{"AWS/Lambda", name, sum, "EventSourceMappingUUID", *mappingID} }
	a.add(scope, alarm{name: "stream-failures-" + f.Name, runbook: "quarantined-records",
		meaning: "Lambda gave up on a batch for " + f.Name + ", and sent it to the failures bucket or dropped it.",
		metrics: []metric{mapping("OnFailureDestinationDeliveredEventCount"), mapping("DroppedEventCount")}})
}

func (a alarms) watchSchedule(scope constructs.Construct, f topology.Function) {
	a.add(scope, alarm{name: "silent-" + f.Name, meaning: "Function " + f.Name + " has stopped running on its schedule.", runbook: "errors",
		onSilence: true, periods: 2, period: min(max(f.Every, 5*time.Minute), 24*time.Hour).Truncate(time.Minute),
		metrics: []metric{a.function(f.Name, "Invocations", sum)}})
}

// watchQueues uses SQS's own free metrics, so that an owner costs only the alarm price of each.
func (a alarms) watchQueues(scope constructs.Construct, owner string) {
	var ages, dead []metric
	for _, f := range topology.With(topology.OnQueue) {
		queue := port.Queue{Owner: owner, Function: f.Name}
		ages = append(ages, queueMetric(a.Name.Queue(queue), "ApproximateAgeOfOldestMessage"))
		dead = append(dead, queueMetric(a.Name.DeadQueue(queue), "ApproximateNumberOfMessagesVisible"))
	}
	a.add(scope, alarm{name: "queue-backlog-" + owner, meaning: "A command for " + owner + " has waited over 15 minutes.",
		runbook: "queue-backlog", period: 5 * time.Minute, threshold: int(maxQueueAge.Seconds()), metrics: ages})
	a.add(scope, alarm{name: "dead-letters-" + owner, meaning: "A dead-letter queue of " + owner + " holds commands.",
		runbook: "dead-letters", period: 5 * time.Minute, metrics: dead})
}

func (a alarms) add(scope constructs.Construct, al alarm) {
	name, period := al.name, seconds(cmp.Or(al.period, time.Minute))
	for metrics := range slices.Chunk(al.metrics, metricsPerAlarm) {
		props := &cw.CfnAlarmProps{
			AlarmName:          str(a.Name.Prefix() + name),
			AlarmDescription:   str(al.meaning + " Runbook: " + a.RunbookURL + "#" + al.runbook),
			AlarmActions:       &[]any{arn("sns", alarmTopicName(a.Settings))},
			Metrics:            highestOf(metrics, period),
			ComparisonOperator: str("GreaterThanThreshold"),
			Threshold:          num(al.threshold),
			EvaluationPeriods:  num(max(1, al.periods)),
			TreatMissingData:   str("notBreaching"),
		}
		if al.onSilence {
			props.ComparisonOperator, props.TreatMissingData = str("LessThanOrEqualToThreshold"), str("breaching")
		}
		cw.NewCfnAlarm(scope, &name, props)
		name += "_more"
	}
}

func highestOf(metrics []metric, period *float64) []any {
	var queries []any
	for i, m := range metrics {
		series := &cw.CfnAlarm_MetricProperty{Namespace: &m.namespace, MetricName: &m.name}
		if m.dimension != "" {
			series.Dimensions = []any{&cw.CfnAlarm_DimensionProperty{Name: &m.dimension, Value: &m.value}}
		}
		queries = append(queries, &cw.CfnAlarm_MetricDataQueryProperty{
			Id:         str(fmt.Sprint("m", i)),
			MetricStat: &cw.CfnAlarm_MetricStatProperty{Metric: series, Period: period, Stat: &m.statistic},
			ReturnData: len(metrics) == 1,
		})
	}
	if len(metrics) > 1 {
		queries = append(queries, &cw.CfnAlarm_MetricDataQueryProperty{Id: str("highest"), Expression: str("MAX(METRICS())"), ReturnData: yes})
	}
	return queries
}
