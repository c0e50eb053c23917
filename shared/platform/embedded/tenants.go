package embedded

import (
	"context"
	"slices"
	"sync/atomic"

	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// directory is port.Tenants in memory. It is replaced whole.
type directory struct{ current atomic.Pointer[tenantSet] }

type tenantSet struct {
	list []*tenant.Settings
	byID map[string]*tenant.Settings
}

func (d *directory) set(list []*tenant.Settings) {
	next := &tenantSet{list, make(map[string]*tenant.Settings, len(list))}
	for _, settings := range list {
		next.byID[settings.ID] = settings
	}
	d.current.Store(next)
}

func (d *directory) Get(_ context.Context, id string) (*tenant.Settings, error) {
	if settings := d.current.Load().byID[id]; settings != nil {
		return settings, nil
	}
	return nil, port.ErrNotFound
}

func (d *directory) List(context.Context) ([]*tenant.Settings, error) {
	return d.current.Load().list, nil
}

var queueFunctions = topology.With(topology.OnQueue)

// capOf gives the queues that the CDK app would make, and their caps.
func (d *directory) capOf(queue port.Queue) (int, bool) {
	if !slices.ContainsFunc(queueFunctions, func(f topology.Function) bool { return f.Name == queue.Function }) {
		return 0, false
	}
	if settings := d.current.Load().byID[queue.Owner]; settings != nil {
		return settings.Cap(queue.Function), true
	}
	for _, tier := range tenant.Tiers {
		if tier.QueueOwner() == queue.Owner {
			return tier.Invocations, true
		}
	}
	return 0, false
}
