package saga

import (
	"encoding/binary"
	"iter"
)

// Happening is a kind of timeline event. The numbers are stored.
type Happening uint8

// The happenings. An event's Detail holds a reason code, a date or a person, as each needs.
const (
	WasAccepted Happening = iota + 1
	WasScheduled
	WasStarted
	CheckPassed
	CheckRefused
	CheckFlagged
	CheckDeferred
	WasHeld
	HoldWasRefused
	WentToReview
	WasApproved
	WasRescreened
	WasSubmitted
	GatewayPending
	AttemptFailed
	WasRetried
	WasParked
	WasStalled
	WasReplayed
	WasResolved
	WasContradicted
	WasDecided
	WasSettled
	WasRejected
	WasCancelled
	WasBlocked
	WasReturned
	WasThawed
	WasRestored
)

var happeningNames = [...]string{
	"unknown", "accepted", "scheduled", "started", "passed", "refused", "flagged", "deferred", "held", "hold_refused",
	"review", "approved", "rescreened", "submitted", "gateway_pending", "attempt_failed", "retried", "parked", "stalled",
	"replayed", "resolved", "contradicted", "decided", "settled", "rejected", "cancelled", "blocked", "returned",
	"funds_released", "restored",
}

func (h Happening) String() string {
	if int(h) >= len(happeningNames) {
		h = 0
	}
	return happeningNames[h]
}

// NoStep marks an event that belongs to no step.
const NoStep Step = 255

// Event is one line of a timeline.
type Event struct {
	What   Happening
	Step   Step
	At     Time
	Detail string
}

// History is the packed timeline: for each event its kind, step, microseconds since acceptance, and detail.
// It stays packed because most handlers only add to it.
type History []byte

// maxRoutineHistory stops a long outage from growing the item: past it, retries go unrecorded.
const maxRoutineHistory = 600

func (t *Transfer) record(what Happening, step Step, now Time, detail string) {
	routine := what == AttemptFailed || what == WasRetried || what == WasParked || what == WasSubmitted && t.Claims > 1
	if routine && len(t.History) > maxRoutineHistory {
		return
	}
	h := append(t.History, byte(what), byte(step))
	h = binary.AppendUvarint(h, uint64(max(0, now-t.CreatedAt)))
	h = binary.AppendUvarint(h, uint64(len(detail)))
	h = append(h, detail...)
	t.History = h
}

// Events unpacks the timeline, oldest first. An event's position never changes.
func (t *Transfer) Events() iter.Seq2[int, Event] {
	return func(yield func(int, Event) bool) {
		h := t.History
		for i := 0; len(h) > 2; i++ {
			offset, n := binary.Uvarint(h[2:])
			if n <= 0 {
				return
			}
			size, m := binary.Uvarint(h[2+n:])
			rest := h[2+n+max(m, 0):]
			if m <= 0 || size > uint64(len(rest)) {
				return
			}
			if !yield(i, Event{Happening(h[0]), Step(h[1]), t.CreatedAt + Time(offset), string(rest[:size])}) {
				return
			}
			h = rest[size:]
		}
	}
}
