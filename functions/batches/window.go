package batches

import (
	"context"
	"slices"
	"time"

	"sluice/shared/batch"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// window bounds a tenant's file payments in flight, which is all that a single transfer can find ahead of it.
// It widens by one for each payment that lands within the target, and narrows by one for each that does not.
type window struct {
	Size    int
	Flights []flight // oldest first
	looks   int
}

type flight struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // sets the encoding
	ID       string
	Since    saga.Time
}

func (w *window) room() int { return max(0, w.Size-len(w.Flights)) }

func (w *window) add(transfers []*saga.Transfer, now saga.Time) {
	for _, t := range transfers {
		if !landed(t) {
			w.Flights = append(w.Flights, flight{ID: t.ID, Since: now})
		}
	}
}

// landed reports that a transfer needs no place in a queue for now. One that the gateway has taken, or that
// waits for a check's callback, may do so for hours.
func landed(t *saga.Transfer) bool {
	return store.AtRest(t) || t.Known || t.Resting && slices.Contains(t.Verdicts[:], saga.Deferred)
}

const (
	// Payments mostly land in order, so a look ends at the first group of which none has. Most looks end at once,
	// and each read is billed, so the groups start small and double.
	firstGroup, largestGroup = 4, 32
	// wholeLookEvery finds those that have overtaken a slow group.
	wholeLookEvery = 16
)

// look drops the flights that have landed, if the window is full.
func (w *window) look(ctx context.Context, s *store.Store, settings *tenant.Settings, target time.Duration) error {
	least, most := batch.InFlight(settings)
	w.Size = min(max(w.Size, least), most)
	if w.room() > 0 {
		return nil
	}
	w.looks++
	var flying []flight
	rest, size, atOnce := w.Flights, w.Size, firstGroup
	for moving := true; len(rest) > 0 && (moving || w.looks%wholeLookEvery == 0); {
		group := rest[:min(atOnce, len(rest))]
		down, err := landings(ctx, s, settings.ID, group)
		if err != nil {
			return err
		}
		for i, f := range group {
			switch {
			case !down[i]:
				flying = append(flying, f)
			case s.Now().Sub(f.Since) <= target:
				size++
			default:
				size--
			}
		}
		rest, moving, atOnce = rest[len(group):], slices.Contains(down, true), min(2*atOnce, largestGroup)
	}
	w.Flights, w.Size = append(flying, rest...), min(max(size, least), most)
	return nil
}

func landings(ctx context.Context, s *store.Store, tenant string, flights []flight) ([]bool, error) {
	keys := make([]port.Key, len(flights))
	for i, f := range flights {
		keys[i] = store.KeyOf(store.KindTransfer, tenant, f.ID)
	}
	items, err := s.Table.Get(ctx, port.Consistent, keys...)
	down := make([]bool, len(items))
	for i, item := range items {
		if down[i] = !store.Active.On(item) && !store.Parked.On(item); !down[i] {
			t, err := store.Decode[saga.Transfer](item)
			down[i] = err != nil || landed(t) // the sweeper reports a corrupt one
		}
	}
	return down, err
}
