package listing

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sluice/shared/index"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// Accounts lists a tenant's accounts.
func Accounts(ctx context.Context, s *store.Store, tenant string, w Window) (Page[*ledger.Account], error) {
	q := index.Query{Tenant: tenant, Term: index.AllAccounts, After: w.After, Since: w.Since}
	return Collect(Indexed(ctx, s, q), w.Limit, func(entries []index.Entry) ([]*ledger.Account, error) {
		byID, err := s.Accounts(ctx, port.Consistent, tenant, ids(entries)...)
		accounts := make([]*ledger.Account, len(entries))
		for i, e := range entries {
			accounts[i] = byID[e.ID]
		}
		return accounts, err
	})
}

// Line is a line of a statement: a posting that changed the account's balance.
type Line struct {
	At       saga.Time
	Kind     string
	Source   string // the transfer's or movement's id
	Posting  ledger.Posting
	Amount   int64 // signed
	Balance  int64
	Currency string
}

var lineKinds = map[saga.Funds]string{saga.Captured: "payment", saga.Refunded: "return", saga.Frozen: "block", saga.Thawed: "unblock"}

// Statement lists an account's lines by booking time.
func Statement(ctx context.Context, s *store.Store, tenant, account string, w Window) (Page[*Line], error) {
	q := index.Query{Tenant: tenant, Term: index.OfAccount(account), Lines: true, After: w.After, Since: w.Since}
	return Collect(Indexed(ctx, s, q), w.Limit, func(entries []index.Entry) ([]*Line, error) {
		keys := make([]port.Key, len(entries))
		for i, e := range entries {
			keys[i] = store.KeyOf(store.KindMovement, tenant, e.ID)
			if strings.HasPrefix(e.ID, "tr_") {
				keys[i] = store.KeyOf(store.KindTransfer, tenant, e.ID)
			}
		}
		items, err := s.Table.Get(ctx, port.Consistent, keys...)
		if err != nil {
			return nil, err
		}
		lines := make([]*Line, len(items))
		for i, item := range items {
			if lines[i], err = lineOf(item, entries[i].At); err != nil && !errors.Is(err, port.ErrNotFound) {
				return nil, err
			}
		}
		return lines, nil
	})
}

func lineOf(item port.Item, at saga.Time) (*Line, error) {
	if kind, _, _ := store.ParseKey(item.Key); kind == store.KindMovement {
		m, err := store.Decode[ledger.Movement](item)
		if err != nil {
			return nil, err
		}
		return &Line{m.At, m.Kind(), m.ID, m.Posting(), m.Amount, m.Balance, m.Currency}, nil
	}
	t, err := store.Decode[saga.Transfer](item)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(t.Entries, func(e saga.Entry) bool { return e.At == at })
	if i < 0 {
		return nil, port.ErrNotFound
	}
	e := t.Entries[i]
	return &Line{e.At, lineKinds[e.Funds], t.ID, ledger.PostingTo(e.Funds, t), e.Amount, e.Balance, t.Currency}, nil
}
