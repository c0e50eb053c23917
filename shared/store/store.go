// Package store keeps transfers, accounts and other records in the table, and their facts in the log.
//
// Its rule is store, log, then act. An item that owes the log a fact sits on the Active shelf, where the
// sweeper finds it; a second write takes it off once the fact is safe.
package store

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/vault"
)

// PlatformTenant owns the records that belong to no tenant. No tenant's id can equal it.
const PlatformTenant = "_platform"

// Errors that no retry will cure.
var (
	ErrCorrupt   = errors.New("a stored item is unreadable or impossible")
	ErrKeyReused = errors.New("this idempotency key was used for a different request")
	ErrExists    = errors.New("it exists already")
)

// Store is what every handler is built on. A process has one.
type Store struct {
	port.Platform
	Vault *vault.Vault
	// Screening holds the process's one copy of the sanctions index, for package watchlist.
	Screening *atomic.Value

	modes     *sync.Map // each enrolled tenant's, which never changes
	standings *sync.Map // tenant to *Standing
}

// New wraps a platform.
func New(p port.Platform) *Store {
	return &Store{Platform: p, Vault: vault.New(p.Keys, p.Master, p.Clock), Screening: new(atomic.Value), modes: new(sync.Map), standings: new(sync.Map)}
}

// Now is the clock's time as the saga counts it.
func (s *Store) Now() saga.Time { return saga.At(s.Clock.Now()) }

// TimeLeft is how long ctx has to run by the store's clock: for ever, if it has no deadline.
func (s *Store) TimeLeft(ctx context.Context) time.Duration {
	if deadline, bounded := ctx.Deadline(); bounded {
		return deadline.Sub(s.Clock.Now())
	}
	return math.MaxInt64
}
