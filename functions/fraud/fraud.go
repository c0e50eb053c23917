// Package fraud counts each transfer into its account's recent activity, and runs the tenant's rules.
package fraud

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sluice/shared/codec"
	"sluice/shared/fraud"
	"sluice/shared/fraud/rules"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// New makes the handler.
func New(s *store.Store) port.QueueHandler { return step.Check(s, saga.Fraud, Checker(s)) }

// Checker is the built-in check.
func Checker(s *store.Store) step.Checker {
	var compiled sync.Map // tenant id to *ruleSet
	return func(ctx context.Context, settings *tenant.Settings, transfers []*saga.Transfer) ([]saga.Input, error) {
		set := rulesOf(&compiled, settings)
		features, err := observe(ctx, s, transfers)
		if err != nil {
			return nil, err
		}
		answers := make([]saga.Input, len(transfers))
		for i, t := range transfers {
			if answers[i], err = set.decide(ctx, s, t, features[i]); err != nil {
				answers[i] = step.Failure(ctx, s, t, "the fraud rules could not be run", err)
			}
		}
		return answers, nil
	}
}

type ruleSet struct {
	source []tenant.Rule
	set    *rules.Set
	err    error
}

func rulesOf(compiled *sync.Map, settings *tenant.Settings) *ruleSet {
	source := settings.Fraud.Rules
	if cached, ok := compiled.Load(settings.ID); ok {
		if r := cached.(*ruleSet); slices.Equal(r.source, source) && (r.source == nil) == (source == nil) {
			return r
		}
	}
	r := &ruleSet{source: source}
	r.set, r.err = rules.Compile(source)
	compiled.Store(settings.ID, r)
	return r
}

func (r *ruleSet) decide(ctx context.Context, s *store.Store, t *saga.Transfer, f fraud.Features) (saga.Input, error) {
	answer := saga.Input{Kind: saga.Checked, Verdict: saga.Pass, NewPayee: f.NewPayee}
	if r.err != nil {
		return answer, r.err
	}
	decision, err := r.set.Decide(f)
	if err != nil || decision.Action == "" && len(decision.Shadow)+len(decision.ShadowFailed) == 0 {
		return answer, err
	}
	var said []string
	if decision.Action != "" {
		answer.Verdict, answer.Reason = saga.Review, saga.Reason{Code: saga.CodeFraud, Detail: "fraud rule " + decision.Rule}
		said = append(said, fmt.Sprintf("Rule %s says %s.", decision.Rule, decision.Action))
	}
	if decision.Action == rules.Reject {
		answer.Verdict = saga.Refuse
	}
	if len(decision.Shadow) > 0 {
		said = append(said, "Shadow rules matched: "+strings.Join(decision.Shadow, ", ")+".")
	}
	if len(decision.ShadowFailed) > 0 {
		said = append(said, "Shadow rules that could not be evaluated: "+strings.Join(decision.ShadowFailed, ", ")+".")
	}
	said = append(said, fmt.Sprintf("new_payee=%t count_1h=%d sum_24h=%d payees_24h=%d usual_amount=%d duplicate=%t",
		f.NewPayee, f.Count1h, f.Sum24h, f.Payees24h, f.UsualAmount, f.Duplicate))
	answer.Note, err = s.SealNote(ctx, t, payment.Note{Source: saga.Fraud.String(), Text: strings.Join(said, " ")})
	return answer, err
}

// observe counts the transfers with one write for each account, and returns their features.
func observe(ctx context.Context, s *store.Store, transfers []*saga.Transfer) ([]fraud.Features, error) {
	var accounts []port.Key
	byAccount := map[string][]int{}
	payees := make([]port.Key, len(transfers))
	for i, t := range transfers {
		payees[i] = store.PayeeKey(t)
		if byAccount[t.Account] == nil {
			accounts = append(accounts, store.ActivityKey(t.Tenant, t.Account))
		}
		byAccount[t.Account] = append(byAccount[t.Account], i)
	}
	// A cached read is enough: a payee's marker never changes, and an absent one is looked up in the table.
	paid, err := s.Table.Get(ctx, port.Cached, payees...)
	if err != nil {
		return nil, err
	}
	features := make([]fraud.Features, len(transfers))
	return features, s.Retry(ctx, func() error {
		items, err := s.Table.Get(ctx, port.Consistent, accounts...)
		if err != nil {
			return err
		}
		txs := make([]port.Tx, len(items))
		for n, item := range items {
			activity, err := store.Decode[fraud.Activity](item)
			if errors.Is(err, port.ErrNotFound) {
				activity = &fraud.Activity{}
			} else if err != nil {
				return err
			}
			_, _, account := store.ParseKey(item.Key)
			for _, i := range byAccount[account] {
				features[i] = activity.Observe(store.FraudPayment(transfers[i], paid[i].Version == 0))
			}
			activity.Trim()
			txs[n] = port.Tx{item.Next(codec.EncodeItem(activity), port.Listing{})}
		}
		accounts = accounts[:0]
		for n, failure := range s.Table.Commit(ctx, txs...) {
			if errors.Is(failure, port.ErrConflict) {
				accounts, err = append(accounts, items[n].Key), failure
			} else if failure != nil {
				return failure
			}
		}
		return err
	})
}
