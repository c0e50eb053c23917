package sweeper

import (
	"cmp"
	"context"
	"slices"

	"sluice/shared/saga"
	"sluice/shared/store"
)

// unpark starts slowly: one transfer, then sixteen times as many for each pass in which none was parked again.
// So an outage costs a probe a pass however many wait, and its end is followed within a few passes.
func (s *sweep) unpark(ctx context.Context, now saga.Time) error {
	newest, err := s.shards(ctx, store.ShelfRange{Shelf: store.Parked, Descending: true, Limit: 1})
	if err != nil || len(newest) == 0 {
		return err
	}
	controls, err := s.Controls(ctx, s.settings.ID)
	if err != nil || controls.Paused || controls.GatewayPaused {
		return err
	}
	last := slices.MaxFunc(newest, func(a, b store.Shelved) int { return cmp.Compare(a.At, b.At) })
	quietPasses := min(3, max(0, now.Sub(last.At)/s.interval))
	count := 1 << (4 * quietPasses)
	entries, err := s.shards(ctx, store.ShelfRange{Shelf: store.Parked, Limit: min(count, perShard)})
	if err != nil {
		return err
	}
	changes := make([]store.Change, min(count, len(entries)))
	for i := range changes {
		_, _, id := store.ParseKey(entries[i].Key)
		changes[i] = store.Change{Tenant: s.settings.ID, Input: saga.Input{Transfer: id, Kind: saga.Unpark}}
	}
	return inPortions(changes, func(changes []store.Change) error {
		return store.FirstTransient(s.Apply(ctx, store.Mode{}, changes...))
	})
}
