package cache

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sluice/shared/port"
)

var key = port.Key{Partition: "p", Sort: "s"}

// counter is a table in which every item has one version, which any commit raises.
type counter struct {
	port.Table
	version, reads atomic.Int64
	latency        time.Duration
}

func at(version int64, keys []port.Key) []port.Item {
	items := make([]port.Item, len(keys))
	for i, key := range keys {
		items[i] = port.Item{Key: key, Version: version}
	}
	return items
}

func (c *counter) Get(_ context.Context, _ port.Freshness, keys ...port.Key) ([]port.Item, error) {
	c.reads.Add(1)
	defer time.Sleep(c.latency)
	return at(c.version.Load(), keys), nil
}

func (c *counter) Commit(context.Context, ...port.Tx) []error {
	c.version.Add(1)
	return []error{port.ErrConflict}
}

func setUp(version int64, shared Shared) (*counter, *Table) {
	table := new(counter)
	table.version.Store(version)
	return table, New(table, shared, slog.New(slog.DiscardHandler))
}

func stuckAt(version int64) Shared {
	return func(_ context.Context, keys []port.Key) ([]port.Item, error) { return at(version, keys), nil }
}

func wantVersion(t *testing.T, cached *Table, freshness port.Freshness, want int64) {
	t.Helper()
	if got, err := cached.Get(t.Context(), freshness, key); err != nil || got[0].Version != want || got[0].Key != key {
		t.Errorf("got %v, %v; want version %d", got, err, want)
	}
}

func TestAnItemIsReusedForASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, cached := setUp(1, nil)
		wantVersion(t, cached, port.Cached, 1)
		table.version.Store(2)
		time.Sleep(time.Second - time.Millisecond)
		wantVersion(t, cached, port.Cached, 1)
		wantVersion(t, cached, port.Consistent, 2)
		time.Sleep(time.Millisecond)
		wantVersion(t, cached, port.Cached, 2)
	})
}

func TestTheSharedCacheSparesTheTableAndAddsLittleAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		elsewhere, _ := setUp(1, nil)
		table, cached := setUp(9, func(ctx context.Context, keys []port.Key) ([]port.Item, error) {
			return elsewhere.Get(ctx, port.Cached, keys...)
		})
		wantVersion(t, cached, port.Cached, 1)
		elsewhere.version.Store(2)
		wantVersion(t, cached, port.Cached, 1)
		time.Sleep(250 * time.Millisecond)
		wantVersion(t, cached, port.Cached, 2)
		if table.reads.Load() != 0 {
			t.Error("the table was read")
		}
		wantVersion(t, cached, port.Consistent, 9)
	})
}

func TestAbsenceIsConfirmedEveryTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, cached := setUp(0, stuckAt(0))
		wantVersion(t, cached, port.Cached, 0)
		table.version.Store(1)
		wantVersion(t, cached, port.Cached, 1)
	})
}

func TestAConflictLeadsPastAStaleCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, cached := setUp(5, stuckAt(1))
		wantVersion(t, cached, port.Cached, 1)
		cached.Commit(t.Context(), port.Tx{port.Overwrite(key, nil)})
		wantVersion(t, cached, port.Cached, 6)
	})
}

func TestASlowReadCannotHideAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, cached := setUp(1, nil)
		table.latency = 10 * time.Millisecond
		go wantVersion(t, cached, port.Cached, 1)
		time.Sleep(table.latency / 2)
		cached.Commit(t.Context(), port.Tx{port.Overwrite(key, nil)})
		time.Sleep(table.latency)
		wantVersion(t, cached, port.Cached, 2)
	})
}

func TestADeadSharedCacheCostsOnlyALittleTime(t *testing.T) {
	for name, fault := range map[string]func(context.Context){
		"fails":                func(context.Context) {},
		"hangs":                func(ctx context.Context) { <-ctx.Done() },
		"ignores its deadline": func(context.Context) { time.Sleep(time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var healed atomic.Bool
				var asked atomic.Int64
				_, cached := setUp(2, func(ctx context.Context, keys []port.Key) ([]port.Item, error) {
					asked.Add(1)
					if healed.Load() {
						return at(1, keys), nil
					}
					fault(ctx)
					return at(1, keys), errors.New("broken")
				})
				start := time.Now()
				for range 100 {
					cached.entries.Purge()
					wantVersion(t, cached, port.Cached, 2)
				}
				if took := time.Since(start); asked.Load() != maxFailures || took > maxFailures*patience {
					t.Errorf("100 reads asked it %d times and took %v", asked.Load(), took)
				}
				healed.Store(true)
				time.Sleep(time.Minute)
				wantVersion(t, cached, port.Cached, 1)
			})
		})
	}
}
