package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/shared/codec"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/tenant"
)

// booking is one account's share of an Apply. Its transfers share transactions, so a hot account is fast.
type booking struct {
	item     port.Item
	account  *ledger.Account
	settings *tenant.Settings // set if a hold needs them
	waiting  []*update
	inTx     []*update
	write    port.Write
}

// book commits updates that move money, each in one transaction with its account.
func (a *applying) book(ctx context.Context, updates []*update, now saga.Time) {
	bookings, err := a.openBooks(ctx, updates)
	if err != nil {
		a.fail(err, updates...)
		return
	}
	for len(bookings) > 0 {
		var txs, markers []port.Tx
		for _, b := range bookings {
			txs = append(txs, a.nextTx(b, now))
			for _, u := range b.inTx {
				if marker, ok := PayeeMarker(u.t); ok && !u.final {
					markers = append(markers, port.Tx{marker})
				}
			}
		}
		// A lost marker only makes a payee look new once more.
		errs := a.Table.Commit(ctx, append(txs, markers...)...)
		var unfinished []*booking
		for i, b := range bookings {
			a.committed(ctx, errs[i], b.inTx...)
			if errs[i] != nil {
				a.committed(ctx, errs[i], b.waiting...)
			} else if len(b.waiting) > 0 {
				b.item = b.write.Item
				unfinished = append(unfinished, b)
			}
		}
		bookings = unfinished
	}
}

func (a *applying) openBooks(ctx context.Context, updates []*update) ([]*booking, error) {
	var bookings []*booking
	var keys []port.Key
	byAccount := map[[2]string]*booking{}
	for _, u := range updates {
		id := [2]string{u.t.Tenant, u.t.Account}
		if byAccount[id] == nil {
			byAccount[id] = &booking{}
			bookings, keys = append(bookings, byAccount[id]), append(keys, KeyOf(KindAccount, id[0], id[1]))
		}
		byAccount[id].waiting = append(byAccount[id].waiting, u)
	}
	items, err := a.Table.Get(ctx, port.Consistent, keys...)
	if err != nil {
		return nil, err
	}
	open := bookings[:0]
	for i, b := range bookings {
		b.item = items[i]
		if err := a.openBook(ctx, b); err != nil {
			a.fail(err, b.waiting...)
		} else {
			open = append(open, b)
		}
	}
	return open, nil
}

func (a *applying) openBook(ctx context.Context, b *booking) (err error) {
	b.account, err = a.forWriting(ctx, b.item)
	if errors.Is(err, port.ErrNotFound) {
		return fmt.Errorf("%w: %s passed its checks, and its account is missing", ErrCorrupt, b.waiting[0].key.Partition)
	} else if err != nil {
		return err
	}
	if slices.ContainsFunc(b.waiting, func(u *update) bool { return u.hold >= 0 }) {
		if b.settings, err = a.Tenants.Get(ctx, b.account.Tenant); err != nil {
			return fmt.Errorf("reading the tenant's settings: %v", err) //nolint:errorlint // not the transfer's ErrNotFound
		}
	}
	return nil
}

// forWriting decodes an account, having first logged whatever its money or settings rest on.
func (s *Store) forWriting(ctx context.Context, item port.Item) (*ledger.Account, error) {
	account, err := Decode[ledger.Account](item)
	if err != nil || len(account.Unlogged) == 0 && !Active.On(item) {
		return account, err
	}
	var owing []port.Item
	if len(account.Unlogged) > 0 {
		keys := make([]port.Key, len(account.Unlogged))
		for i, partition := range account.Unlogged {
			keys[i] = port.Key{Partition: partition, Sort: item.Key.Sort}
		}
		if owing, err = s.Table.Get(ctx, port.Consistent, keys...); err != nil {
			return nil, err
		}
	}
	out := s.Outbox()
	for _, credit := range owing {
		if err := out.Owed(ctx, credit); err != nil {
			return nil, err
		}
	}
	if Active.On(item) {
		item.Listing = port.Listing{} // the caller's own write takes it off the shelf
		out.Record(ctx, item)
	}
	account.Unlogged = nil
	return account, out.Flush(ctx)
}

func (a *applying) decideHold(b *booking, u *update, now saga.Time) {
	in := a.changes[u.hold].Input
	day, reason := b.account.Admit(u.t, b.settings, ledger.DayOf(now.UTC(), b.settings))
	in.Day, in.Reason = int32(day), reason
	a.step(u, u.hold, &in, now)
}

// nextTx books as many waiting transfers as one transaction takes, in order.
func (a *applying) nextTx(b *booking, now saga.Time) port.Tx {
	tx, size := port.Tx{}, len(b.item.Value)
	b.inTx = nil
	for len(b.waiting) > 0 && len(tx) < port.MaxTxWrites-1 && size < port.MaxTxBytes-2*port.MaxValueBytes {
		u := b.waiting[0]
		b.waiting = b.waiting[1:]
		if u.hold >= 0 {
			a.decideHold(b, u, now)
		}
		if err := u.t.Validate(); err == nil && b.account.Position.Book(u.t, u.was, now) {
			b.account.Unlogged = append(b.account.Unlogged, u.key.Partition)
		}
		if a.prepare(u, now) {
			tx, b.inTx, size = append(tx, u.write), append(b.inTx, u), size+len(u.write.Value)
		}
	}
	b.write = b.item.Next(codec.EncodeItem(b.account), port.Listing{})
	return append(tx, b.write)
}
