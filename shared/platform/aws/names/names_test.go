package names_test

import (
	"crypto/rand"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

const longest = names.Stage("abcdefghijklmnop")

func TestQueueNamesFitAndParseBack(t *testing.T) {
	for _, f := range topology.With(topology.OnQueue) {
		for _, owner := range []string{"a", "dead-acme", tenant.Tiers[0].QueueOwner(), strings.Repeat("x-", 16)} {
			queue := port.Queue{Owner: owner, Function: f.Name}
			if name := longest.DeadQueue(queue); len(name) > 80 {
				t.Errorf("%s is longer than SQS allows", name)
			}
			got, err := longest.ParseQueueARN("arn:aws:sqs:eu-west-1:000000000000:" + longest.Queue(queue))
			if err != nil || got != queue {
				t.Errorf("%v parsed back as %v, %v", queue, got, err)
			}
		}
	}
	if _, err := longest.ParseQueueARN("arn:aws:sqs:eu-west-1:000000000000:sluice-other-fraud-acme.fifo"); err == nil {
		t.Error("another stage's queue was accepted")
	}
}

func TestNamesFitTheirServices(t *testing.T) {
	if name := longest.FailuresBucket("000000000000", "ap-southeast-1"); len(name) > 63 {
		t.Errorf("%s is longer than S3 allows", name)
	}
	key := names.Stage("a").UsageKey("b")
	if !regexp.MustCompile(`^[a-z0-9]{20,128}$`).MatchString(key) || key == names.Stage("c").UsageKey("b") {
		t.Errorf("usage key %q is malformed or shared between stages", key)
	}
	for _, bad := range []string{"", "Prod", "prod-eu", "1st", string(longest) + "q"} {
		if _, err := names.ParseStage(bad); err == nil {
			t.Errorf("stage %q was accepted", bad)
		}
	}
}

func TestSettingsSurviveTheirParameter(t *testing.T) {
	daily := int64(1<<53 + 1)
	want := &tenant.Settings{
		ID: "acme", Mode: tenant.Live, TimeZone: "Europe/Paris",
		Limits:  []tenant.Limit{{Currency: "EUR", Daily: &daily}},
		Fraud:   tenant.Fraud{Rules: []tenant.Rule{}}, // none, which is not the same as the default set
		Gateway: &tenant.Gateway{Endpoint: tenant.Endpoint{URL: "https://gateway.example"}},
	}
	if err := want.Complete(); err != nil {
		t.Fatal(err)
	}
	value, err := names.EncodeSettings(want)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := names.DecodeSettings(value); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}

	for range 500 {
		want.Fraud.Rules = append(want.Fraud.Rules, tenant.Rule{Name: rand.Text()})
	}
	if _, err := names.EncodeSettings(want); err == nil || !strings.Contains(err.Error(), "8192") {
		t.Errorf("oversized settings gave %v", err)
	}
}
