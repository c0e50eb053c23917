package capacity

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/shared/tenant"
)

func planned(t *testing.T, r Request) *Plan {
	t.Helper()
	plan, err := ListPrices().Plan(r)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > want/1000 {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

func TestEveryItemHasAPriceInItsOwnUnit(t *testing.T) {
	prices := ListPrices()
	if got, want := slices.Sorted(maps.Keys(prices)), slices.Sorted(maps.Keys(measures)); !slices.Equal(got, want) {
		t.Errorf("prices.yaml has %v, want %v", got, want)
	}
	near(t, "20 write units and a request", prices.PerMillion(Usage{WriteUnits: 20, APIRequests: 1}).USD, 16)
	near(t, "a month of the stream, and 2 GB of logs", prices.Bill(Usage{stream: 1, Logs: 2 << 30}).USD, 29.2+1.06)
}

func TestPricesCanBeReplacedButNotMistyped(t *testing.T) {
	prices := ListPrices()
	if err := prices.Override([]byte("\ufeffwrite_units: 1\r\n")); err != nil || prices[WriteUnits] != 1 || prices[ReadUnits] != 0.125 {
		t.Errorf("got %v, %v", prices, err)
	}
	for table, want := range map[string]string{
		"write_unit: 1": "not a price", "logs: -1": "zero or more", "logs:": "zero or more", "logs: .nan": "zero or more", "logs: 0,5": "write each price",
	} {
		if err := prices.Override([]byte(table)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", table, err)
		}
	}
}

func TestAPlanForAMeteredScenarioCostsWhatWasMetered(t *testing.T) {
	m, prices := Stored(), ListPrices()
	for name, c := range map[string]struct {
		rate, files float64
		Figures
	}{"steady": {1000, 0, m.Steady}, "files": {1000, 1, m.Files}, "quiet": {1, 0, m.Quiet}} {
		plan := planned(t, Request{Tenants: Invent(c.rate, MeteredTenants), FileShare: c.files, DAX: true, Firewall: true})
		near(t, name, plan.ByUse.USD, prices.Bill(c.Usage.Billable(c.rate)).USD*c.rate*secondsAMonth)
	}
}

func TestAPlanFitsItsShardsAndNamesTheFirstQuota(t *testing.T) {
	for _, c := range []struct {
		rate    float64
		tenants int
		first   string
	}{
		{1400, 10, "SSM"}, {5000, 1, "Lambda"}, {50_000, 10, "SSM"}, {1, 400, "Lambda"},
	} {
		plan := planned(t, Request{Tenants: Invent(c.rate, c.tenants), Latency: 100 * time.Millisecond, DAX: true})
		if fullest, _ := fullestShard(plan.Tenants, plan.Size.Shards); fullest > ShardRate() || !strings.HasPrefix(plan.Quotas[0].Name, c.first) {
			t.Errorf("at %g a second the fullest shard takes %.0f, and the quotas are %+v", c.rate, fullest, plan.Quotas)
		}
	}
}

func TestOneTenantPassesFiveThousandASecondUnlessItsGatewayTakesSeconds(t *testing.T) {
	for latency, want := range map[time.Duration][]string{time.Second: nil, 5 * time.Second: {"Calls at once to one tenant's system"}} {
		plan := planned(t, Request{Tenants: Invent(5500, 1), Latency: latency})
		var ceilings []string
		for _, q := range plan.Quotas {
			if q.Share() > 1 && strings.Contains(q.Remedy, "divide") {
				ceilings = append(ceilings, q.Name)
			}
		}
		if !slices.Equal(ceilings, want) {
			t.Errorf("at %s a call the plan meets %v, want %v", latency, ceilings, want)
		}
	}
}

func TestAPoolsQueuesAreCountedOnce(t *testing.T) {
	pooled := func(count int) *Plan {
		tenants := Invent(0, count)
		for _, member := range tenants {
			member.Isolation, member.Tier = tenant.Pooled, "small"
		}
		return planned(t, Request{Tenants: tenants})
	}
	if one, many := pooled(1), pooled(500); one.Concurrency != many.Concurrency || many.ByUse.USD != 0 || many.Fixed.USD <= one.Fixed.USD {
		t.Errorf("one member: %+v\n500 members: %+v", one, many.Concurrency)
	}
}

func TestProvisioningMovesTheTableAndStreamToTheFixedBill(t *testing.T) {
	r := Request{Tenants: Invent(1400, 10)}
	onDemand := planned(t, r)
	r.Provisioned = true
	plan := planned(t, r)
	if slices.ContainsFunc(plan.ByUse.Charges, func(c Charge) bool { return c.Item == WriteUnits || c.Item == StreamIn }) ||
		plan.Fixed.USD <= onDemand.Fixed.USD || plan.PerMillion >= onDemand.PerMillion {
		t.Errorf("%+v", plan)
	}
	if plan.Size != SizeFor(1400) {
		t.Errorf("the plan has %+v, and a stage gets %+v", plan.Size, SizeFor(1400))
	}
}

func TestImpossibleRequestsAreRefused(t *testing.T) {
	for _, r := range []Request{
		{}, {Tenants: Invent(-1, 1)}, {Tenants: Invent(math.NaN(), 1)}, {Tenants: Invent(2*MaxRate, 1)},
		{Tenants: Invent(1, 1), FileShare: 50}, {Tenants: Invent(1, 1), Polls: -1}, {Tenants: Invent(1, 1), Latency: time.Hour},
	} {
		if _, err := ListPrices().Plan(r); err == nil {
			t.Errorf("%+v was planned", r)
		}
	}
}
