package sweeper

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"sluice/shared/batch"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/webhook"
)

// perShard bounds one pass over one tenant, so that its backlog does not keep the others waiting.
const perShard = 250

// perPortion bounds what goes to the table and the log at once, so that other tenants' transfers get in between.
const perPortion = 200

func inPortions[T any](all []T, do func([]T) error) (err error) {
	for portion := range slices.Chunk(all, perPortion) {
		err = errors.Join(err, do(portion))
	}
	return err
}

// sweep is one pass over one tenant.
type sweep struct {
	*store.Store
	settings *tenant.Settings
	interval time.Duration
	busy     bool
	waits
	starts *int // how many more scheduled file payments may start in this pass
}

func (s *sweep) run(ctx context.Context) error {
	now := s.Now()
	feeding, err := batch.Revive(ctx, s.Store, s.settings)
	s.busy = s.busy || feeding
	return errors.Join(err, s.expireDue(ctx, now, store.Active, store.Scheduled), s.unpark(ctx, now), s.retryWebhooks(ctx, now))
}

func (s *sweep) expireDue(ctx context.Context, now saga.Time, shelves ...store.Shelf) error {
	var due []port.Key
	for _, shelf := range shelves {
		entries, err := s.shards(ctx, store.ShelfRange{Shelf: shelf, UpTo: now.Add(time.Minute), Limit: perShard})
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.At <= now {
				due = append(due, entry.Key)
			}
		}
	}
	return inPortions(due, func(keys []port.Key) error { return s.expire(ctx, keys) })
}

// shards reads the same range of every shard, oldest transfer first.
func (s *sweep) shards(ctx context.Context, r store.ShelfRange) (all []store.Shelved, err error) {
	for r.Tenant = s.settings.ID; r.Shard < store.Shards; r.Shard++ {
		entries, err := s.OnShelf(ctx, r)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	s.busy = s.busy || len(all) > 0
	slices.SortStableFunc(all, func(a, b store.Shelved) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	return all, nil
}

func (s *sweep) expire(ctx context.Context, keys []port.Key) error {
	items, err := s.Table.Get(ctx, port.Consistent, keys...)
	if err != nil {
		return err
	}
	var changes []store.Change
	var problems []error
	out := s.Outbox()
	for _, item := range items {
		kind, _, id := store.ParseKey(item.Key)
		if kind != store.KindTransfer || item.Version == 0 {
			problems = append(problems, out.Owed(ctx, item))
			continue
		}
		t, err := store.Decode[saga.Transfer](item)
		problems = append(problems, err)
		if err == nil && s.mayStart(ctx, t) {
			in := saga.Input{Transfer: id, Kind: saga.Expired, Backlog: s.inBacklog(ctx, t)}
			changes = append(changes, store.Change{Tenant: s.settings.ID, Input: in})
		}
	}
	results := s.Apply(ctx, store.Mode{Known: items}, changes...)
	return errors.Join(append(problems, store.FirstTransient(results), out.Flush(ctx))...)
}

func (s *sweep) retryWebhooks(ctx context.Context, now saga.Time) error {
	entries, err := s.shards(ctx, store.ShelfRange{Shelf: webhook.Undelivered, UpTo: now, Limit: perShard})
	if err != nil || len(entries) == 0 {
		return err
	}
	keys := make([]port.Key, len(entries))
	for i, entry := range entries {
		keys[i] = entry.Key
	}
	return inPortions(keys, func(keys []port.Key) error { return webhook.Resend(ctx, s.Store, s.settings, keys, false) })
}
