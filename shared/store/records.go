package store

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"sluice/shared/codec"
	"sluice/shared/port"
)

// Decode reads an item's value. An absent item gives port.ErrNotFound.
func Decode[T any](item port.Item) (*T, error) {
	if item.Version == 0 {
		return nil, port.ErrNotFound
	}
	v := new(T)
	err := codec.DecodeItem(item.Value, v)
	if checked, ok := any(v).(interface{ Validate() error }); ok && err == nil {
		err = checked.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrCorrupt, item.Key.Partition, err)
	}
	return v, nil
}

// Load reads and decodes one item. The item comes back with port.ErrNotFound too, ready for Next.
func Load[T any](ctx context.Context, table port.Table, freshness port.Freshness, key port.Key) (*T, port.Item, error) {
	items, err := table.Get(ctx, freshness, key)
	if err != nil {
		return nil, port.Item{}, err
	}
	v, err := Decode[T](items[0])
	return v, items[0], err
}

// Peek reads an item that starts out as its zero value.
func Peek[T any](ctx context.Context, table port.Table, freshness port.Freshness, key port.Key) (*T, port.Item, error) {
	v, item, err := Load[T](ctx, table, freshness, key)
	if errors.Is(err, port.ErrNotFound) {
		return new(T), item, nil
	}
	return v, item, err
}

const recordsPerQuery = 200

// Records yields a partition's records whose sort keys follow after. An error ends it.
func Records[T any](ctx context.Context, table port.Table, partition, after string) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for r := (port.Range{Partition: partition, After: after, Limit: recordsPerQuery}); ; {
			items, err := table.Query(ctx, r)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items {
				if record, err := Decode[T](item); !yield(record, err) || err != nil {
					return
				}
				r.After = item.Key.Sort
			}
			if len(items) < r.Limit {
				return
			}
		}
	}
}

// Save commits writes in one transaction and logs them, so that a rebuild restores them. The keys'
// partitions must start with kind/tenant. To remove such a record, save a tombstone.
func (s *Store) Save(ctx context.Context, writes ...port.Write) error {
	for i := range writes {
		writes[i].Listing = Owing(writes[i].Key, s.Now())
	}
	if err := s.Table.Commit(ctx, writes)[0]; err != nil {
		return err
	}
	out := s.Outbox()
	for _, w := range writes {
		out.Record(ctx, w.Item)
	}
	return out.Flush(ctx)
}

// Amend saves what change does to a record that starts out as its zero value. Change may run more than once.
func Amend[T any](ctx context.Context, s *Store, key port.Key, change func(*T) error) (v *T, err error) {
	err = s.Retry(ctx, func() error {
		var item port.Item
		if v, item, err = Peek[T](ctx, s.Table, port.Consistent, key); err != nil {
			return err
		}
		if err := change(v); err != nil {
			return err
		}
		return s.Save(ctx, item.Next(codec.EncodeItem(v), port.Listing{}))
	})
	return v, err
}
