// Package step runs a function's work on batches from its queues, so that one bad command never takes its
// companions to the dead-letter queue.
package step

import (
	"context"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Command is a decoded command, and the frame that it came in.
type Command struct {
	event.Command
	*Frame
	// Known is the transfer as the step last read or wrote it, if it has, which saves Apply a read.
	Known port.Item
}

// Batch is one tenant's commands in an invocation, in order.
type Batch struct {
	Step        saga.Step
	Settings    *tenant.Settings
	Commands    []*Command
	Redelivered bool
}

// Answer addresses an input as the step's answer to a command.
func (b *Batch) Answer(c *Command, in saga.Input) store.Change {
	in.Transfer, in.Step, in.Round = c.Transfer, b.Step, c.Round
	return store.Change{Tenant: b.Settings.ID, Input: in}
}

// Work does a step. It reports a transfer's troubles to the saga; an error is for the platform's, and has
// the whole batch delivered again.
type Work func(ctx context.Context, batch *Batch) error

// Handler makes a step's queue handler.
func Handler(s *store.Store, step saga.Step, work Work) port.QueueHandler {
	return Messages(s, func(ctx context.Context, settings *tenant.Settings, frames []*Frame, redelivered bool) error {
		batch := Batch{step, settings, make([]*Command, 0, len(frames)), redelivered}
		commands := make([]Command, len(frames))
		for i, frame := range frames {
			c := &commands[i]
			c.Frame = frame
			if frame.Kind != event.KindCommand || frame.Decode(&c.Command) != nil || c.Transfer == "" || len(c.Transfer) > port.MaxIDBytes {
				frame.Poison(event.ErrUndecodable)
				continue
			}
			batch.Commands = append(batch.Commands, c)
		}
		if len(batch.Commands) == 0 {
			return nil
		}
		return work(ctx, &batch)
	})
}

// Apply stores the step's answers to commands, one each, and poisons those that name no usable transfer.
func (b *Batch) Apply(ctx context.Context, s *store.Store, commands []*Command, answer func(i int) saga.Input) ([]store.Result, error) {
	changes, known := make([]store.Change, len(commands)), make([]port.Item, len(commands))
	for i, c := range commands {
		changes[i], known[i] = b.Answer(c, answer(i)), c.Known
	}
	results := s.Apply(ctx, store.Mode{Repeat: b.Redelivered, Known: known}, changes...)
	for i := range results {
		commands[i].Known = results[i].Item
		if results[i].Poisoned() {
			commands[i].Poison(results[i].Err)
		}
	}
	return results, store.FirstTransient(results)
}

// Failure is the answer of a step that could not run for one transfer. The cause is logged, not stored.
func Failure(ctx context.Context, s *store.Store, t *saga.Transfer, detail string, cause error) saga.Input {
	s.Logger.WarnContext(ctx, detail, "tenant", t.Tenant, "transfer", t.ID, "error", cause)
	return saga.Input{Kind: saga.Failed, Reason: saga.Reason{Code: saga.CauseUnavailable, Detail: detail}}
}

// Parking is the answer of a step that is paused, or whose breaker is open.
func Parking(cause string) saga.Input {
	return saga.Input{Kind: saga.Park, Reason: saga.Reason{Code: cause}}
}
