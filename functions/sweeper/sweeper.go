// Package sweeper keeps every unfinished transfer moving. It acts on deadlines that have passed, starts
// scheduled transfers, lets parked ones go on, and logs the facts that a crash left owing.
package sweeper

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const (
	// LocalInterval is how often the embedded platform sweeps.
	LocalInterval = 500 * time.Millisecond
	// lambdaInterval is how often a Lambda, which is started once a minute, comes back to tenants with work in hand.
	lambdaInterval = 2 * time.Second
	// lastPass is kept back from a Lambda's deadline.
	lastPass = 5 * time.Second

	tenantsPerWorker = 8
	maxWorkers       = 32
)

// New makes the job.
func New(s *store.Store) port.Job {
	counts := new(census)
	return func(ctx context.Context) error {
		tenants, err := s.Tenants.List(ctx)
		if err != nil {
			return err
		}
		settlePlatform(ctx, s)
		if s.OneProcess {
			pass(ctx, s, counts, tenants, LocalInterval)
			return nil
		}
		for {
			tenants = pass(ctx, s, counts, tenants, lambdaInterval)
			_, bounded := ctx.Deadline()
			if len(tenants) == 0 || !bounded || s.TimeLeft(ctx) < lastPass+lambdaInterval {
				return nil
			}
			if err := s.Clock.Sleep(ctx, lambdaInterval); err != nil {
				return err
			}
		}
	}
}

// settlePlatform logs what a crash left owing among the records of no tenant: lists, enrolments, operators' keys.
func settlePlatform(ctx context.Context, s *store.Store) {
	platform := sweep{Store: s, settings: &tenant.Settings{ID: store.PlatformTenant}}
	if err := platform.expireDue(ctx, s.Now(), store.Active); err != nil && ctx.Err() == nil {
		s.Logger.ErrorContext(ctx, "sweep of the platform's records failed", "error", err)
		s.Metrics.Count(port.Errors, "", 1)
	}
}

// pass sweeps the tenants, and returns those that may need it again within the minute.
// One tenant's trouble is reported and stops no other.
func pass(ctx context.Context, s *store.Store, counts *census, tenants []*tenant.Settings, interval time.Duration) []*tenant.Settings {
	busy := slices.Clone(tenants)
	workers := min(maxWorkers, 1+len(tenants)/tenantsPerWorker)
	work := func(worker int) {
		for i := worker; i < len(tenants); i += workers {
			sweep := sweep{Store: s, settings: tenants[i], interval: interval}
			if err := errors.Join(sweep.run(ctx), counts.take(ctx, s, tenants[i], interval)); err != nil && ctx.Err() == nil {
				s.Logger.ErrorContext(ctx, "sweep failed", "tenant", tenants[i].ID, "error", err)
				s.Metrics.Count(port.Errors, tenants[i].ID, 1)
			} else if !sweep.busy {
				busy[i] = nil
			}
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	return slices.DeleteFunc(busy, func(t *tenant.Settings) bool { return t == nil })
}
