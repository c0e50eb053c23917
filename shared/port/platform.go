// Package port is what a handler may ask of the platform it runs on. Nothing here knows of payments,
// and every implementation passes the suite in platform/porttest.
package port

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"sluice/shared/tenant"
)

// Errors that callers tell apart. Any other error from a write means that it may or may not have applied.
var (
	ErrConflict = errors.New("the item changed since it was read")
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("the request is malformed or past a platform limit")
)

// Platform bundles the ports. On AWS a function gets only those that its topology entry uses; the rest are nil.
type Platform struct {
	Table   Table
	Log     Log
	Queues  Queues
	Files   Blobs   // working files: quarantine, batches, sanctions indexes
	Archive Blobs   // the permanent log; written once
	Keys    Table   // wrapped data keys and secrets, kept apart so that they outlive Table
	Master  Wrapper // wraps each tenant's key
	Tenants Tenants
	Clock   Clock
	Metrics Metrics
	Traces  Traces // nil: none are exported
	Logger  *slog.Logger

	// Failures is nil where a stream function is retried without end.
	Failures Failures
	// Outside, if set, carries calls to tenants' systems in place of the network.
	Outside http.RoundTripper
	// Local says that this is a developer's machine: the embedded platform, or an emulator of AWS.
	Local bool
	// OneProcess says that every invocation shares this process, and so its caps and caches.
	OneProcess bool
	// CatchUp, if set, waits until the read models hold everything logged so far.
	CatchUp func(context.Context) error
}

// Wrapper encrypts small keys under a master key that never leaves it. The label must match to unwrap.
type Wrapper interface {
	Wrap(ctx context.Context, label string, key []byte) ([]byte, error)
	Unwrap(ctx context.Context, label string, wrapped []byte) ([]byte, error)
}

// Tenants gives tenants' current settings, which callers must not change.
type Tenants interface {
	// Get returns ErrNotFound for an unknown tenant.
	Get(ctx context.Context, id string) (*tenant.Settings, error)
	// List is ordered by id.
	List(ctx context.Context) ([]*tenant.Settings, error)
}

// Clock is the only source of time for handlers, so that a simulation can replace it.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

// SystemClock is the real clock.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// Sleep implements Clock.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
