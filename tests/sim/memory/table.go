// Package memory holds the ports in memory, with no faults of their own. The simulation wraps them in faults.
package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/shared/port"
)

const (
	scanPage  = 25
	pollEvery = 200 * time.Millisecond
)

// replaced is an item as it was until a moment.
type replaced struct {
	item  port.Item
	until time.Time
}

// relisting is a change that the listing index has yet to show.
type relisting struct {
	key      port.Key
	from, to port.Listing
	shows    time.Time
}

type entry struct {
	order string
	key   port.Key
}

// ordered keeps each partition's or group's entries sorted.
type ordered map[string][]entry

func (o ordered) find(group, order string) (int, bool) {
	return slices.BinarySearchFunc(o[group], order, func(e entry, order string) int { return strings.Compare(e.order, order) })
}

func (o ordered) add(group, order string, key port.Key) {
	if i, found := o.find(group, order); !found {
		o[group] = slices.Insert(o[group], i, entry{order, key})
	}
}

func (o ordered) remove(group, order string) {
	if i, found := o.find(group, order); found {
		o[group] = slices.Delete(o[group], i, i+1)
	}
}

func (o ordered) within(r port.Range, item func(entry) port.Item) (items []port.Item) {
	for _, e := range o[r.Partition] {
		if e.order > r.After && (r.Before == "" || e.order < r.Before) {
			items = append(items, item(e))
		}
	}
	if r.Descending {
		slices.Reverse(items)
	}
	return items[:min(len(items), r.Limit)]
}

// Table is a port.Table that also remembers its past, from which a cache can be stale.
type Table struct {
	// IndexLag, if set, says how long the listing index takes to show a write.
	IndexLag func() time.Duration
	// Committed, if set, sees each transaction as it applies. It must not call the table.
	Committed func(port.Tx)

	clock      port.Clock
	mu         sync.Mutex
	items      map[port.Key]port.Item
	past       map[port.Key][]replaced
	partitions ordered
	groups     ordered
	lagging    []relisting
}

// NewTable makes an empty table.
func NewTable(clock port.Clock) *Table {
	return &Table{clock: clock, items: map[port.Key]port.Item{}, past: map[port.Key][]replaced{}, partitions: ordered{}, groups: ordered{}}
}

func (t *Table) Get(_ context.Context, _ port.Freshness, keys ...port.Key) ([]port.Item, error) {
	return t.AsOf(0, keys...), nil
}

// AsOf reads items as they were some time ago. One that did not exist then is read as it is now.
func (t *Table) AsOf(ago time.Duration, keys ...port.Key) []port.Item {
	t.mu.Lock()
	defer t.mu.Unlock()
	items := make([]port.Item, len(keys))
	for i, key := range keys {
		items[i] = t.items[key]
		if ago > 0 {
			then := t.clock.Now().Add(-ago)
			if n := slices.IndexFunc(t.past[key], func(r replaced) bool { return r.until.After(then) }); n >= 0 {
				items[i] = t.past[key][n].item
			}
		}
		items[i].Key = key
	}
	return items
}

func (t *Table) Commit(_ context.Context, txs ...port.Tx) []error {
	t.mu.Lock()
	defer t.mu.Unlock()
	errs := make([]error, len(txs))
	for i, tx := range txs {
		errs[i] = t.commit(tx)
	}
	return errs
}

func (t *Table) commit(tx port.Tx) error {
	if err := tx.Validate(); err != nil {
		return err
	}
	for _, w := range tx {
		if w.Expect != port.AnyVersion && w.Expect != t.items[w.Key].Version {
			return port.ErrConflict
		}
	}
	now := t.clock.Now()
	for _, w := range tx {
		old, existed := t.items[w.Key]
		if existed {
			t.past[w.Key] = append(t.past[w.Key], replaced{old, now})
		}
		if w.Delete {
			w.Listing = port.Listing{}
			delete(t.items, w.Key)
			t.partitions.remove(w.Key.Partition, w.Key.Sort)
		} else if t.items[w.Key] = w.Item; !existed {
			t.partitions.add(w.Key.Partition, w.Key.Sort, w.Key)
		}
		if old.Listing != w.Listing {
			change := relisting{w.Key, old.Listing, w.Listing, now}
			if t.IndexLag != nil {
				change.shows = now.Add(t.IndexLag())
			}
			t.lagging = append(t.lagging, change)
		}
	}
	if t.Committed != nil {
		t.Committed(tx)
	}
	return nil
}

func (t *Table) Query(_ context.Context, r port.Range) ([]port.Item, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.partitions.within(r, func(e entry) port.Item { return t.items[e.key] }), nil
}

func (t *Table) Listed(_ context.Context, r port.Range) ([]port.Item, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for ; len(t.lagging) > 0 && !t.lagging[0].shows.After(t.clock.Now()); t.lagging = t.lagging[1:] {
		change := t.lagging[0]
		t.groups.remove(change.from.Group, change.from.Order)
		if change.to.Group != "" {
			t.groups.add(change.to.Group, change.to.Order, change.key)
		}
	}
	return t.groups.within(r, func(e entry) port.Item {
		return port.Item{Key: e.key, Listing: port.Listing{Group: r.Partition, Order: e.order}}
	}), nil
}

// Any reports whether some item satisfies the test.
func (t *Table) Any(test func(port.Item) bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, item := range t.items {
		if test(item) {
			return true
		}
	}
	return false
}

// All returns every item, in key order.
func (t *Table) All() []port.Item {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Values(t.items), func(a, b port.Item) int {
		return cmp.Or(strings.Compare(a.Key.Partition, b.Key.Partition), strings.Compare(a.Key.Sort, b.Key.Sort))
	})
}

func (t *Table) Scan(_ context.Context, visit func([]port.Item) error) error {
	for page := range slices.Chunk(t.All(), scanPage) {
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

// AwaitMove waits one poll at most, as the port allows.
func (t *Table) AwaitMove(ctx context.Context, seen port.Item) error {
	if t.AsOf(0, seen.Key)[0].Listing != seen.Listing {
		return nil
	}
	return t.clock.Sleep(ctx, pollEvery)
}
