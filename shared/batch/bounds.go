package batch

import (
	"context"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const (
	// Without an outside system, payments travel in packs of a hundred, and a smaller window would waste them.
	leastInFlight = 128
	mostInFlight  = 2000
)

// InFlight bounds how many of a tenant's file payments may be on their way at once. The least keeps its
// narrowest outside system busy; the most leaves the greater part of its backlog to single transfers.
func InFlight(settings *tenant.Settings) (least, most int) {
	most = max(1, min(mostInFlight, settings.MaxBacklog/4))
	least, outside := most, false
	for step := range saga.Gateway + 1 {
		if settings.Outside(step.String()) != nil {
			least, outside = min(least, 3*settings.Cap(step.String())), true
		}
	}
	if !outside {
		least = min(least, leastInFlight)
	}
	return least, most
}

// startsPerLeast lets a quick gateway be kept busy from one pass of the sweeper to the next.
const startsPerLeast = 16

// Starts is how many scheduled file payments may start now: none while a step has a queue, or half the backlog is used.
func Starts(ctx context.Context, s *store.Store, settings *tenant.Settings) int {
	least, most := InFlight(settings)
	if full, _ := BacklogHalfFull(ctx, s, settings); full {
		return 0
	}
	for step := range saga.Gateway + 1 {
		// A queue that cannot be counted holds nothing up: a payment must not miss its day for that.
		if depth, _ := s.Queues.Depth(ctx, port.Queue{Owner: settings.QueueOwner(), Function: step.String()}); depth.Waiting > least {
			return 0
		}
	}
	return min(most, startsPerLeast*least)
}

// BacklogHalfFull reports that files must wait. Payments in review or stalled are no longer in flight, but
// still use up the backlog that single transfers need.
func BacklogHalfFull(ctx context.Context, s *store.Store, settings *tenant.Settings) (bool, error) {
	backlog, _, err := store.Peek[store.Backlog](ctx, s.Table, port.Consistent, store.BacklogKey(settings.ID))
	return err == nil && backlog.Total() > settings.MaxBacklog/2, err
}
