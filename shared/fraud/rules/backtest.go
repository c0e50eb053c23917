package rules

import "sluice/shared/fraud"

const (
	maxSamples = 10
	// trimEvery, in ms, stands in for the batches in which the fraud step sees a busy account.
	trimEvery = 100
)

// Backtest tries a Set on past payments. Its memory grows with the accounts, not with the payments.
type Backtest struct {
	set      *Set
	accounts map[string]*history
	report   Report
}

type history struct {
	activity  fraud.Activity
	trimmedAt int64
}

// Report says what the rules would have done.
type Report struct {
	Payments Tally       `json:"payments"`
	Passed   Tally       `json:"passed"`
	Reviewed Tally       `json:"reviewed"`
	Rejected Tally       `json:"rejected"`
	Stalled  Tally       `json:"stalled"` // a rule could not be evaluated
	Rules    []RuleTally `json:"rules"`
}

// RuleTally is one rule's part of a Report.
type RuleTally struct {
	Name    string `json:"name"`
	Action  string `json:"action"`
	Matched Tally  `json:"matched"` // whether or not a stronger rule overrode it
	Failed  Tally  `json:"failed"`
}

// Tally sums up some payments.
type Tally struct {
	Count    int64            `json:"count"`
	Amounts  map[string]int64 `json:"amounts,omitempty"`  // minor units, by currency
	Outcomes map[string]int64 `json:"outcomes,omitempty"` // counts, by what really happened
	Samples  []string         `json:"samples,omitempty"`  // the first few ids
}

// NewBacktest starts with accounts that have no history.
func NewBacktest(set *Set) *Backtest {
	b := &Backtest{set: set, accounts: map[string]*history{}}
	for _, rule := range set.rules {
		b.report.Rules = append(b.report.Rules, RuleTally{Name: rule.Name, Action: rule.Action})
	}
	return b
}

// Add takes each payment once, and each account's in time order. The outcome is the caller's word
// for what really happened, such as the final status.
func (b *Backtest) Add(account string, p fraud.Payment, outcome string) {
	decision, err := b.set.decide(b.Observe(account, p), func(index int, matched bool, err error) {
		if err != nil {
			b.report.Rules[index].Failed.add(p, outcome)
		} else if matched {
			b.report.Rules[index].Matched.add(p, outcome)
		}
	})
	b.report.Payments.add(p, outcome)
	switch {
	case err != nil:
		b.report.Stalled.add(p, outcome)
	case decision.Action == Review:
		b.report.Reviewed.add(p, outcome)
	case decision.Action == Reject:
		b.report.Rejected.add(p, outcome)
	default:
		b.report.Passed.add(p, outcome)
	}
}

// Observe adds a payment to its account's history without judging it: for the days before the period under test.
func (b *Backtest) Observe(account string, p fraud.Payment) fraud.Features {
	h := b.accounts[account]
	if h == nil {
		h = &history{}
		b.accounts[account] = h
	}
	features := h.activity.Observe(p)
	if p.At-h.trimmedAt >= trimEvery {
		h.activity.Trim()
		h.trimmedAt = p.At
	}
	return features
}

// Report returns the result. Call it after the last Add.
func (b *Backtest) Report() Report { return b.report }

func (t *Tally) add(p fraud.Payment, outcome string) {
	if t.Count == 0 {
		t.Amounts, t.Outcomes = map[string]int64{}, map[string]int64{}
	}
	t.Count++
	t.Amounts[p.Currency] = fraud.AddAmounts(t.Amounts[p.Currency], p.Amount)
	t.Outcomes[outcome]++
	if len(t.Samples) < maxSamples {
		t.Samples = append(t.Samples, p.ID)
	}
}
