// Package notifier reads outcomes from the log, and puts them on each tenant's own webhook queue.
// It calls no endpoint itself, so a slow one delays only its tenant.
package notifier

import (
	"context"
	"errors"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
	"sluice/shared/webhook"
)

type subscriber struct {
	tenant     string
	endpoints  webhook.Endpoints
	deliveries []webhook.Delivery
}

// New makes the handler.
func New(s *store.Store) port.StreamHandler {
	return func(ctx context.Context, records [][]byte) (int, error) {
		var subscribers []*subscriber
		byTenant := map[string]*subscriber{}
		done, readErr := s.EachFrame(ctx, topology.Notifier, records, func(tenant string, frame event.Frame) error {
			if !frame.Kind.Is(event.KindTransfer) || !frame.Kind.Has(event.FlagAtRest) {
				return nil
			}
			if byTenant[tenant] == nil {
				// Not cached: an endpoint hears of every transfer sent after it was added.
				endpoints, err := webhook.Load(ctx, s, port.Consistent, tenant)
				if err != nil {
					return err
				}
				byTenant[tenant] = &subscriber{tenant: tenant, endpoints: endpoints}
				subscribers = append(subscribers, byTenant[tenant])
			}
			return byTenant[tenant].add(frame)
		})
		for _, sub := range subscribers {
			if err := sub.enqueue(ctx, s); err != nil {
				return 0, err
			}
		}
		return done, readErr
	}
}

func (sub *subscriber) add(frame event.Frame) error {
	if len(sub.endpoints) == 0 {
		return nil
	}
	var fact event.Fact
	if err := frame.Decode(&fact); err != nil {
		return err
	}
	t, err := store.Decode[saga.Transfer](fact.Item())
	if err != nil || t.Tenant != sub.tenant {
		return event.ErrUndecodable
	}
	sub.deliveries = append(sub.deliveries, sub.endpoints.Deliveries(t, fact.Value)...)
	return nil
}

func (sub *subscriber) enqueue(ctx context.Context, s *store.Store) error {
	if len(sub.deliveries) == 0 {
		return nil
	}
	settings, err := s.Tenants.Get(ctx, sub.tenant)
	if errors.Is(err, port.ErrNotFound) { // removed
		return nil
	} else if err != nil {
		return err
	}
	return webhook.Enqueue(ctx, s, settings, sub.deliveries)
}
