package stage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/infra/stage"
	"sluice/shared/platform/aws/names"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/tenants"
)

func load(t *testing.T, text string) (*stage.File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stages.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return stage.Load(path)
}

func dev(t *testing.T, entry string) (stage.Settings, error) {
	t.Helper()
	file, err := load(t, "stages:\n  dev: "+entry+"\n")
	if err != nil {
		return stage.Settings{}, err
	}
	return file.Stage("dev")
}

func admit(t *testing.T, entry string, all ...*tenant.Settings) (*stage.Roster, error) {
	t.Helper()
	settings, err := dev(t, entry)
	if err != nil {
		t.Fatal(err)
	}
	for _, one := range all {
		if err := one.Complete(); err != nil {
			t.Fatal(err)
		}
	}
	return settings.Admit(all)
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want a refusal that says %q", err, word)
		}
	}
}

func TestShippedStagesCarryTheSampleTenants(t *testing.T) {
	file, err := stage.Load("../../stages.yaml")
	if err != nil {
		t.Fatal(err)
	}
	samples, err := tenants.LoadDir("../../tenants")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"dev", "staging", "production", "local"} {
		s, err := file.Stage(name)
		if err != nil {
			t.Fatal(err)
		}
		roster, err := s.Admit(samples)
		if err != nil {
			t.Fatal(err)
		}
		if name != "production" && slices.ContainsFunc(roster.Dedicated, func(one stage.Tenant) bool { return one.OverQuota }) {
			t.Errorf("a synth of %s would warn of a sample's throttle", name)
		}
		if s.DAX != (name == "production") || s.Stream != stage.OnDemand || s.Table != stage.OnDemand || s.Archive.Lock != stage.Governance {
			t.Errorf("%s has unexpected defaults: %+v", name, s)
		}
	}
	_, err = file.Stage("prod")
	refused(t, err, "dev, local, production, staging")
	_, err = file.PipelineSettings()
	refused(t, err, "no pipeline section")
}

func TestWrongSettingsAreRefusedWithTheFix(t *testing.T) {
	for entry, want := range map[string]string{
		"{daxx: true}":                                   "daxx",
		"{account: '123'}":                               "12 digits",
		"{region: Ireland}":                              "such as eu-west-1",
		"{stream: reserved}":                             "on-demand or provisioned",
		"{table: provisioned}":                           "needs transfers_per_second",
		"{archive: {lock: forever}}":                     "governance or compliance",
		"{archive: {retention_days: -1}}":                "cannot be negative",
		"{domain: {name: pay.example.com}}":              "certificate_arn",
		"{standby_region: eu-west-1}":                    "needs region",
		"{region: eu-west-1, standby_region: eu-west-1}": "a different one",
		"{region: eu-west-1, failed_over: true}":         "needs the standby_region",
		"{localstack: true, dax: true}":                  "LocalStack cannot run",
	} {
		_, err := dev(t, entry)
		refused(t, err, want)
	}
}

func TestAnUnquotedAccountIsKeptOrRefused(t *testing.T) {
	for _, account := range []string{"123456789012", "012345678901", "001234567012"} {
		if s, err := dev(t, "{account: "+account+"}"); err == nil && s.Account != account {
			t.Errorf("account %s was read as %s", account, s.Account)
		}
	}
}

func TestProductionNeedsItsOwnAccount(t *testing.T) {
	file, err := load(t, `
stages:
  staging: {account: "111111111111", region: us-east-1}
  production: {account: "111111111111", region: us-east-1}
pipeline: {account: "333333333333", region: us-east-1, repository: sluice}
`)
	if err != nil {
		t.Fatal(err)
	}
	_, err = file.PipelineSettings()
	refused(t, err, "an account of its own", "owner/name")
}

func TestTenantsThatCannotRunAreRefusedWithTheFix(t *testing.T) {
	_, err := admit(t, "{sandbox_only: true}",
		&tenant.Settings{ID: "bank", Mode: tenant.Live},
		&tenant.Settings{ID: "tiny", Mode: tenant.Sandbox, Concurrency: map[string]int{topology.Fraud: 1}},
		&tenant.Settings{ID: "huge", Mode: tenant.Sandbox, Concurrency: map[string]int{topology.Limits: 1001}})
	refused(t, err, "bank is live but has no gateway: add gateway.url",
		"tiny: Lambda cannot cap fraud at 1: set concurrency.fraud", "huge: Lambda cannot cap limits at 1001")
}

func TestCapsMustFitTheAccount(t *testing.T) {
	all := []*tenant.Settings{
		{ID: "a", Mode: tenant.Sandbox, Concurrency: map[string]int{"default": 20}},
		{ID: "b", Mode: tenant.Sandbox, Isolation: tenant.Pooled},
		{ID: "c", Mode: tenant.Sandbox, Isolation: tenant.Pooled}, // a pool counts once
	}
	if _, err := admit(t, "{}", all...); err != nil {
		t.Fatal(err)
	}
	need := 30 + 100
	for _, f := range topology.With(topology.OnQueue) {
		need += all[0].Invocations(f.Name) + all[1].Invocations(f.Name)
	}
	if _, err := admit(t, fmt.Sprintf("{api_concurrency: 30, account_concurrency: %d}", need), all...); err != nil {
		t.Error(err)
	}
	_, err := admit(t, fmt.Sprintf("{api_concurrency: 30, account_concurrency: %d}", need-1), all...)
	refused(t, err, fmt.Sprint("concurrency of ", need), "set account_concurrency", "isolation: pooled")
}

func TestTooManyPooledTenantsAreRefused(t *testing.T) {
	var all []*tenant.Settings
	for i := range 2600 {
		all = append(all, &tenant.Settings{ID: fmt.Sprint("shop-", i), Mode: tenant.Sandbox, Isolation: tenant.Pooled})
	}
	_, err := admit(t, "{}", all...)
	refused(t, err, "too many pooled tenants")
}

func TestLiveTenantsComeLastOrNotAtAll(t *testing.T) {
	for entry, want := range map[string][]string{"{}": {"zeta", "bank"}, "{sandbox_only: true}": {"zeta"}} {
		roster, err := admit(t, entry,
			&tenant.Settings{ID: "bank", Mode: tenant.Live, Gateway: &tenant.Gateway{}}, &tenant.Settings{ID: "zeta", Mode: tenant.Sandbox})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, one := range roster.Dedicated {
			got = append(got, one.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s deploys %v, want %v", entry, got, want)
		}
	}
}

func TestFunctionsAreToldTheThrottleThatTheStageEnforces(t *testing.T) {
	modest, huge := tenant.Throttle{Rate: 500, Burst: 1000}, tenant.Throttle{Rate: 50_000, Burst: 100_000}
	for _, c := range []struct {
		entry        string
		wanted, want tenant.Throttle
		overQuota    bool
	}{
		{"{}", modest, modest, false},
		{"{}", huge, tenant.Throttle{Rate: 10_000, Burst: 5000}, true},
		{"{tenant_request_rate: 1000}", modest, modest, false},
		{"{tenant_request_rate: 1000}", huge, tenant.Throttle{Rate: 1000, Burst: 2000}, false},
		{"{tenant_request_rate: 20000}", huge, tenant.Throttle{Rate: 10_000, Burst: 5000}, true},
	} {
		roster, err := admit(t, c.entry, &tenant.Settings{ID: "acme", Mode: tenant.Sandbox, Throttle: &c.wanted})
		if err != nil {
			t.Fatal(err)
		}
		acme := roster.Dedicated[0]
		told, err := names.DecodeSettings(acme.Parameter)
		if err != nil || acme.UsagePlan() != c.want || told.UsagePlan() != c.want || acme.OverQuota != c.overQuota {
			t.Errorf("%+v: got %+v, and the functions %+v, %v", c, acme, told, err)
		}
	}
}
