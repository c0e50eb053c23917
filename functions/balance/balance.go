// Package balance places holds: funds and limit allowance, in one transaction with the transfer.
// With an outside ledger only the allowance is taken here, and the funds are held, and later booked, there.
package balance

import (
	"context"
	"errors"

	"sluice/shared/outbound"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/topology"
)

// New makes the handler.
func New(s *store.Store) port.QueueHandler {
	clients := outbound.NewClients(s)
	return step.Handler(s, saga.Balance, func(ctx context.Context, batch *step.Batch) error {
		controls, err := s.Controls(ctx, batch.Settings.ID)
		if err != nil {
			return err
		}
		answer := saga.Input{Kind: saga.Hold}
		if controls.Paused {
			answer = step.Parking(saga.CausePaused)
		}
		results, err := batch.Apply(ctx, s, batch.Commands, func(int) saga.Input { return answer })
		if jobs := outsideJobs(batch, results); len(jobs) > 0 && !controls.Paused {
			core := outside{s, batch, clients.For(batch.Settings, topology.Balance)}
			err = errors.Join(err, core.run(ctx, jobs))
		}
		return err
	})
}
