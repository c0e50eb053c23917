// Package feed is what a tenant is told: the events in its transfers' timelines that it may wait on,
// and the pollable list of them.
package feed

import (
	"context"
	"strconv"
	"strings"
	"time"

	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

var types = map[saga.Happening]string{
	saga.WasScheduled: "transfer.scheduled", saga.WentToReview: "transfer.review", saga.WasStalled: "transfer.stalled",
	saga.WasSettled: "transfer.settled", saga.WasRejected: "transfer.rejected", saga.WasCancelled: "transfer.cancelled",
	saga.WasBlocked: "transfer.blocked", saga.WasReturned: "transfer.returned", saga.WasThawed: "transfer.funds_released",
	saga.WasContradicted: "transfer.exception",
}

// Ref names an event by its place in a timeline, so that a repeated fact gives the same event.
type Ref struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // sets the encoding
	Transfer string
	Position int
}

// ID is the event's id.
func (r Ref) ID() string {
	return "evt" + strings.TrimPrefix(r.Transfer, "tr") + "_" + strconv.Itoa(r.Position)
}

// ParseID undoes ID. Any other text gives port.ErrNotFound.
func ParseID(id string) (Ref, error) {
	parts := strings.Split(id, "_")
	if len(parts) == 3 && parts[0] == "evt" {
		if position, err := strconv.Atoi(parts[2]); err == nil {
			return Ref{Transfer: "tr_" + parts[1], Position: position}, nil
		}
	}
	return Ref{}, port.ErrNotFound
}

// Happened is an event with its type and time.
type Happened struct {
	Ref
	Type string
	At   saga.Time
}

// Latest lists the events of the change that brought a transfer to rest.
func Latest(t *saga.Transfer) (events []Happened) {
	var moment saga.Time
	for position, e := range t.Events() {
		if e.At != moment {
			moment, events = e.At, events[:0]
		}
		if kind := types[e.What]; kind != "" {
			events = append(events, Happened{Ref{Transfer: t.ID, Position: position}, kind, e.At})
		}
	}
	return events
}

// Find looks an event up in its transfer, or returns port.ErrNotFound.
func Find(t *saga.Transfer, ref Ref) (Happened, error) {
	for position, e := range t.Events() {
		if position == ref.Position && types[e.What] != "" {
			return Happened{ref, types[e.What], e.At}, nil
		}
	}
	return Happened{}, port.ErrNotFound
}

// Notification is an event as a tenant receives it.
type Notification struct {
	ID        string           `json:"id"`
	Type      string           `json:"type"`
	Timestamp time.Time        `json:"timestamp"`
	Data      payment.Transfer `json:"data" doc:"The transfer at the time of the event or later."`
}

// Show unseals an event's transfer.
func Show(ctx context.Context, s *store.Store, t *saga.Transfer, ref Ref, reviewer bool) (Notification, error) {
	happened, err := Find(t, ref)
	if err != nil {
		return Notification{}, err
	}
	view, err := s.View(ctx, t, reviewer)
	return Notification{ref.ID(), happened.Type, happened.At.UTC(), view}, err
}
