package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// maxOpen keeps the list of a tenant's open batches to about 40 KB.
const maxOpen = 1000

// ErrTooMany means that the sender must wait for earlier batches.
var ErrTooMany = fmt.Errorf("%d batches are being sent already; send this one when some have finished", maxOpen)

// Work is a batch that needs the worker.
type Work struct {
	ID    string `msgpack:"i"`
	Check bool   `msgpack:"c,omitempty"` // its upload must be checked; otherwise it must be fed or cancelled
}

// The list is a logged record, so the sweeper finds work after a lost message, a crash or a rebuild alike.
func openKey(tenant string) port.Key { return store.KeyOf("batches", tenant, "open") }

// Outstanding lists a tenant's open batches, oldest first.
func Outstanding(ctx context.Context, s *store.Store, tenant string) ([]Work, error) {
	list, _, err := store.Peek[[]Work](ctx, s.Table, port.Consistent, openKey(tenant))
	if err != nil {
		return nil, err
	}
	return *list, nil
}

// relist returns the write, if any is needed, that makes the list agree with a batch.
func relist(ctx context.Context, s *store.Store, tenant, id string, open, check bool) ([]port.Write, error) {
	list, item, err := store.Peek[[]Work](ctx, s.Table, port.Consistent, openKey(tenant))
	if err != nil {
		return nil, err
	}
	switch i := slices.IndexFunc(*list, func(w Work) bool { return w.ID == id }); {
	case i < 0 && open && len(*list) >= maxOpen:
		return nil, ErrTooMany
	case i < 0 && open:
		*list = append(*list, Work{id, check})
	case i >= 0 && !open:
		*list = slices.Delete(*list, i, i+1)
	case i >= 0 && (*list)[i].Check != check:
		(*list)[i].Check = check
	default:
		return nil, s.Settle(ctx, item)
	}
	return []port.Write{item.Next(codec.EncodeItem(list), port.Listing{})}, nil
}

// Mend makes the list agree with a batch, as it may not if a rebuild found only part of a change.
func Mend(ctx context.Context, s *store.Store, tenant, id string) error {
	return s.Retry(ctx, func() error {
		b, item, err := Load(ctx, s, tenant, id)
		if errors.Is(err, port.ErrNotFound) {
			b = &Batch{}
		} else if err != nil {
			return err
		}
		writes, err := relist(ctx, s, tenant, id, b.Open(), b.Upload != nil)
		switch {
		case err != nil || len(writes) == 0:
			return err
		case item.Version > 0:
			return Save(ctx, s, b, item)
		}
		// The list was read second, so the batch may have been accepted in between.
		if _, _, err := Load(ctx, s, tenant, id); !errors.Is(err, port.ErrNotFound) {
			return err
		}
		return s.Save(ctx, writes...)
	})
}

// Lease keeps a second worker off a job until a deadline. Only the pace rests on it: two workers on one
// batch still pay each payment once.
type Lease[T any] struct {
	Until saga.Time `msgpack:"u"`
	Notes T         `msgpack:"n"` // what the last holder left for the next
}

// LeaseKey names the lease on an upload's check, or with no id the lease on feeding a tenant's batches.
func LeaseKey(tenant, id string) port.Key { return store.KeyOf("lease", tenant, id) }

// Job is the body of a message: the upload to check, or empty to feed.
type Job struct {
	Check string `msgpack:"c,omitempty"`
}

// Job is what the worker must do for the batch.
func (w Work) Job() Job {
	if w.Check {
		return Job{w.ID}
	}
	return Job{}
}

// Wake sends the worker a job. If that fails the sweeper sends another.
func Wake(ctx context.Context, s *store.Store, settings *tenant.Settings, job Job) {
	wake(ctx, s, settings, job, fmt.Sprint(s.Now()))
}

func wake(ctx context.Context, s *store.Store, settings *tenant.Settings, job Job, occasion string) {
	// A group to itself: a crashed invocation hides its group for six timeouts.
	id := settings.ID + "/" + job.Check + "/" + occasion
	err := s.Queues.Send(ctx, port.Message{
		Queue: port.Queue{Owner: settings.QueueOwner(), Function: topology.Batches}, Group: id, DedupID: id,
		Body: event.Encode(settings.ID, event.NewFrame(event.KindCommand, job)),
	})[0]
	if err != nil {
		s.Logger.ErrorContext(ctx, "the batch worker was not woken; the sweeper will try again", "tenant", settings.ID, "error", err)
		s.Metrics.Count(port.Errors, settings.ID, 1)
	}
}

// wakeEvery is how often a job that nobody has taken is sent again.
const wakeEvery = 10 * time.Second

// Revive wakes the worker for each job whose lease has run out, and reports whether the tenant has any job.
func Revive(ctx context.Context, s *store.Store, settings *tenant.Settings) (bool, error) {
	list, err := Outstanding(ctx, s, settings.ID)
	if len(list) == 0 {
		return false, err
	}
	var jobs []Job
	var keys []port.Key
	for _, work := range list {
		if job := work.Job(); !slices.Contains(jobs, job) {
			jobs, keys = append(jobs, job), append(keys, LeaseKey(settings.ID, job.Check))
		}
	}
	items, err := s.Table.Get(ctx, port.Consistent, keys...)
	for i, item := range items {
		lease, err := orZero[struct {
			Until saga.Time `msgpack:"u"`
		}](item)
		if err != nil {
			return true, err
		}
		if now := s.Now(); lease.Until <= now {
			wake(ctx, s, settings, jobs[i], fmt.Sprintf("%d.%d", item.Version, now/saga.Time(0).Add(wakeEvery)))
		}
	}
	return true, err
}
