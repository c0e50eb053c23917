package batch

import (
	"sluice/shared/saga"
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
			least, outside = min(least, 2*settings.Cap(step.String())), true
		}
	}
	if !outside {
		least = min(least, leastInFlight)
	}
	return least, most
}
