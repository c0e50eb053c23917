package embedded

import (
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/btree"

	"sluice/shared/port"
)

type listed struct {
	order string
	key   port.Key
}

// listings is the sparse index, by group. It lives in memory because entries come and go within milliseconds,
// which in Pebble would leave a reader wading through tombstones.
type listings map[string]*btree.BTreeG[listed]

func (l listings) move(key port.Key, from, to port.Listing) {
	if group := l[from.Group]; group != nil {
		group.Delete(listed{order: from.Order})
	}
	if to.Group == "" {
		return
	}
	if l[to.Group] == nil {
		l[to.Group] = btree.NewG(16, func(a, b listed) bool { return a.order < b.order })
	}
	l[to.Group].ReplaceOrInsert(listed{to.Order, key})
}

func checkRange(r port.Range) error {
	if r.Partition == "" || r.Limit < 1 {
		return fmt.Errorf("%w: a range needs a partition and a limit", port.ErrInvalid)
	}
	return nil
}

func (t *table) Listed(_ context.Context, r port.Range) (items []port.Item, err error) {
	if err := checkRange(r); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	group := t.listed[r.Partition]
	visit := func(e listed) bool {
		switch {
		case e.order == r.After || e.order == r.Before:
			return true
		case e.order < r.After || r.Before != "" && e.order > r.Before:
			return false
		}
		items = append(items, port.Item{Key: e.key, Listing: port.Listing{Group: r.Partition, Order: e.order}})
		return len(items) < r.Limit
	}
	switch {
	case group == nil:
	case !r.Descending:
		group.AscendGreaterOrEqual(listed{order: r.After}, visit)
	case r.Before == "":
		group.Descend(visit)
	default:
		group.DescendLessOrEqual(listed{order: r.Before}, visit)
	}
	return items, nil
}

// settle puts pending writes where an iterator sees them. On a full disk, a reader gets what is there.
func (t *table) settle(ctx context.Context) error {
	if err := t.sync(ctx, false); !errors.Is(err, ErrDiskStuck) {
		return err
	}
	return nil
}

func (t *table) Query(ctx context.Context, r port.Range) (items []port.Item, err error) {
	if err := checkRange(r); err != nil || r.Before != "" && r.Before <= r.After {
		return nil, err
	} else if err := t.settle(ctx); err != nil {
		return nil, err
	}
	bounds := &pebble.IterOptions{
		LowerBound: append(appendKey(nil, port.Key{Partition: r.Partition, Sort: r.After}), 0),
		UpperBound: appendKey(nil, port.Key{Partition: r.Partition, Sort: r.Before}),
	}
	if r.Before == "" {
		bounds.UpperBound[len(bounds.UpperBound)-1] = 1
	}
	it, err := t.db.NewIter(bounds)
	if err != nil {
		return nil, err
	}
	first, next := it.First, it.Next
	if r.Descending {
		first, next = it.Last, it.Prev
	}
	for ok := first(); ok && len(items) < r.Limit; ok = next() {
		items = append(items, decodeItem(decodeKey(it.Key()[1:]), it.Value()))
	}
	return items, it.Close()
}

const scanPage = 1000

func (t *table) Scan(ctx context.Context, visit func([]port.Item) error) error {
	if err := t.settle(ctx); err != nil {
		return err
	}
	// A new iterator for each page, so that a visit that writes does not pin the files that it replaces.
	for from := []byte(nil); ctx.Err() == nil; {
		page := make([]port.Item, 0, scanPage)
		err := t.each(spaceTable, from, func(key, value []byte) (bool, error) {
			page = append(page, decodeItem(decodeKey(key), value))
			return len(page) < scanPage, nil
		})
		if err != nil || len(page) == 0 {
			return err
		}
		from = append(appendKey(nil, page[len(page)-1].Key)[1:], 0)
		if err := visit(page); err != nil {
			return err
		}
	}
	return ctx.Err()
}
