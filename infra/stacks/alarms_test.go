package stacks_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/topology"
)

// watched lists each alarm's series as "metric dimension-value", with the runbook entry that it links to.
func watched(s *stack) map[string]string {
	series := map[string]string{}
	for _, alarm := range s.all("CloudWatch::Alarm") {
		_, entry, _ := strings.Cut(alarm.text("AlarmDescription"), "runbook.md#")
		for _, query := range alarm.list("Metrics") {
			if name := query.text("MetricStat/Metric/MetricName"); name != "" {
				series[strings.TrimSpace(name+" "+query.text("MetricStat/Metric/Dimensions/0/Value"))] = entry
			}
		}
	}
	return series
}

func everyQueueIsWatched(t *testing.T, s *stack) {
	t.Helper()
	want := map[string]string{}
	for _, queue := range s.all("SQS::Queue") {
		if name := queue.text("QueueName"); queue.text("RedrivePolicy") == "" {
			want["ApproximateNumberOfMessagesVisible "+name] = "dead-letters"
		} else {
			want["ApproximateAgeOfOldestMessage "+name] = "queue-backlog"
		}
	}
	if got := watched(s); !maps.Equal(got, want) {
		t.Errorf("alarms watch %v, want %v", got, want)
	}
}

func TestEachTroubleHasAnAlarmAndARunbookEntry(t *testing.T) {
	want := map[string]string{
		"Throttles": "throttling", "WriteProvisionedThroughputExceeded sluice-dev-log": "throttling",
		"WriteThrottleEvents sluice-dev-state": "throttling", "5XXError sluice-dev-api": "errors",
		"Invocations sluice-dev-sweeper": "errors",
	}
	for metric, entry := range map[port.Metric]string{
		port.Throttled: "throttling", port.Stalled: "stalled-transfers", port.OldestUnfinished: "old-transfers",
		port.ListAge: "sanctions-lists", port.ListUnusable: "sanctions-lists", port.Errors: "errors",
		port.Quarantined: "quarantined-records", port.Contradictions: "gateway-contradictions",
	} {
		want[string(metric)+" dev"] = entry
	}
	service := dev().stacks["sluice-dev-service"]
	got := watched(service)
	for _, f := range topology.Functions {
		want["Errors "+devStage.Function(f.Name)] = "errors"
		if f.Trigger == topology.OnStream {
			want["IteratorAge "+devStage.Function(f.Name)] = "stream-lag"
			if !slices.ContainsFunc(slices.Collect(maps.Keys(got)), func(series string) bool {
				return strings.HasPrefix(series, "OnFailureDestinationDeliveredEventCount <"+f.Name+"Mapping")
			}) {
				t.Errorf("nothing watches %s's failure destination", f.Name)
			}
			mappingOf(t, service, f.Name).expect(t, map[string]any{"MetricsConfig/Metrics": `["EventCount"]`})
		}
	}
	for series, entry := range want {
		if got[series] != entry {
			t.Errorf("%s links to %q, want %q", series, got[series], entry)
		}
	}
}

// tests/local shows that each of port.Alarmed is really emitted.
func TestAlarmsWatchOnlyCustomMetricsThatAreEmitted(t *testing.T) {
	found := map[port.Metric]bool{}
	for _, s := range dev().stacks {
		for _, alarm := range s.all("CloudWatch::Alarm") {
			for _, query := range alarm.list("Metrics") {
				if query.text("MetricStat/Metric/Namespace") == names.MetricNamespace {
					found[port.Metric(query.text("MetricStat/Metric/MetricName"))] = true
				}
			}
		}
	}
	if got := slices.Sorted(maps.Keys(found)); !slices.Equal(got, slices.Sorted(slices.Values(port.Alarmed))) {
		t.Errorf("alarms watch %v, and port.Alarmed is %v", got, port.Alarmed)
	}
}

func TestEveryAlarmReachesTheTopic(t *testing.T) {
	service := released().stacks["sluice-production-service"]
	topic := "arn:aws:sns:" + here + ":" + service.one(t, "SNS::Topic").text("TopicName")
	for name, s := range released().stacks {
		if !strings.HasPrefix(name, "sluice-production-") {
			continue
		}
		for _, alarm := range s.all("CloudWatch::Alarm") {
			alarm.expect(t, map[string]any{"AlarmActions/0": topic})
			mentions(t, alarm.text("AlarmName"), alarm.text("AlarmDescription"), "https://wiki.example.com/runbook#")
			if results := strings.Count(alarm.text("Metrics"), `"ReturnData":true`); results != 1 {
				t.Errorf("%s has %d results", alarm.text("AlarmName"), results)
			}
		}
	}
	service.one(t, "SNS::Subscription", "Endpoint", "payments@example.com")
	const cloudWatch = `{"Service":"cloudwatch.amazonaws.com"}`
	mentions(t, "the topic's policy", service.one(t, "SNS::TopicPolicy").text("PolicyDocument"), cloudWatch)
	keys := released().stacks["sluice-production-keys"]
	storage := keys.target(keys.one(t, "KMS::Alias", "AliasName", "alias/sluice-production-storage"), "TargetKeyId")
	mentions(t, "the policy of the topic's key", storage.text("KeyPolicy"), cloudWatch)
}

func TestTheDashboardShowsTheFlow(t *testing.T) {
	body := dev().stacks["sluice-dev-service"].one(t, "CloudWatch::Dashboard").text("DashboardBody")
	if !json.Valid([]byte(body)) {
		t.Errorf("the dashboard is not JSON: %s", body)
	}
	mentions(t, "the dashboard", body, string(port.Accepted), string(port.Backlog), "IteratorAge", "ApproximateNumberOfMessagesVisible")
}
