package sweeper

import (
	"context"
	"sync"
	"time"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const (
	// passesPerCount spaces the counts of a busy tenant: ten seconds on AWS.
	passesPerCount = 5
	// restPerTransfer spaces the counts of a large backlog further, so that counting takes a small share of the time.
	restPerTransfer = 50 * time.Microsecond
	// countPastLimit shows how far over max_backlog a tenant is, without a count that has no end.
	countPastLimit = 10_000
)

// census counts each tenant's backlog now and then, for backpressure, the status pages and the alarms.
type census struct{ due sync.Map } // tenant to saga.Time

func (c *census) take(ctx context.Context, s *store.Store, settings *tenant.Settings, interval time.Duration) error {
	now := s.Now()
	if due, ok := c.due.Load(settings.ID); ok && now < due.(saga.Time) {
		return nil
	}
	backlog, earliest, err := s.CountBacklog(ctx, settings.ID, settings.MaxBacklog+countPastLimit)
	if err != nil {
		return err
	}
	c.due.Store(settings.ID, now.Add(passesPerCount*interval+time.Duration(backlog.Total())*restPerTransfer))
	if backlog.Oldest, err = oldestStart(ctx, s, settings.ID, earliest); err != nil {
		return err
	}
	var age time.Duration
	if backlog.Oldest != 0 {
		age = max(0, now.Sub(backlog.Oldest))
	}
	s.Metrics.Gauge(port.Backlog, settings.ID, float64(backlog.Total()))
	s.Metrics.Gauge(port.OldestUnfinished, settings.ID, age.Seconds())

	key := store.BacklogKey(settings.ID)
	if stored, _, err := store.Peek[store.Backlog](ctx, s.Table, port.Consistent, key); err == nil && *stored == backlog {
		return nil
	}
	return s.Table.Commit(ctx, port.Tx{port.Overwrite(key, codec.EncodeItem(&backlog))})[0]
}

func oldestStart(ctx context.Context, s *store.Store, tenantID string, ids []string) (oldest saga.Time, err error) {
	if len(ids) == 0 {
		return 0, nil
	}
	loaded, err := s.Transfers(ctx, port.Consistent, tenantID, ids...)
	for _, l := range loaded {
		if l.Err == nil && !store.AtRest(l.Transfer) && (oldest == 0 || l.StartedAt() < oldest) {
			oldest = l.StartedAt()
		}
	}
	return oldest, err
}
