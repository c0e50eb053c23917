package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
	"weak"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/vault"
)

// ErrBusy means that other writers kept the next place in a trail.
var ErrBusy = errors.New("the audit trail is taking as many acts as it can")

const (
	// maxOpen is how many acts may be under way before one that gives way must wait. Their outcomes, and the acts that
	// do not give way, then have few rivals for each place.
	maxOpen = 4
	// idleAfter is how long a trail stands still before its writers are taken to have finished or died.
	idleAfter = time.Second
	// An act that gives way waits about three seconds in all: a pause after each try, which grows by givingWayPause.
	givingWayTries = 8
	givingWayPause = 100 * time.Millisecond
)

// Record adds an entry to a tenant's trail, or to store.PlatformTenant's, and returns its number once it is logged.
func Record(ctx context.Context, s *store.Store, tenant string, act Act) (int64, error) {
	key, err := s.Vault.Key(ctx, vault.Owner{Tenant: tenant})
	if err != nil {
		return 0, err
	}
	next, tries := link{Sealed: key.Seal(label, &act)}, 0
	var stored port.Item
	err = s.Retry(ctx, func() (err error) {
		if stored, err = next.store(ctx, s, tenant, act); !act.GivesWay || !errors.Is(err, port.ErrConflict) {
			return err
		} else if tries++; tries == givingWayTries {
			return store.ErrContended
		}
		return cmp.Or(s.Clock.Sleep(ctx, time.Duration(tries)*givingWayPause), err)
	})
	if errors.Is(err, store.ErrContended) {
		return 0, ErrBusy
	} else if err != nil {
		return 0, err
	}
	return next.Sequence, s.Settle(ctx, stored)
}

// queue lines up the writers of a trail that one process has to itself, so that none need race or give way.
type queue struct {
	sync.Mutex
	newest port.Key // if known; a query would wait for the disk
}

type trail struct {
	store  weak.Pointer[store.Store]
	tenant string
}

var queues sync.Map // trail to *queue

// store puts l after the trail's newest entry, or returns port.ErrConflict.
func (l *link) store(ctx context.Context, s *store.Store, tenant string, act Act) (stored port.Item, err error) {
	q := new(queue)
	if s.OneProcess {
		shared, _ := queues.LoadOrStore(trail{weak.Make(s), tenant}, q)
		q, act.GivesWay = shared.(*queue), false
	}
	q.Lock()
	defer q.Unlock()
	var newest []port.Item
	if q.newest != (port.Key{}) {
		newest, err = s.Table.Get(ctx, port.Consistent, q.newest)
	} else {
		newest, err = s.Table.Query(ctx, port.Range{Partition: EntryKey(tenant, 0).Partition, Descending: true, Limit: 1})
	}
	q.newest = port.Key{}
	if err != nil {
		return stored, err
	}
	if stored, err = l.storeAfter(ctx, s, tenant, act, newest); err == nil {
		q.newest = stored.Key
	}
	return stored, err
}

// storeAfter takes the newest entry, or none in an empty trail.
func (l *link) storeAfter(ctx context.Context, s *store.Store, tenant string, act Act, newest []port.Item) (stored port.Item, err error) {
	l.Sequence, l.Open = 1, 0
	if len(newest) > 0 {
		last, err := store.Decode[link](newest[0])
		if err != nil {
			return stored, err
		}
		if s.Now().Sub(last.At) < idleAfter {
			l.Open = last.Open
			if act.GivesWay && (last.Open >= maxOpen || store.Active.On(newest[0])) {
				return stored, port.ErrConflict
			}
		}
		// Each entry is logged before the next is stored, so that a rebuild finds no gap.
		if err := s.Settle(ctx, newest[0]); err != nil {
			return stored, err
		}
		l.Sequence, l.Previous = last.Sequence+1, last.hash(tenant)
	}
	l.At = s.Now()
	if act.Outcome == Begun {
		l.Open++
	} else if act.Begun > 0 {
		l.Open = max(0, l.Open-1)
	}
	key := EntryKey(tenant, l.Sequence)
	write := port.Item{Key: key}.Next(codec.EncodeItem(l), store.Owing(key, l.At))
	return write.Item, s.Table.Commit(ctx, port.Tx{write})[0]
}

// Around records an act, does it, and records the outcome that do leaves in it. If the first entry cannot be
// stored, do is not run. If the second cannot, the act stands, and the trail shows it as begun.
func Around(ctx context.Context, s *store.Store, tenant string, act Act, do func(*Act) error) (err error) {
	act.Outcome = Begun
	if act.Begun, err = Record(ctx, s, tenant, act); err != nil {
		return fmt.Errorf("nothing was done, because it could not be recorded: %w", err)
	}
	act.Outcome, act.GivesWay = Done, false
	if err = do(&act); err != nil && act.Outcome == Done {
		act.Outcome = Failed
	}
	if _, unrecorded := Record(context.WithoutCancel(ctx), s, tenant, act); unrecorded != nil {
		s.Logger.ErrorContext(ctx, "an act's outcome is missing from the audit trail", "tenant", tenant, "begun", act.Begun, "error", unrecorded)
		s.Metrics.Count(port.Errors, tenant, 1)
	}
	return err
}
