package stacks_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sluice/infra/stage"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

const devStage = names.Stage("dev")

func TestEachStepHasACappedQueueAndItsDeadLetters(t *testing.T) {
	const fortnight = 14 * 24 * 3600
	r := roster(shippedStages, "dev", acme, bank, initech)
	for _, c := range []struct {
		stack, owner string
		tenant       stage.Tenant
		caps         map[string]int // as the files state them; the tenant's settings give the rest
	}{
		{"tenant-acme", "acme", r.Dedicated[0], map[string]int{topology.Fraud: 3, topology.Limits: 6}},
		{"tenant-bank", "bank", r.Dedicated[1], map[string]int{topology.Gateway: 4}}, // 40 calls at once, ten to an invocation
		{"pool-medium", "pool_medium", r.Pools[0], map[string]int{topology.Limits: tenant.Tiers[1].Invocations}},
	} {
		s := dev().stacks["sluice-dev-"+c.stack]
		for _, f := range topology.With(topology.OnQueue) {
			limit := cmp.Or(c.caps[f.Name], c.tenant.Invocations(f.Name))
			mapping := s.one(t, "Lambda::EventSourceMapping", "FunctionName", devStage.Function(f.Name))
			mapping.expect(t, map[string]any{
				"ScalingConfig/MaximumConcurrency": limit, "BatchSize": f.Batch, "FunctionResponseTypes": `["ReportBatchItemFailures"]`,
			})
			name, queue := port.Queue{Owner: c.owner, Function: f.Name}, s.target(mapping, "EventSourceArn")
			queue.expect(t, map[string]any{
				"QueueName": devStage.Queue(name), "FifoQueue": true, "DeduplicationScope": "messageGroup", "FifoThroughputLimit": "perMessageGroupId",
				"VisibilityTimeout": 6 * f.Timeout.Seconds(), "RedrivePolicy/maxReceiveCount": topology.MaxReceives,
				"MessageRetentionPeriod": fortnight, "SqsManagedSseEnabled": true,
			})
			s.target(queue, "RedrivePolicy/deadLetterTargetArn").expect(t, map[string]any{
				"QueueName": devStage.DeadQueue(name), "FifoQueue": true, "MessageRetentionPeriod": fortnight,
			})
		}
		everyQueueIsWatched(t, s)
	}
}

func TestATenantsKeySelectsItsThrottle(t *testing.T) {
	for id, want := range map[string]tenant.Throttle{"acme": {Rate: 300, Burst: 700}, "bank": tenant.DefaultThrottle} {
		s := dev().stacks["sluice-dev-tenant-"+id]
		link := s.one(t, "ApiGateway::UsagePlanKey")
		s.target(link, "KeyId").expect(t, map[string]any{"Value": devStage.UsageKey(id), "Enabled": true})
		s.target(link, "UsagePlanId").expect(t, map[string]any{
			"Throttle/RateLimit": want.Rate, "Throttle/BurstLimit": want.Burst, "ApiStages/0/Stage": "dev",
		})
		mentions(t, id+"'s stack", s.text, dev().stacks["sluice-dev-service"].one(t, "SSM::Parameter", "Name", "/sluice/dev/api-id").text("Name"))
	}

	pool, members := dev().stacks["sluice-dev-pool-medium"], dev().stacks[memberStackOf(t, dev(), "initech")]
	pool.target(pool.one(t, "SSM::Parameter", "Name", "/sluice/dev/plans/medium"), "Value").
		expect(t, map[string]any{"Throttle/RateLimit": tenant.Tiers[1].Throttle.Rate})
	mentions(t, "the member's plan", members.one(t, "ApiGateway::UsagePlanKey").text("UsagePlanId"), "plansmedium")
	if !slices.Contains(members.after, "sluice-dev-pool-medium") {
		t.Errorf("members deploy after %v, not their pool", members.after)
	}
}

func memberStackOf(t *testing.T, a assembly, id string) string {
	t.Helper()
	for name, s := range a.stacks {
		if strings.Contains(s.text, `"`+devStage.TenantParameter(id)+`"`) {
			return name
		}
	}
	t.Fatalf("no stack holds tenant %s", id)
	return ""
}

func TestFunctionsReadATenantsSettings(t *testing.T) {
	s := dev().stacks["sluice-dev-tenant-bank"]
	settings, err := names.DecodeSettings(s.one(t, "SSM::Parameter", "Name", devStage.TenantParameter("bank")).text("Value"))
	if err != nil || settings.Mode != tenant.Live || settings.Gateway.URL != "https://gateway.example" {
		t.Errorf("settings are %+v, %v", settings, err)
	}
	if !s.protected || dev().stacks["sluice-dev-tenant-acme"].protected {
		t.Error("a live tenant's stack, and no other, should be protected from deletion")
	}
	// A new mode must be a new resource, for CloudFormation to refuse it.
	if s.Resources["Settingslive"] == nil || dev().stacks["sluice-dev-tenant-acme"].Resources["Settingssandbox"] == nil {
		t.Errorf("the parameter's id does not hold the mode: %v", slices.Sorted(maps.Keys(s.Resources)))
	}
}

func TestATenantChangesOnlyItsOwnStack(t *testing.T) {
	changed := func(before, after assembly) []string {
		var differing []string
		for name, s := range after.stacks {
			if old := before.stacks[name]; old == nil || old.text != s.text {
				differing = append(differing, name)
			}
		}
		slices.Sort(differing)
		return differing
	}
	faster := strings.Replace(acme, "rate: 300", "rate: 400", 1)
	after := synthStage(roster(shippedStages, "dev", "{id: abacus, mode: sandbox}", faster, bank,
		"{id: hooli, mode: sandbox, isolation: pooled, tier: medium}", initech))
	want := []string{memberStackOf(t, after, "hooli"), "sluice-dev-tenant-abacus", "sluice-dev-tenant-acme"}
	if got := changed(dev(), after); !slices.Equal(got, want) {
		t.Errorf("two new tenants and a new throttle changed %v, want %v", got, want)
	}
	if got := changed(dev(), synthStage(roster(shippedStages, "dev"))); len(got) > 0 {
		t.Errorf("having no tenants changed %v", got)
	}
}

func many(count int, format string) []string {
	files := make([]string, count)
	for i := range files {
		files[i] = fmt.Sprintf(format, i)
	}
	return files
}

func TestTwoHundredDedicatedTenantsFit(t *testing.T) {
	files := many(200, "{id: a-tenant-with-a-long-name-%03d, mode: live, gateway: {url: 'https://gateway.example'}}")
	production := settingsOf(everyOption, "production")
	production.AccountConcurrency = 20_000
	a := synthPipeline(roster(everyOption, "staging", acme), admit(production, files...))
	withinLimits(t, a)

	line, deployed := a.stacks["sluice-pipeline"], 0
	for _, wave := range line.one(t, "CodePipeline::Pipeline").list("Stages") {
		if strings.HasPrefix(wave.text("Name"), "production-tenants-") {
			deployed += len(wave.list("Actions"))
			if size := len(wave.list("Actions")); size > 10 {
				t.Errorf("%s deploys %d tenants at once", wave.text("Name"), size)
			}
		}
	}
	if deployed != len(files) {
		t.Errorf("the waves deploy %d tenants", deployed)
	}
	// Sandboxes go to staging as well, which would double the actions.
	if stages := len(line.one(t, "CodePipeline::Pipeline").list("Stages")) + 19; stages > 50 || 2*len(line.text) > maxTemplateBytes {
		t.Errorf("with as many tenants in staging, the pipeline has %d stages in %d bytes", stages, 2*len(line.text))
	}
}

func TestAThousandTenantsFitDefaultQuotas(t *testing.T) {
	files := slices.Concat(
		many(20, "{id: bank-%d, mode: sandbox, concurrency: {default: 2}}"),
		many(800, "{id: shop-%d, mode: sandbox, isolation: pooled}"),
		many(180, "{id: firm-%d, mode: sandbox, isolation: pooled, tier: medium}"))
	a := synthStage(roster(shippedStages, "production", files...))
	withinLimits(t, a)

	concurrency, keys := 100, 0 // what Lambda keeps unreserved
	for _, s := range a.stacks {
		for _, mapping := range s.all("Lambda::EventSourceMapping") {
			limit, _ := mapping.at("ScalingConfig/MaximumConcurrency").(float64)
			concurrency += int(limit)
		}
		for _, lambda := range s.all("Lambda::Function") {
			reserved, _ := lambda.at("ReservedConcurrentExecutions").(float64)
			concurrency += int(reserved)
		}
		keys += len(s.all("ApiGateway::UsagePlanKey"))
	}
	if concurrency > 1000 || keys != len(files)+1 {
		t.Errorf("concurrency is %d of 1000, and %d keys serve %d tenants and the operator", concurrency, keys, len(files))
	}
}

const maxTemplateBytes = 1_000_000

// withinLimits checks CloudFormation's and IAM's limits, and an account's default quotas.
func withinLimits(t *testing.T, a assembly) {
	t.Helper()
	atMost := func(what string, got, limit int) {
		t.Helper()
		if got > limit {
			t.Errorf("%s: %d, over the limit of %d", what, got, limit)
		}
	}
	atMost("stacks", len(a.stacks), 2000)
	totals := map[string]int{}
	for name, s := range a.stacks {
		atMost(name+" resources", len(s.Resources), 500)
		atMost(name+" outputs", len(s.Outputs), 200)
		atMost(name+" bytes", len(s.text), maxTemplateBytes)
		for id, resource := range s.Resources {
			totals[resource["Type"].(string)]++
			switch resource["Type"] {
			case "AWS::IAM::Role":
				size := len(resource.text("Policies"))
				for _, policy := range s.all("IAM::Policy") {
					if strings.Contains(policy.text("Roles"), "<"+id+">") {
						size += len(policy.text("PolicyDocument"))
					}
				}
				atMost(id+" policy bytes", size, 10_240)
			case "AWS::IAM::ManagedPolicy":
				atMost(id+" bytes", len(resource.text("PolicyDocument")), 6144)
			case "AWS::CloudWatch::Alarm":
				atMost(id+" metrics", strings.Count(resource.text("Metrics"), "MetricStat"), 10)
			}
		}
	}
	for kind, quota := range map[string]int{"ApiGateway::UsagePlan": 300, "ApiGateway::ApiKey": 10_000, "SSM::Parameter": 10_000, "IAM::Role": 1000} {
		atMost(kind, totals["AWS::"+kind], quota)
	}
}
