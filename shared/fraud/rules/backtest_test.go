package rules

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"sluice/shared/fraud"
	"sluice/shared/tenant"
)

const start = 1_800_000_000_000

// burst is a run of one account's payments, each to a new payee unless identical.
type burst struct {
	count     int
	gapMillis int64
	channel   string
	currency  string
	amounts   []int64 // taken in turn
	identical bool
}

func euros(count int, channel string, amounts ...int64) burst {
	for i := range amounts {
		amounts[i] *= 100
	}
	return burst{count: count, gapMillis: 60_000, channel: channel, currency: "EUR", amounts: amounts}
}

func (b burst) every(millis int64) burst { b.gapMillis = millis; return b }
func (b burst) repeated() burst          { b.identical = true; return b }

func replay(set *Set, bursts []burst) Report {
	test, at, payee := NewBacktest(set), int64(start), uint64(0)
	for n, b := range bursts {
		for i := range b.count {
			at += b.gapMillis
			if i == 0 || !b.identical {
				payee++
			}
			test.Add("account", fraud.Payment{
				ID: strconv.Itoa(n) + "-" + strconv.Itoa(i), At: at, Amount: b.amounts[i%len(b.amounts)], Currency: b.currency,
				Channel: b.channel, Rail: "instant", Payee: payee, Fingerprint: payee, NewPayee: true,
			}, "settled")
		}
	}
	return test.Report()
}

func TestDefaultPassesOrdinaryTraffic(t *testing.T) {
	set := mustCompile(t, Default...)
	for _, channel := range tenant.Channels {
		for name, bursts := range map[string][]burst{
			"load":                {euros(3000, channel, 1, 1, 2, 1, 1, 1, 50).every(7), euros(500, channel, 50).every(7).repeated()},
			"a few identical":     {euros(6, channel, 1000).repeated()},
			"large first payment": {euros(1, channel, 20_000)},
			"rent":                {euros(10, channel, 12, 30, 8), euros(1, channel, 1500)},
			"lunches in yen":      {{count: 20, gapMillis: 1000, channel: channel, currency: "JPY", amounts: []int64{6000}, identical: true}},
		} {
			if r := replay(set, bursts); r.Passed.Count != r.Payments.Count {
				t.Errorf("%s by %s: reviewed %+v", name, channel, r.Reviewed)
			}
		}
	}
	for _, channel := range []string{"file", "api"} {
		payroll := []burst{euros(6, "api", 1), euros(3000, channel, 10_500, 2800, 300, 4100).every(0)}
		if r := replay(set, payroll); r.Passed.Count != 3006 {
			t.Errorf("payroll by %s: reviewed %+v", channel, r.Reviewed)
		}
	}
}

func TestDefaultReviewsClassicPatterns(t *testing.T) {
	set := mustCompile(t, Default...)
	for _, c := range []struct {
		rule   string
		bursts []burst
		ids    []string
	}{
		{"far-above-habit", []burst{euros(8, "mobile", 20, 45).every(86_400_000), euros(1, "mobile", 4000)}, []string{"1-0"}},
		{"far-above-habit", []burst{euros(8, "api", 300), euros(1, "api", 40_000)}, []string{"1-0"}},
		{"rapid-new-payees", []burst{euros(5, "web", 2500)}, []string{"0-3", "0-4"}},
		{"large-duplicate", []burst{euros(2, "api", 12_000).repeated()}, []string{"0-1"}},
		{"large-duplicate", []burst{{count: 2, channel: "api", currency: "JPY", amounts: []int64{2_000_000}, identical: true}}, []string{"0-1"}},
	} {
		r := replay(set, c.bursts)
		i := slices.IndexFunc(r.Rules, func(r RuleTally) bool { return r.Name == c.rule })
		if !slices.Equal(r.Reviewed.Samples, c.ids) || !slices.Equal(r.Rules[i].Matched.Samples, c.ids) {
			t.Errorf("%s: reviewed %v, want %v", c.rule, r.Reviewed.Samples, c.ids)
		}
	}
}

func TestBacktestReport(t *testing.T) {
	test := NewBacktest(mustCompile(t,
		rule("second", "count_1h > 1", Review), rule("large", "amount > 500", Reject), rule("fragile", "1 / (amount - 7) > 1", Review)))
	test.Observe("a", fraud.Payment{ID: "before", At: start - 1, Amount: 1, Currency: "EUR"})
	test.Add("a", fraud.Payment{ID: "a1", At: start, Amount: 100, Currency: "EUR"}, "settled")
	test.Add("b", fraud.Payment{ID: "b1", At: start, Amount: 200, Currency: "USD"}, "settled")
	test.Add("b", fraud.Payment{ID: "b2", At: start + 1, Amount: 900, Currency: "USD"}, "returned")
	test.Add("c", fraud.Payment{ID: "c1", At: start, Amount: 7, Currency: "EUR"}, "settled")
	r := test.Report()

	want := Tally{
		Count: 2, Amounts: map[string]int64{"EUR": 100, "USD": 900},
		Outcomes: map[string]int64{"settled": 1, "returned": 1}, Samples: []string{"a1", "b2"},
	}
	if !reflect.DeepEqual(r.Rules[0].Matched, want) {
		t.Errorf("got %+v", r.Rules[0].Matched)
	}
	got := slices.Concat(r.Passed.Samples, r.Reviewed.Samples, r.Rejected.Samples, r.Stalled.Samples, r.Rules[2].Failed.Samples)
	if !slices.Equal(got, []string{"b1", "a1", "b2", "c1", "c1"}) || !maps.Equal(r.Payments.Amounts, map[string]int64{"EUR": 107, "USD": 1100}) {
		t.Errorf("got %+v", r)
	}
}
