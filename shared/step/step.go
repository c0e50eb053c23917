// Package step runs a step's work on batches of commands, so that one bad command never takes its companions
// to the dead-letter queue.
package step

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Command is a decoded command, and what is needed to dead-letter it alone.
type Command struct {
	event.Command
	frame  event.Frame
	poison error
}

// Poison marks a command that no retry will make work.
func (c *Command) Poison(cause error) { c.poison = cause }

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

type tenantShare struct {
	tenant      string
	messages    []int
	commands    []*Command
	redelivered bool
}

// Handler makes a step's queue handler.
func Handler(s *store.Store, step saga.Step, work Work) port.QueueHandler {
	return func(ctx context.Context, queue port.Queue, deliveries []port.Delivery) (failed []int) {
		var shares []*tenantShare // more than one only in a pool's queue
		for i, delivery := range deliveries {
			tenantID, frames, err := event.Decode(delivery.Body)
			if err != nil {
				if DeadLetter(ctx, s, queue, queue.Owner, delivery.Body, err) != nil {
					failed = append(failed, i)
				}
				continue
			}
			n := slices.IndexFunc(shares, func(share *tenantShare) bool { return share.tenant == tenantID })
			if n < 0 {
				n, shares = len(shares), append(shares, &tenantShare{tenant: tenantID})
			}
			shares[n].add(i, delivery, frames)
		}
		for _, share := range shares {
			if err := share.run(ctx, s, queue, step, work); err != nil {
				s.Logger.ErrorContext(ctx, "step failed", "step", step.String(), "tenant", share.tenant, "error", err)
				s.Metrics.Count(port.Errors, share.tenant, 1)
				failed = append(failed, share.messages...)
			}
		}
		return failed
	}
}

func (t *tenantShare) add(index int, delivery port.Delivery, frames []event.Frame) {
	t.messages, t.redelivered = append(t.messages, index), t.redelivered || delivery.Receives > 1
	commands := make([]Command, len(frames))
	for i, frame := range frames {
		c := &commands[i]
		c.frame, c.poison = frame, frame.Decode(&c.Command)
		if c.poison == nil && (frame.Kind != event.KindCommand || c.Transfer == "" || len(c.Transfer) > port.MaxIDBytes) {
			c.poison = event.ErrUndecodable
		}
		t.commands = append(t.commands, c)
	}
}

func (t *tenantShare) run(ctx context.Context, s *store.Store, queue port.Queue, step saga.Step, work Work) error {
	settings, err := s.Tenants.Get(ctx, t.tenant)
	if err != nil {
		return fmt.Errorf("reading settings: %w", err)
	}
	sound := slices.DeleteFunc(slices.Clone(t.commands), func(c *Command) bool { return c.poison != nil })
	if len(sound) > 0 {
		err = guarded(ctx, work, &Batch{step, settings, sound, t.redelivered})
	}
	if errors.Is(err, errPanic) { // find out whose fault it was
		for _, c := range sound {
			if err = guarded(ctx, work, &Batch{step, settings, []*Command{c}, true}); errors.Is(err, errPanic) {
				c.poison, err = err, nil
			} else if err != nil {
				break
			}
		}
	}
	for _, c := range t.commands {
		if err == nil && c.poison != nil {
			err = DeadLetter(ctx, s, queue, t.tenant, event.Encode(t.tenant, c.frame), c.poison)
		}
	}
	return err
}

var errPanic = errors.New("panic")

func guarded(ctx context.Context, work Work, batch *Batch) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	return work(ctx, batch)
}

// DeadLetter moves a message that can never be handled to its queue's dead-letter queue.
func DeadLetter(ctx context.Context, s *store.Store, queue port.Queue, tenantID string, body []byte, cause error) error {
	s.Logger.ErrorContext(ctx, "command dead-lettered", "function", queue.Function, "tenant", tenantID, "cause", cause)
	s.Metrics.Count(port.DeadLettered, tenantID, 1)
	// The time is part of the id, or a letter redriven and refused again would be dropped as a repeat.
	id := fmt.Sprintf("%x.%d", sha256.Sum256(body), s.Now())
	return s.Queues.SendDead(ctx, port.Message{Queue: queue, Group: id, DedupID: id, Body: body})
}

// Apply stores the step's answers to commands, one each, and poisons those that name no usable transfer.
func (b *Batch) Apply(ctx context.Context, s *store.Store, commands []*Command, answer func(i int) saga.Input, known ...port.Item) ([]store.Result, error) {
	changes := make([]store.Change, len(commands))
	for i, c := range commands {
		changes[i] = b.Answer(c, answer(i))
	}
	results := s.Apply(ctx, store.Mode{Repeat: b.Redelivered, Known: known}, changes...)
	for i := range results {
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
