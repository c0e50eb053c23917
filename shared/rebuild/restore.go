package rebuild

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// staging is a set of items that wait to be restored together.
type staging string

const (
	accounts     staging = "accounts"
	otherRecords staging = "records"
	unfinished   staging = "transfers"
	deliveries   staging = "webhooks"
	apiKeys      staging = "keys"

	// stagingShards spreads a set over partitions, each of which takes about 1,000 writes a second.
	stagingShards = 16
)

func (s staging) partition(shard int) string {
	return store.KeyOf(Kind, store.PlatformTenant, fmt.Sprint(s, "/", shard)).Partition
}

func (s staging) stage(item port.Item) port.Write {
	sum := sha256.Sum256([]byte(item.Key.Partition + "\x00" + item.Key.Sort))
	fact := event.Fact{Partition: item.Key.Partition, Sort: item.Key.Sort, Version: item.Version, Value: item.Value}
	key := port.Key{Partition: s.partition(int(sum[0]) % stagingShards), Sort: hex.EncodeToString(sum[:16])}
	return port.Write{Item: port.Item{Key: key, Version: item.Version, Value: codec.EncodeItem(&fact)}, Expect: port.AnyVersion}
}

// staged is an item that waits, and what its place holds now.
type staged struct {
	port.Item
	at      port.Key
	current port.Item
}

// restore is the transaction that puts the item in its place, unless something newer is there.
func (s staged) restore() port.Tx {
	if s.current.Version >= s.Version {
		return port.Tx{port.Erase(s.at)}
	}
	return port.Tx{port.Erase(s.at), {Item: s.Item, Expect: s.current.Version}}
}

// eachStaged commits what visit makes of each page of a set. After a conflict the page is read again.
func (r *run) eachStaged(ctx context.Context, set staging, visit func([]staged) ([]port.Tx, error)) error {
	done := 0
	for shard := range stagingShards {
		for query, more := (port.Range{Partition: set.partition(shard), Limit: chunkItems}), true; more; {
			err := r.Retry(ctx, func() error {
				page, err := r.readStaged(ctx, query)
				more = len(page) == query.Limit
				if err != nil || len(page) == 0 {
					return err
				}
				txs, err := visit(page)
				if err == nil {
					err = cmp.Or(r.Table.Commit(ctx, txs...)...)
				}
				if err == nil {
					query.After, done = page[len(page)-1].at.Sort, done+len(page)
					r.progress(done, 0)
				}
				return err
			})
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) readStaged(ctx context.Context, query port.Range) ([]staged, error) {
	items, err := r.Table.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	page, keys := make([]staged, len(items)), make([]port.Key, len(items))
	for i, item := range items {
		fact, err := store.Decode[event.Fact](item)
		if err != nil {
			return nil, err
		}
		page[i], keys[i] = staged{Item: fact.Item(), at: item.Key}, fact.Key()
	}
	current, err := r.Table.Get(ctx, port.Consistent, keys...)
	for i := range current {
		page[i].current = current[i]
	}
	return page, err
}

// sift leaves each transfer in one place, staged or final, by which is newer.
func (r *run) sift(ctx context.Context) error {
	return r.eachStaged(ctx, unfinished, func(page []staged) (txs []port.Tx, _ error) {
		for _, s := range page {
			if s.current.Version > s.Version {
				txs = append(txs, port.Tx{port.Erase(s.at)})
			} else if s.current.Version > 0 { // an outside ledger is booking its return
				txs = append(txs, port.Tx{s.current.Remove()})
			}
		}
		return txs, nil
	})
}

func (r *run) restoring(set staging) func(context.Context) error {
	return func(ctx context.Context) error {
		return r.eachStaged(ctx, set, func(page []staged) (txs []port.Tx, _ error) {
			for _, s := range page {
				txs = append(txs, s.restore())
			}
			return txs, nil
		})
	}
}

func byKey(a, b port.Key) int {
	return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Sort, b.Sort))
}

// inOrder keeps a rebuild repeatable.
func inOrder[V any](m map[port.Key]V) []port.Key { return slices.SortedFunc(maps.Keys(m), byKey) }

func (r *run) restoreAccounts(ctx context.Context) error {
	books, err := r.addUp(ctx)
	if err != nil {
		return err
	}
	broken := ledger.Books[port.Key]{}
	for _, key := range inOrder(books) {
		if tally := books[key]; !tally.Chains(tally.Position.Balance()) || tally.Position.Available < 0 {
			_, tenant, id := store.ParseKey(key)
			r.Report.gap("the statement of account %s of %s has lines missing", id, tenant)
			broken[key] = tally
		}
	}
	if err := r.save(ctx); err != nil {
		return err
	} else if err := r.restate(ctx, broken); err != nil {
		return err
	}
	return r.eachStaged(ctx, accounts, func(page []staged) (txs []port.Tx, _ error) {
		for _, s := range page {
			account, err := store.Decode[ledger.Account](s.Item)
			if err != nil {
				return nil, err
			}
			account.Position, account.Unlogged = (ledger.Position{}), nil
			if books[s.Key] != nil {
				account.Position = books[s.Key].Position
			}
			s.Value = codec.EncodeItem(account)
			txs = append(txs, s.restore())
		}
		return txs, nil
	})
}

// addUp tallies every transfer and movement, staged or not, by its account's key.
func (r *run) addUp(ctx context.Context) (ledger.Books[port.Key], error) {
	books := ledger.Books[port.Key]{}
	r.Report.Accounts, r.Report.Transfers, r.Report.Unfinished = 0, 0, 0
	add := func(item port.Item) error {
		switch kind, tenant, _ := store.ParseKey(item.Key); kind {
		case store.KindAccount:
			r.Report.Accounts++
		case store.KindMovement:
			m, err := store.Decode[ledger.Movement](item)
			if err != nil {
				return err
			}
			books.Of(store.KeyOf(store.KindAccount, tenant, m.Account)).AddMovement(m)
		case store.KindTransfer:
			t, err := store.Decode[saga.Transfer](item)
			if err != nil {
				return err
			}
			if r.Report.Transfers++; t.Stage != saga.StageDone {
				r.Report.Unfinished++
			}
			books.Of(store.KeyOf(store.KindAccount, tenant, t.Account)).AddTransfer(t)
		}
		return nil
	}
	return books, r.Table.Scan(ctx, func(items []port.Item) error {
		r.progress(r.Report.Transfers, 0)
		for _, item := range items {
			if ofKind(Kind)(item) && item.Key != MarkerKey {
				fact, err := store.Decode[event.Fact](item)
				if err != nil {
					return err
				}
				item = fact.Item()
			}
			if err := add(item); err != nil {
				return err
			}
		}
		return nil
	})
}

// restoreTransfers archives each transfer's new state before it puts it where the sweeper will find it.
func (r *run) restoreTransfers(ctx context.Context) error {
	in := saga.Input{Kind: saga.Restored}
	if len(r.Report.Gaps) > 0 {
		in.Kind = saga.RestoredAfterGap
	}
	return r.eachStaged(ctx, unfinished, func(page []staged) (txs []port.Tx, _ error) {
		out := r.Outbox()
		for _, s := range page {
			t, err := store.Decode[saga.Transfer](s.Item)
			if err != nil {
				return nil, err
			}
			// At the rebuild's own time, so that a repeat makes the same fact.
			effects, err := t.Apply(&in, r.Began)
			if err != nil {
				return nil, err
			}
			s.Listing = store.PlaceOf(s.Key, t)
			if effects.Changed {
				s.Version, s.Value = s.Version+1, codec.EncodeItem(t)
				out.Transfer(ctx, s.Item, t, false)
			}
			txs = append(txs, s.restore())
		}
		return txs, out.Flush(ctx)
	})
}
