// Package batches checks uploaded payment files, and feeds batches to the saga at a pace that leaves room
// for single transfers.
//
// A message only wakes it. What there is to do is in the table, where the sweeper finds it again once a
// lease runs out, so no message is ever delivered twice on purpose.
package batches

import (
	"context"
	"errors"
	"time"

	"sluice/shared/batch"
	"sluice/shared/batch/inbound"
	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// New makes the handler.
func New(s *store.Store) port.QueueHandler {
	return func(ctx context.Context, queue port.Queue, deliveries []port.Delivery) (failed []int) {
		for i, delivery := range deliveries {
			var job batch.Job
			tenantID, frames, err := event.Decode(delivery.Body)
			if err != nil || len(frames) != 1 || frames[0].Decode(&job) != nil {
				if step.DeadLetter(ctx, s, queue, queue.Owner, delivery.Body, event.ErrUndecodable) != nil {
					failed = append(failed, i)
				}
			} else if err := run(ctx, s, tenantID, job); err != nil && !errors.Is(err, errTaken) {
				report(ctx, s, tenantID, job.Check, err)
			}
		}
		return failed
	}
}

func report(ctx context.Context, s *store.Store, tenantID, id string, err error) {
	s.Logger.ErrorContext(ctx, "batch interrupted; the sweeper will resume it", "tenant", tenantID, "batch", id, "error", err)
	s.Metrics.Count(port.Errors, tenantID, 1)
}

func run(ctx context.Context, s *store.Store, tenantID string, job batch.Job) error {
	settings, err := s.Tenants.Get(ctx, tenantID)
	if err != nil {
		return err
	} else if job.Check != "" {
		return check(ctx, s, settings, job.Check)
	}
	return feed(ctx, s, settings)
}

var errTaken = errors.New("another worker has the job")

// lease is a batch.Lease in hand.
type lease[T any] struct {
	batch.Lease[T]
	store *store.Store
	item  port.Item
}

func take[T any](ctx context.Context, s *store.Store, key port.Key) (*lease[T], error) {
	found, item, err := store.Peek[batch.Lease[T]](ctx, s.Table, port.Consistent, key)
	if err != nil {
		return nil, err
	} else if found.Until > s.Now() {
		return nil, errTaken
	}
	return &lease[T]{*found, s, item}, nil
}

// keep stores the notes, and keeps other workers off for a time.
func (l *lease[T]) keep(ctx context.Context, d time.Duration) error {
	l.Until = l.store.Now().Add(d)
	write := l.item.Next(codec.EncodeItem(&l.Lease), port.Listing{})
	err := l.store.Table.Commit(ctx, port.Tx{write})[0]
	l.item = write.Item
	if errors.Is(err, port.ErrConflict) {
		return errTaken
	}
	return err
}

const (
	// maxChecks stops a file that times the function out from being read for ever.
	maxChecks  = 3
	checkAgain = 10 * time.Second
)

func check(ctx context.Context, s *store.Store, settings *tenant.Settings, id string) error {
	tries, err := take[int](ctx, s, batch.LeaseKey(settings.ID, id))
	if err != nil {
		return err
	}
	tries.Notes++
	if err := tries.keep(ctx, topology.Named(topology.Batches).Timeout); err != nil {
		return err
	}
	if err := inbound.CheckUpload(ctx, s, settings, id, tries.Notes > maxChecks); err != nil {
		return errors.Join(err, tries.keep(ctx, checkAgain))
	}
	batch.Wake(ctx, s, settings, batch.Job{})
	return s.Table.Commit(ctx, port.Tx{tries.item.Remove()})[0]
}
