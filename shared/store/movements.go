package store

import (
	"context"

	"sluice/shared/codec"
	"sluice/shared/ledger"
	"sluice/shared/money"
	"sluice/shared/port"
)

// Move makes a deposit (positive) or a withdrawal (negative), once for each idempotency key.
func (s *Store) Move(ctx context.Context, tenant, accountID, key string, amount int64) (m *ledger.Movement, replayed bool, err error) {
	id := DeriveID("mv", tenant, key)
	err = s.Retry(ctx, func() error {
		items, err := s.Table.Get(ctx, port.Consistent, KeyOf(KindAccount, tenant, accountID), KeyOf(KindMovement, tenant, id))
		if err != nil {
			return err
		}
		if replayed = items[1].Version > 0; replayed {
			if m, err = Decode[ledger.Movement](items[1]); err != nil {
				return err
			} else if m.Account != accountID || m.Amount != amount {
				return ErrKeyReused
			}
			return s.Settle(ctx, items[1])
		}
		account, err := s.forWriting(ctx, items[0])
		if err != nil {
			return err
		}
		m = &ledger.Movement{ID: id, Tenant: tenant, Account: accountID, Amount: amount}
		if err := account.Move(m, money.MaxAmount, s.Now()); err != nil {
			return err
		}
		write := items[1].Next(codec.EncodeItem(m), Owing(items[1].Key, s.Now()))
		account.Unlogged = append(account.Unlogged, write.Key.Partition)
		if err := s.Table.Commit(ctx, port.Tx{write, items[0].Next(codec.EncodeItem(account), port.Listing{})})[0]; err != nil {
			return err
		}
		return s.Settle(ctx, write.Item)
	})
	return m, replayed, err
}
