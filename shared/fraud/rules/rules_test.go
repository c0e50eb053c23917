package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"sluice/shared/fraud"
	"sluice/shared/tenant"
)

func rule(name, when, action string) tenant.Rule {
	return tenant.Rule{Name: name, When: when, Action: action}
}

func mustCompile(t testing.TB, rules ...tenant.Rule) *Set {
	t.Helper()
	set, err := Compile(rules)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestStrongestActionDecides(t *testing.T) {
	set := mustCompile(t,
		rule("big", "amount > 10", Review), rule("also-big", "amount > 10", Review), rule("huge", "amount > 100", Reject),
		rule("trusted", `channel == "branch"`, Allow), rule("trial", "new_payee", Shadow))
	for features, want := range map[fraud.Features]Decision{
		{Amount: 10}:                 {},
		{Amount: 10, NewPayee: true}: {Shadow: []string{"trial"}},
		{Amount: 11}:                 {Action: Review, Rule: "big"},
		{Amount: 101}:                {Action: Reject, Rule: "huge"},
		{Amount: 101, Channel: "branch", NewPayee: true}: {Rule: "trusted", Shadow: []string{"trial"}},
	} {
		if got, err := set.Decide(features); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %+v, %v; want %+v", features, got, err, want)
		}
	}
}

func TestFailedRuleIsNoPass(t *testing.T) {
	features := fraud.Features{Amount: 1 << 52, Count1h: 1}
	for _, when := range []string{"amount / (count_1h - 1) > 0", "amount * amount > 0"} {
		set := mustCompile(t, rule("trusted", "true", Allow), rule("broken", when, Review))
		if _, err := set.Decide(features); err == nil || !strings.Contains(err.Error(), "broken") {
			t.Errorf("%s: got %v", when, err)
		}
		got, err := mustCompile(t, rule("trial", when, Shadow), rule("all", "true", Review)).Decide(features)
		if want := (Decision{Action: Review, Rule: "all", ShadowFailed: []string{"trial"}}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s on trial: got %+v, %v", when, got, err)
		}
	}
}

func TestEveryFeatureIsReadUnderItsName(t *testing.T) {
	for _, f := range []fraud.Features{
		{Amount: 1, Major: 2, Worth: 3, Currency: "EUR", Channel: "web", Rail: "wire", NewPayee: true,
			Count1h: 4, Count24h: 5, Sum24h: 6, Payees24h: 7, UsualAmount: 8},
		{Currency: "JPY", Channel: "api", Rail: "instant", Duplicate: true},
	} {
		encoded, err := json.Marshal(f)
		var values map[string]json.RawMessage
		if err = errors.Join(err, json.Unmarshal(encoded, &values)); err != nil {
			t.Fatal(err)
		}
		for name, value := range values {
			got, err := mustCompile(t, rule("r", fmt.Sprintf("%s == %s", name, value), Reject)).Decide(f)
			if err != nil || got.Action != Reject {
				t.Errorf("%s is not %s: %v", name, value, err)
			}
		}
	}
}

func TestFaultyConditions(t *testing.T) {
	twenty := "[" + strings.Repeat("1,", 19) + "1]"
	for when, want := range map[string]string{
		" ":                            "is empty",
		"amout > 5":                    "at character 1: the features are amount, channel, count_1h",
		"amount":                       "gives int, not true or false",
		"dyn(amount)":                  "gives dyn",
		"amount > 10.5":                "whole numbers",
		"new_payee and amount > 5":     "join with &&",
		`channel == "mobil"`:           `channel is never "mobil": use one of api, mobile`,
		`"Wire" != rail`:               `rail is never "Wire"`,
		`currency in ["EUR", "usd"]`:   `currency is never "usd"`,
		"payees_24h > 32":              "stops counting at 32",
		"50 <= payees_24h":             "stops counting at 32",
		"amount / usual_amount > 10":   "add usual_amount > 0",
		`currency.matches("(")`:        "invalid matches argument",
		strings.Repeat("true&&", 1000): "4096",
		fmt.Sprintf("%s.all(a, %[1]s.all(b, %[1]s.all(c, a+b+c < amount)))", twenty): "the limit is 2000",
	} {
		_, err := Compile([]tenant.Rule{rule("good", "duplicate", Review), rule("bad", when, Review)})
		if err == nil || !strings.HasPrefix(err.Error(), "rules[1].when: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", when, err, want)
		}
	}
}

func TestSoundConditions(t *testing.T) {
	for _, when := range []string{
		"payees_24h >= 32", "usual_amount > 0 && amount / usual_amount > 10", `currency.matches("^(EUR|USD)$")`,
		`["web", "mobile"].exists(c, c == channel)`, `channel + "/" + rail == "web/wire"`,
		`major > {"EUR": 5000, "USD": 6000}[currency]`, "double(amount) > 2.5 * double(usual_amount)",
	} {
		if _, err := Compile([]tenant.Rule{rule("r", when, Review)}); err != nil {
			t.Errorf("%s: %v", when, err)
		}
	}
}

func TestAllProblemsAreListed(t *testing.T) {
	_, err := Compile([]tenant.Rule{rule("a", "true", "block"), rule("a", "true", Review), rule("b c", "1", Review)})
	problems, _ := errors.AsType[Problems](err)
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprint(p.Index, p.Field))
	}
	if strings.Join(got, " ") != "0action 1name 2name 2when" {
		t.Errorf("got %v", err)
	}
	if _, err := Compile(make([]tenant.Rule, maxRules+1)); err == nil || !strings.Contains(err.Error(), "more than 200") {
		t.Errorf("got %v", err)
	}
}

func TestEmptyListIsNoRules(t *testing.T) {
	suspicious := fraud.Features{Duplicate: true, Worth: 1_000_000}
	for want, rules := range map[string][]tenant.Rule{Review: nil, "": {}} {
		if got, err := mustCompile(t, rules...).Decide(suspicious); err != nil || got.Action != want {
			t.Errorf("%#v: got %+v, %v", rules, got, err)
		}
	}
}

func BenchmarkDecide(b *testing.B) {
	set := mustCompile(b, Default...)
	f := fraud.Features{Amount: 5000, Major: 50, Worth: 50, Currency: "EUR", Channel: "api", NewPayee: true}
	for b.Loop() {
		if _, err := set.Decide(f); err != nil {
			b.Fatal(err)
		}
	}
}
