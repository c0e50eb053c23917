// Package rules compiles a tenant's fraud rules, written in CEL, and decides on payments with them.
package rules

import (
	"cmp"
	"fmt"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"sluice/shared/fraud"
	"sluice/shared/tenant"
)

// The actions of a rule.
const (
	Allow  = "allow"
	Review = "review"
	Reject = "reject"
	Shadow = "shadow"
)

// Actions lists them.
var Actions = []string{Allow, Review, Reject, Shadow}

// strength orders the actions that decide.
var strength = map[string]int{Review: 1, Reject: 2, Allow: 3}

// Default is the rule set of a tenant that lists none. It only ever asks for review.
var Default = []tenant.Rule{
	{
		Name: "far-above-habit", Action: Review,
		When: `new_payee && worth >= (channel in ["mobile", "web"] ? 2000 : 15000) && usual_amount > 0 && amount / 20 >= usual_amount`,
	},
	{
		Name: "rapid-new-payees", Action: Review,
		When: `worth >= 2000 && new_payee && channel in ["mobile", "web"] && count_1h >= 4 && payees_24h >= 3 && sum_24h / 2 >= amount`,
	},
	{Name: "large-duplicate", Action: Review, When: `duplicate && worth >= 5000`},
}

// Set is a tenant's compiled rules. It is safe for concurrent use.
type Set struct{ rules []compiled }

type compiled struct {
	tenant.Rule
	program  cel.Program
	strength int
}

// Decision is what a Set makes of one payment.
type Decision struct {
	Action string   // Review, Reject, or empty for a pass
	Rule   string   // the rule that decided; on a pass, the allow rule if one matched
	Shadow []string // the shadow rules that matched
	// ShadowFailed names the shadow rules that could not be evaluated. A rule on trial never stops a payment.
	ShadowFailed []string
}

// Decide applies every rule. Allow beats reject, reject beats review, and of equals the first is named.
// If a rule that could decide cannot be evaluated, there is no decision.
func (s *Set) Decide(f fraud.Features) (Decision, error) { return s.decide(f, nil) }

// decide also tells each, unless that is nil, how every rule came out.
func (s *Set) decide(f fraud.Features, each func(index int, matched bool, err error)) (Decision, error) {
	var (
		decision  Decision
		strongest int
		failure   error
	)
	input := (*activation)(&f)
	for i := range s.rules {
		rule := &s.rules[i]
		matched, err := matches(rule.program, input)
		if each != nil {
			each(i, matched, err)
		}
		switch {
		case err != nil && rule.Action == Shadow:
			decision.ShadowFailed = append(decision.ShadowFailed, rule.Name)
		case err != nil:
			failure = cmp.Or(failure, fmt.Errorf("fraud rule %s: %w", rule.Name, err))
		case matched && rule.Action == Shadow:
			decision.Shadow = append(decision.Shadow, rule.Name)
		case matched && rule.strength > strongest:
			decision.Action, decision.Rule, strongest = rule.Action, rule.Name, rule.strength
		}
	}
	if failure != nil {
		return Decision{}, failure
	}
	if decision.Action == Allow {
		decision.Action = ""
	}
	return decision, nil
}

func matches(program cel.Program, input *activation) (bool, error) {
	value, _, err := program.Eval(input)
	if err != nil {
		return false, err
	}
	matched, ok := value.(types.Bool)
	if !ok { // possible through dyn()
		return false, fmt.Errorf("gave %s, not true or false", value.Type().TypeName())
	}
	return bool(matched), nil
}
