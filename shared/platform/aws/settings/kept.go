package settings

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/port"
)

const (
	// life is long because every process asks, and SSM allows an account 40 reads a second by default.
	life = time.Minute
	// recheck follows an unknown tenant, which may be being deployed, or a refresh that failed.
	recheck = 5 * time.Second
	// refreshTimeout bounds the wait for a new value when an old one would do.
	refreshTimeout = 3 * time.Second
)

// kept is an answer that is loaded again when it is old, and outlives a failure to do so.
type kept[T any] struct {
	mu      sync.Mutex // held while loading, so that callers share one load
	value   T
	err     error // nil or port.ErrNotFound
	loaded  bool
	expires time.Time
}

func (k *kept[T]) get(ctx context.Context, logger *slog.Logger, load func(context.Context) (T, error)) (T, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Now().Before(k.expires) {
		return k.value, k.err
	}
	if k.loaded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
	}
	switch value, err := load(ctx); {
	case err == nil:
		k.store(value)
	case errors.Is(err, port.ErrNotFound):
		k.value, k.err, k.loaded, k.expires = value, err, false, time.Now().Add(recheck)
	case k.loaded:
		logger.Warn("tenant settings could not be refreshed; keeping the last ones", "error", err)
		k.expires = time.Now().Add(recheck)
	default:
		return value, err
	}
	return k.value, k.err
}

func (k *kept[T]) set(value T) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.store(value)
}

func (k *kept[T]) store(value T) {
	k.value, k.err, k.loaded, k.expires = value, nil, true, time.Now().Add(calls.Jitter(life))
}
