// Package cache serves a table's cached reads from this process, then from a shared cache, then from the table.
// Everything else goes straight to the table.
package cache

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"sluice/shared/port"
)

const (
	// tableLife is how long an item read from the table is reused. It is also DAX's item lifetime,
	// and so how long an item that this process wrote is not asked of DAX.
	tableLife = time.Second
	// sharedLife is shorter, because the shared cache's copy may be tableLife old already.
	sharedLife = 200 * time.Millisecond

	// Together these keep the cache within 32 MB.
	maxEntries    = 4096
	maxValueBytes = 8 << 10
)

// Shared reads a cache that other processes use too. It answers by position, and may be stale about absence.
type Shared func(ctx context.Context, keys []port.Key) ([]port.Item, error)

// Table is a port.Table with a cache.
type Table struct {
	port.Table
	shared *breaker

	mu      sync.Mutex
	entries *simplelru.LRU[port.Key, entry]
}

// entry holds an item, or with none says that this process has just written it.
type entry struct {
	item          port.Item
	asOf, expires time.Time
}

// New wraps a table. Shared may be nil.
func New(table port.Table, shared Shared, logger *slog.Logger) *Table {
	entries, _ := simplelru.NewLRU[port.Key, entry](maxEntries, nil) // fails only for a size below 1
	return &Table{Table: table, shared: &breaker{read: shared, logger: logger}, entries: entries}
}

// Get implements port.Table.
func (t *Table) Get(ctx context.Context, freshness port.Freshness, keys ...port.Key) ([]port.Item, error) {
	if freshness == port.Consistent {
		return t.Table.Get(ctx, freshness, keys...)
	}
	start := time.Now()
	found, unknown := t.recall(keys, start)
	for _, item := range t.shared.get(ctx, unknown) {
		found[item.Key] = item
		t.remember(item, start, sharedLife)
	}

	var missing []port.Key
	for _, key := range keys {
		if found[key].Version == 0 {
			missing = append(missing, key)
		}
	}
	if len(missing) > 0 {
		confirmed, err := t.Table.Get(ctx, port.Consistent, missing...)
		if err != nil {
			return nil, err
		}
		for _, item := range confirmed {
			found[item.Key] = item
			t.remember(item, start, tableLife)
		}
	}

	items := make([]port.Item, len(keys))
	for i, key := range keys {
		items[i] = found[key]
	}
	return items, nil
}

// recall returns what this process holds, and the keys to ask the shared cache for.
func (t *Table) recall(keys []port.Key, now time.Time) (found map[port.Key]port.Item, unknown []port.Key) {
	found = make(map[port.Key]port.Item, len(keys))
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range keys {
		if held, ok := t.entries.Get(key); ok && now.Before(held.expires) {
			found[key] = held.item
		} else {
			unknown = append(unknown, key)
		}
	}
	return found, unknown
}

func (t *Table) remember(item port.Item, asOf time.Time, life time.Duration) {
	if item.Version == 0 || len(item.Value) > maxValueBytes {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// A read that began before a write ended may have missed it.
	if held, ok := t.entries.Peek(item.Key); !ok || asOf.After(held.asOf) {
		t.entries.Add(item.Key, entry{item: item, asOf: asOf, expires: asOf.Add(life)})
	}
}

// Commit implements port.Table. Whatever the outcome, the next read of these items goes to the table:
// after a conflict, the cached copy is what was wrong.
func (t *Table) Commit(ctx context.Context, txs ...port.Tx) []error {
	errs := t.Table.Commit(ctx, txs...)
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tx := range txs {
		for _, w := range tx {
			t.entries.Add(w.Key, entry{asOf: now, expires: now.Add(tableLife)})
		}
	}
	return errs
}
