package cache

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"sluice/shared/port"
)

const (
	// patience is how long a reader waits for the shared cache before it asks the table.
	patience = 50 * time.Millisecond
	// callTimeout lets the abandoned call finish: ending it closes its connection, and a slow cluster
	// would then face a storm of new ones.
	callTimeout = 2 * time.Second

	// After maxFailures in a row, the shared cache is left alone for restTime.
	maxFailures = 3
	restTime    = 5 * time.Second
)

var errSlow = errors.New("no answer in time")

// breaker keeps a failing shared cache from costing more than a little time.
type breaker struct {
	read   Shared
	logger *slog.Logger

	mu        sync.Mutex
	failures  int
	restUntil time.Time
}

// get returns nothing when the shared cache cannot answer promptly.
func (b *breaker) get(ctx context.Context, keys []port.Key) []port.Item {
	if b.read == nil || len(keys) == 0 || b.resting() {
		return nil
	}
	type answer struct {
		items []port.Item
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		items, err := b.read(ctx, keys)
		answered <- answer{items, err}
	}()

	got := answer{err: errSlow}
	select {
	case got = <-answered:
	case <-time.After(patience):
	}
	b.record(got.err)
	if got.err != nil {
		return nil
	}
	return got.items
}

func (b *breaker) resting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Now().Before(b.restUntil)
}

func (b *breaker) record(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		b.failures = 0
		return
	}
	if b.failures++; b.failures >= maxFailures {
		b.restUntil = time.Now().Add(restTime)
	}
	if b.failures == maxFailures {
		b.logger.Warn("the shared cache is failing; reading the table instead", "error", err)
	}
}
