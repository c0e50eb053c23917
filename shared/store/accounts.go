package store

import (
	"context"
	"errors"

	"sluice/shared/codec"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/vault"
)

// Account reads an account consistently, for a reply.
func (s *Store) Account(ctx context.Context, tenant, id string) (*ledger.Account, error) {
	account, item, err := Load[ledger.Account](ctx, s.Table, port.Consistent, KeyOf(KindAccount, tenant, id))
	if err != nil {
		return nil, err
	}
	return account, s.Settle(ctx, item)
}

// Accounts reads a tenant's accounts by id. Those that do not exist are left out.
func (s *Store) Accounts(ctx context.Context, freshness port.Freshness, tenant string, ids ...string) (map[string]*ledger.Account, error) {
	accounts := make(map[string]*ledger.Account, len(ids))
	var keys []port.Key
	for _, id := range ids {
		if _, seen := accounts[id]; !seen {
			accounts[id], keys = nil, append(keys, KeyOf(KindAccount, tenant, id))
		}
	}
	items, err := s.Table.Get(ctx, freshness, keys...)
	for _, item := range items {
		_, _, id := ParseKey(item.Key)
		if item.Version == 0 {
			delete(accounts, id)
		} else if accounts[id], err = Decode[ledger.Account](item); err != nil {
			break
		}
	}
	return accounts, err
}

// AccountsOf reads the accounts that a tenant's transfers are paid from.
func (s *Store) AccountsOf(ctx context.Context, freshness port.Freshness, tenant string, transfers []*saga.Transfer) (map[string]*ledger.Account, error) {
	ids := make([]string, len(transfers))
	for i, t := range transfers {
		ids[i] = t.Account
	}
	return s.Accounts(ctx, freshness, tenant, ids...)
}

func accountOwner(a *ledger.Account) vault.Owner { return vault.Owner{Tenant: a.Tenant, Account: a.ID} }

// Holder unseals an account's holder.
func (s *Store) Holder(ctx context.Context, a *ledger.Account) (holder ledger.Holder, err error) {
	err = s.Vault.Open(ctx, accountOwner(a), "holder", a.Holder, &holder)
	return holder, err
}

// Mandates unseals an account's mandates.
func (s *Store) Mandates(ctx context.Context, a *ledger.Account) (mandates []ledger.Mandate, err error) {
	if len(a.Mandates) > 0 {
		err = s.Vault.Open(ctx, accountOwner(a), "mandates", a.Mandates, &mandates)
	}
	return mandates, err
}

// SetMandates seals mandates into an account that is about to be saved.
func (s *Store) SetMandates(ctx context.Context, a *ledger.Account, mandates []ledger.Mandate) error {
	key, err := s.Vault.Key(ctx, accountOwner(a))
	a.Mandates = nil
	if err == nil && len(mandates) > 0 {
		a.Mandates = key.Seal("mandates", mandates)
	}
	return err
}

// OpenAccount stores a new account, or returns ErrExists.
func (s *Store) OpenAccount(ctx context.Context, a *ledger.Account, holder ledger.Holder, mandates []ledger.Mandate) error {
	key, err := s.Vault.Key(ctx, accountOwner(a))
	if err != nil {
		return err
	}
	a.State, a.CreatedAt, a.Holder = ledger.Active, s.Now(), key.Seal("holder", holder)
	if err := s.SetMandates(ctx, a, mandates); err != nil {
		return err
	}
	pointers, err := s.ibanPointers(ctx, a, holder.IBAN)
	if err != nil {
		return err
	}
	err = s.Save(ctx, append(pointers, port.Item{Key: KeyOf(KindAccount, a.Tenant, a.ID)}.Next(codec.EncodeItem(a), port.Listing{}))...)
	if errors.Is(err, port.ErrConflict) {
		if _, err = s.Account(ctx, a.Tenant, a.ID); err == nil {
			err = ErrExists
		}
	}
	return err
}

// ChangeAccount saves what change does to an account's settings. Change may run more than once.
func (s *Store) ChangeAccount(ctx context.Context, tenant, id string, change func(*ledger.Account) error) (account *ledger.Account, err error) {
	err = s.Retry(ctx, func() error {
		var item port.Item
		if account, item, err = Load[ledger.Account](ctx, s.Table, port.Consistent, KeyOf(KindAccount, tenant, id)); err != nil {
			return err
		}
		if err := change(account); err != nil {
			return err
		}
		return s.Save(ctx, item.Next(codec.EncodeItem(account), port.Listing{}))
	})
	return account, err
}
