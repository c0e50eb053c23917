// Package store keeps transfers, accounts and other records in the table, and their facts in the log.
//
// Its rule is store, log, then act. An item that owes the log a fact sits on the Active shelf, where the
// sweeper finds it; a second write takes it off once the fact is safe.
package store

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sluice/shared/codec"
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

// Kinds of item. A partition key is kind/tenant, or kind/tenant/id; the tenant is always the caller's own.
const (
	KindTransfer = "t"
	KindAccount  = "a"
	KindMovement = "m"
)

// KeyOf is the key of an item that has a partition to itself.
func KeyOf(kind, tenant, id string) port.Key {
	return port.Key{Partition: kind + "/" + tenant + "/" + id, Sort: "-"}
}

// ParseKey undoes KeyOf.
func ParseKey(key port.Key) (kind, tenant, id string) {
	kind, rest, _ := strings.Cut(key.Partition, "/")
	tenant, id, _ = strings.Cut(rest, "/")
	return kind, tenant, id
}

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

// Hash spreads ids over lanes, shards and groups, the same way in every process.
func Hash(id string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(id))
	sum := h.Sum32()
	return sum ^ sum>>16 // FNV's low bits alone are poor
}

const (
	// maxConflicts bounds the retries of one change: enough for hundreds of writers on one account.
	maxConflicts = 100
	// eagerRetries go without a pause, since the other writer has already finished.
	eagerRetries = 2
)

// ErrContended means that other writers kept winning. Nothing is lost, and the caller may try again.
var ErrContended = errors.New("too many writers on one item")

// Retry runs attempt until it returns anything but port.ErrConflict.
func (s *Store) Retry(ctx context.Context, attempt func() error) error {
	for n := range maxConflicts {
		if err := attempt(); !errors.Is(err, port.ErrConflict) {
			return err
		}
		if n < eagerRetries {
			continue
		}
		// The clock's last digits are jitter enough, and keep a simulation repeatable.
		ceiling := time.Duration(min(n*n, 200)) * 250 * time.Microsecond
		jitter := time.Duration(uint64(s.Clock.Now().UnixNano()) * 0x9E3779B97F4A7C15 >> 32)
		if err := s.Clock.Sleep(ctx, jitter%ceiling); err != nil {
			return err
		}
	}
	return ErrContended
}
