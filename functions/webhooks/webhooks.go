// Package webhooks delivers a tenant's queued events to its endpoints.
package webhooks

import (
	"context"
	"errors"
	"sync"
	"time"

	"sluice/shared/event"
	"sluice/shared/feed"
	"sluice/shared/outbound"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/shared/webhook"
)

// recordingTime is kept back from the invocation's deadline, to store what failed.
const recordingTime = 5 * time.Second

type courier struct {
	*store.Store
	sender   *webhook.Sender
	breakers sync.Map // endpoint id to *outbound.Breaker
}

// New makes the handler.
func New(s *store.Store) port.QueueHandler {
	c := &courier{Store: s, sender: webhook.NewSender(s)}
	return step.Messages(s, func(ctx context.Context, settings *tenant.Settings, frames []*step.Frame, _ bool) error {
		var deliveries []*webhook.Delivery
		for _, frame := range frames {
			d := &webhook.Delivery{}
			if frame.Kind != event.KindDelivery || frame.Decode(d) != nil || d.Event.Transfer == "" {
				frame.Poison(event.ErrUndecodable)
				continue
			}
			deliveries = append(deliveries, d)
		}
		return c.deliver(ctx, settings, deliveries)
	})
}

func (c *courier) deliver(ctx context.Context, settings *tenant.Settings, deliveries []*webhook.Delivery) error {
	endpoints, err := webhook.Load(ctx, c.Store, port.Consistent, settings.ID)
	if err != nil {
		return err
	}
	targets := map[string]*webhook.Target{}
	for _, d := range deliveries {
		if e := endpoints.Find(d.Endpoint); e != nil && !e.Disabled && targets[e.ID] == nil {
			if targets[e.ID], err = c.sender.Target(ctx, settings, e); err != nil {
				return err
			}
		}
	}
	if !c.OneProcess { // which has the keys already
		c.preloadKeys(ctx, deliveries)
	}
	// In one process the cap is on invocations. A Lambda has a share of it, and keeps each transfer's events in order.
	lanes := 1
	if !c.OneProcess {
		lanes = settings.CallsPerInvocation(topology.Webhooks)
	}
	laneOf := make(map[string]int, len(deliveries)) // dealt in turn, so that no lane is long while another is empty
	for _, d := range deliveries {
		if _, dealt := laneOf[d.Event.Transfer]; !dealt {
			laneOf[d.Event.Transfer] = len(laneOf) % lanes
		}
	}
	changes := make([]webhook.Change, len(deliveries))
	run := func(lane int) {
		for i, d := range deliveries {
			if laneOf[d.Event.Transfer] == lane {
				changes[i] = c.try(ctx, settings.ID, targets[d.Endpoint], d)
			}
		}
	}
	var others sync.WaitGroup
	for lane := 1; lane < min(lanes, len(laneOf)); lane++ {
		others.Go(func() { run(lane) })
	}
	run(0)
	others.Wait()
	return webhook.Record(ctx, c.Store, changes)
}

// preloadKeys saves a read for each delivery. One whose key cannot be read fails by itself, when it is tried.
func (c *courier) preloadKeys(ctx context.Context, deliveries []*webhook.Delivery) {
	var transfers []*saga.Transfer
	for _, d := range deliveries {
		if t, err := snapshotOf(d); err == nil {
			transfers = append(transfers, t)
		}
	}
	_ = c.PreloadKeys(ctx, transfers)
}

func snapshotOf(d *webhook.Delivery) (*saga.Transfer, error) {
	return store.Decode[saga.Transfer](port.Item{Version: int64(len(d.Snapshot)), Value: d.Snapshot})
}

// try makes one delivery, and returns the change that records the result, if it needs one.
func (c *courier) try(ctx context.Context, tenantID string, target *webhook.Target, d *webhook.Delivery) webhook.Change {
	if c.TimeLeft(ctx) < webhook.Timeout+recordingTime {
		return d.Keep(tenantID, c.Now())
	}
	var err error
	if target != nil { // otherwise the endpoint was deleted or disabled
		err = c.post(ctx, tenantID, target, d)
	}
	if errors.Is(err, webhook.ErrGone) {
		err = webhook.SetDisabled(ctx, c.Store, tenantID, d.Endpoint, true)
	}
	switch {
	case err != nil:
		return d.Fail(tenantID, c.Now(), err.Error())
	case d.Stored:
		return d.Forget(tenantID)
	}
	return webhook.Change{}
}

func (c *courier) post(ctx context.Context, tenantID string, target *webhook.Target, d *webhook.Delivery) error {
	found, _ := c.breakers.LoadOrStore(d.Endpoint, &outbound.Breaker{})
	breaker := found.(*outbound.Breaker)
	// A delivery is never given up without a real last try.
	if d.Tries < len(webhook.Retries) && !breaker.Allows(c.Clock.Now()) {
		return errors.New("not tried, since the endpoint keeps failing")
	}
	n, err := c.notification(ctx, tenantID, d)
	if err != nil {
		c.Logger.WarnContext(ctx, "event unreadable", "tenant", tenantID, "event", d.Event.ID(), "error", err)
		return errors.New("the event could not be read")
	}
	err = target.Post(ctx, n, c.Clock.Now())
	breaker.Record(c.Clock.Now(), err == nil)
	return err
}

func (c *courier) notification(ctx context.Context, tenantID string, d *webhook.Delivery) (feed.Notification, error) {
	t, err := snapshotOf(d)
	if errors.Is(err, port.ErrNotFound) {
		t, err = c.ShowOne(ctx, port.Consistent, tenantID, d.Event.Transfer)
	}
	if err != nil {
		return feed.Notification{}, err
	}
	return feed.Show(ctx, c.Store, t, d.Event, false)
}
