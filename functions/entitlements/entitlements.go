// Package entitlements checks that the account can pay, and that the initiator may ask it to.
package entitlements

import (
	"context"
	"slices"

	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// New makes the handler.
func New(s *store.Store) port.QueueHandler { return step.Check(s, saga.Entitlements, Checker(s)) }

// Checker is the built-in check.
func Checker(s *store.Store) step.Checker {
	return func(ctx context.Context, settings *tenant.Settings, transfers []*saga.Transfer) ([]saga.Input, error) {
		// Not cached: a mandate that was just withdrawn must not pay.
		accounts, err := s.AccountsOf(ctx, port.Consistent, settings.ID, transfers)
		if err != nil {
			return nil, err
		}
		var mandated []*saga.Transfer
		for _, t := range transfers {
			if account := accounts[t.Account]; account != nil && len(account.Mandates) > 0 {
				mandated = append(mandated, t)
			}
		}
		if err := s.PreloadKeys(ctx, mandated); err != nil {
			return nil, err
		}
		answers := make([]saga.Input, len(transfers))
		for i, t := range transfers {
			refusal, err := check(ctx, s, accounts[t.Account], t)
			answers[i] = step.Verdict(refusal)
			if err != nil {
				answers[i] = step.Failure(ctx, s, t, "the account's mandates could not be read", err)
			}
		}
		return answers, nil
	}
}

func check(ctx context.Context, s *store.Store, account *ledger.Account, t *saga.Transfer) (saga.Reason, error) {
	if refusal := account.Refuses(t); !refusal.IsZero() || len(account.Mandates) == 0 {
		return refusal, nil
	}
	mandates, err := s.Mandates(ctx, account)
	if err != nil {
		return saga.Reason{}, err
	}
	details, err := s.Details(ctx, t)
	if err != nil || slices.ContainsFunc(mandates, func(m ledger.Mandate) bool { return m.Covers(details.Initiator, t) }) {
		return saga.Reason{}, err
	}
	return saga.Reason{Code: saga.CodeNotEntitled, Detail: "the initiator has no mandate for this channel, rail and amount"}, nil
}
