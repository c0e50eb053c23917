// Package balance places holds: funds and limit allowance, in one transaction with the transfer.
package balance

import (
	"context"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
)

// New makes the handler.
func New(s *store.Store) port.QueueHandler {
	return step.Handler(s, saga.Balance, func(ctx context.Context, batch *step.Batch) error {
		controls, err := s.Controls(ctx, batch.Settings.ID)
		if err != nil {
			return err
		}
		answer := saga.Input{Kind: saga.Hold}
		if controls.Paused {
			answer = step.Parking(saga.CausePaused)
		}
		_, err = batch.Apply(ctx, s, batch.Commands, func(int) saga.Input { return answer })
		return err
	})
}
