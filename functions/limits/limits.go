// Package limits checks what needs no running total: the currency, and ceilings on one transfer.
// Daily and monthly allowance is taken with the hold, in the same transaction as the funds.
package limits

import (
	"context"
	"slices"

	"sluice/shared/ledger"
	"sluice/shared/money"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// New makes the handler.
func New(s *store.Store) port.QueueHandler { return step.Check(s, saga.Limits, Checker(s)) }

// Checker is the built-in check.
func Checker(s *store.Store) step.Checker {
	return func(ctx context.Context, settings *tenant.Settings, transfers []*saga.Transfer) ([]saga.Input, error) {
		accounts, err := s.AccountsOf(ctx, port.Consistent, settings.ID, transfers)
		if err != nil {
			return nil, err
		}
		answers := make([]saga.Input, len(transfers))
		for i, t := range transfers {
			answers[i] = step.Verdict(check(settings, accounts[t.Account], t))
		}
		return answers, nil
	}
}

func check(settings *tenant.Settings, account *ledger.Account, t *saga.Transfer) saga.Reason {
	if account == nil {
		return ledger.NoAccount
	}
	named := func(limit tenant.Limit) bool { return limit.Currency == t.Currency }
	if len(settings.Limits) > 0 && !slices.ContainsFunc(settings.Limits, named) {
		return saga.Reason{Code: saga.CodeCurrency, Detail: "no limit names " + t.Currency + ", so it is not allowed"}
	}
	for limit := range ledger.LimitsOn(t, settings, account) {
		if limit.PerTransfer != nil && t.Amount > *limit.PerTransfer {
			return saga.Reason{Code: saga.CodeOverTransfer, Detail: "over the limit of " + money.Format(*limit.PerTransfer, t.Currency) + " a transfer"}
		}
	}
	return saga.Reason{}
}
