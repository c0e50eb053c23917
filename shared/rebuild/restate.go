package rebuild

import (
	"cmp"
	"context"
	"slices"

	"sluice/shared/codec"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// line is a line of an account's statement, and the item that holds it.
type line struct {
	saga.Entry
	key port.Key
}

// restate mends the running balances of statements that lack only debits of funds that are still held. A payment
// whose booking was stored but never logged leaves such a hole, and is booked again, later, as a new line.
// Any other hole stays for verify to report.
func (r *run) restate(ctx context.Context, broken ledger.Books[port.Key]) error {
	if len(broken) == 0 {
		return nil
	}
	lines := map[port.Key][]line{}
	err := r.Table.Scan(ctx, func(items []port.Item) error {
		for _, item := range items {
			account, entries, err := linesOf(item)
			if err != nil {
				return err
			} else if broken[account] == nil {
				continue
			}
			for _, entry := range entries {
				lines[account] = append(lines[account], line{entry, item.Key})
			}
		}
		return nil
	})
	for _, account := range inOrder(lines) {
		for _, l := range corrections(lines[account], broken[account].Position.Held) {
			if err == nil {
				err = r.correct(ctx, l)
			}
		}
	}
	return err
}

func linesOf(item port.Item) (account port.Key, entries []saga.Entry, err error) {
	switch kind, tenant, _ := store.ParseKey(item.Key); kind {
	case store.KindMovement:
		m, err := store.Decode[ledger.Movement](item)
		if err != nil {
			return account, nil, err
		}
		return store.KeyOf(store.KindAccount, tenant, m.Account), []saga.Entry{{At: m.At, Amount: m.Amount, Balance: m.Balance}}, nil
	case store.KindTransfer:
		t, err := store.Decode[saga.Transfer](item)
		if err != nil {
			return account, nil, err
		}
		return store.KeyOf(store.KindAccount, tenant, t.Account), t.Entries, nil
	}
	return account, nil, nil
}

// corrections returns the lines whose balance is wrong, put right, or none if held funds cannot explain them.
func corrections(lines []line, held int64) (wrong []line) {
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.At, b.At) })
	var balance int64
	for _, l := range lines {
		balance += l.Amount
		if short := balance - l.Balance; short < 0 || short > held {
			return nil
		} else if short > 0 {
			l.Balance = balance
			wrong = append(wrong, l)
		}
	}
	return wrong
}

// correct archives the item's new state and then stores it, so that a repeat makes the same fact.
func (r *run) correct(ctx context.Context, l line) error {
	items, err := r.Table.Get(ctx, port.Consistent, l.key)
	if err != nil {
		return err
	}
	write, out := items[0].Next(nil, items[0].Listing), r.Outbox()
	if ofKind(store.KindMovement)(write.Item) {
		m, err := store.Decode[ledger.Movement](items[0])
		if err != nil {
			return err
		}
		m.Balance = l.Balance
		write.Value = codec.EncodeItem(m)
		out.Record(ctx, write.Item)
	} else {
		t, err := store.Decode[saga.Transfer](items[0])
		if err != nil {
			return err
		}
		t.Entries[slices.IndexFunc(t.Entries, func(e saga.Entry) bool { return e.At == l.At })] = l.Entry
		write.Value = codec.EncodeItem(t)
		out.Transfer(ctx, write.Item, t, false)
	}
	if err := out.Flush(ctx); err != nil {
		return err
	}
	return r.Table.Commit(ctx, port.Tx{write})[0]
}
