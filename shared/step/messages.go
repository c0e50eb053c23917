package step

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Frame is one of the things that a message carries. It can be dead-lettered alone.
type Frame struct {
	event.Frame
	poison error
}

// Poison marks a frame that no retry will make work.
func (f *Frame) Poison(cause error) { f.poison = cause }

// FrameWork handles one tenant's frames, in order. An error has all of their messages delivered again.
type FrameWork func(ctx context.Context, settings *tenant.Settings, frames []*Frame, redelivered bool) error

type tenantShare struct {
	tenant      string
	messages    []int
	frames      []*Frame
	redelivered bool
	expected    time.Duration
}

// Messages makes a queue handler that unpacks messages, and dead-letters at once what can never be handled.
func Messages(s *store.Store, work FrameWork) port.QueueHandler {
	var took sync.Map // pooled tenant to how long its last share took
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
		if len(shares) > 1 { // the quick go first, so that one tenant's slow gateway does not hold up its neighbours
			for _, share := range shares {
				last, _ := took.Load(share.tenant)
				share.expected, _ = last.(time.Duration)
			}
			slices.SortStableFunc(shares, func(a, b *tenantShare) int { return cmp.Compare(a.expected, b.expected) })
		}
		for _, share := range shares {
			began := s.Clock.Now()
			err := share.run(ctx, s, queue, work)
			if share.tenant != queue.Owner {
				took.Store(share.tenant, s.Clock.Now().Sub(began))
			}
			if err != nil {
				s.Logger.ErrorContext(ctx, "batch failed", "queue", queue.Function, "tenant", share.tenant, "error", err)
				s.Metrics.Count(port.Errors, share.tenant, 1)
				failed = append(failed, share.messages...)
			}
		}
		return failed
	}
}

func (t *tenantShare) add(index int, delivery port.Delivery, frames []event.Frame) {
	t.messages, t.redelivered = append(t.messages, index), t.redelivered || delivery.Receives > 1
	wrapped := make([]Frame, len(frames))
	for i := range frames {
		wrapped[i].Frame, t.frames = frames[i], append(t.frames, &wrapped[i])
	}
}

func (t *tenantShare) run(ctx context.Context, s *store.Store, queue port.Queue, work FrameWork) error {
	settings, err := s.Tenants.Get(ctx, t.tenant)
	if err == nil {
		err = s.CheckMode(ctx, settings) // or a sandbox's transfers could reach a real gateway
	}
	if err != nil {
		return fmt.Errorf("reading settings: %w", err)
	}
	guarded := func(frames []*Frame, redelivered bool) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
			}
		}()
		return work(ctx, settings, frames, redelivered)
	}
	if err = guarded(t.frames, t.redelivered); errors.Is(err, errPanic) { // find out whose fault it was
		for _, frame := range t.frames {
			if err = guarded([]*Frame{frame}, true); errors.Is(err, errPanic) {
				frame.poison, err = err, nil
			} else if err != nil {
				break
			}
		}
	}
	for _, frame := range t.frames {
		if err == nil && frame.poison != nil {
			err = DeadLetter(ctx, s, queue, t.tenant, event.Encode(t.tenant, frame.Frame), frame.poison)
		}
	}
	return err
}

var errPanic = errors.New("panic")

// DeadLetter moves a message that can never be handled to its queue's dead-letter queue.
func DeadLetter(ctx context.Context, s *store.Store, queue port.Queue, tenantID string, body []byte, cause error) error {
	s.Logger.ErrorContext(ctx, "command dead-lettered", "function", queue.Function, "tenant", tenantID, "cause", cause)
	s.Metrics.Count(port.DeadLettered, tenantID, 1)
	// The time is part of the id, or a letter redriven and refused again would be dropped as a repeat.
	id := fmt.Sprintf("%x.%d", sha256.Sum256(body), s.Now())
	return s.Queues.SendDead(ctx, port.Message{Queue: queue, Group: id, DedupID: id, Body: body})
}
