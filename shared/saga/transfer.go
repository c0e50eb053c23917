// Package saga is the life of a transfer as a pure function: (transfer, input, now) → (transfer, effects).
// It does no I/O and reads no clock.
//
// A caller's duties, in order:
//
//  1. Apply inputs to the stored transfer.
//  2. Commit it on the version that was read, in one transaction with the account if Funds changed.
//  3. If Effects.Fact is set, put the new state in the log.
//  4. Only then send Commands, answer a request or call the gateway.
//
// A crash after any of these leaves the deadline, on which the sweeper repeats 3 and 4. In particular the
// intent to pay (Claim) is stored and logged before the gateway is called, so whoever finds a transfer
// InDoubt asks the gateway rather than sending again.
package saga

import (
	"errors"
	"time"
)

// Time is Unix microseconds.
type Time int64

// At converts from the standard library's time.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// Add moves a time.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// Sub is the time from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Microsecond }

// UTC converts to the standard library's time.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Status is what a tenant sees.
type Status string

// The statuses. The last five are final, though a settled transfer may later be returned.
const (
	Scheduled Status = "scheduled"
	Pending   Status = "pending"
	InReview  Status = "review"
	Submitted Status = "submitted"
	Stalled   Status = "stalled"
	Settled   Status = "settled"
	Rejected  Status = "rejected"
	Cancelled Status = "cancelled"
	Blocked   Status = "blocked"
	Returned  Status = "returned"
)

// Stage is what the transfer is waiting for. The numbers are stored.
type Stage uint8

// The stages.
const (
	StageScheduled Stage = iota + 1
	StageChecking
	StageHolding
	StageReview
	StagePaying
	StageBooking // an outside ledger has yet to confirm the ending
	StageDone
)

// Step is a function that takes commands. The numbers are stored, and refusals are reported in their order.
type Step uint8

// The steps. The first NumChecks run in parallel.
const (
	Entitlements Step = iota
	Limits
	Sanctions
	Fraud
	Balance
	Gateway

	NumChecks = 4
)

var stepNames = [...]string{"entitlements", "limits", "sanctions", "fraud", "balance", "gateway"}

// String is also the name of the step's function, and so of its queue.
func (s Step) String() string { return stepNames[s] }

// Verdict is a check's answer. The numbers are stored.
type Verdict uint8

// The verdicts.
const (
	Unanswered Verdict = iota
	Pass
	Refuse
	Review
	Deferred // an outside check will call back
)

// Funds says where the transfer's money is. The numbers are stored.
type Funds uint8

// The places.
const (
	Untouched Funds = iota
	Held
	Captured
	Released
	Frozen
	Thawed   // frozen, then given back by two people
	Refunded // captured, then returned by the payee's bank
)

// Reason is an ISO 20022 code, or the gateway's own, with a sentence that holds no personal data.
type Reason struct {
	Code   string `msgpack:"c,omitempty"`
	Detail string `msgpack:"d,omitempty"`
}

// IsZero lets msgpack leave an empty reason out.
func (r Reason) IsZero() bool { return r == Reason{} }

// Entry is a line of the account's statement that this transfer made.
type Entry struct {
	Funds   Funds
	At      Time
	Amount  int64 // signed
	Balance int64 // available plus held, afterwards
}

// Transfer is the stored state. Tags are short because DynamoDB bills by the kilobyte.
type Transfer struct {
	// The request, fixed at acceptance.
	ID            string `msgpack:"i"`
	Tenant        string `msgpack:"t"`
	Account       string `msgpack:"a"`
	Amount        int64  `msgpack:"m"`
	Currency      string `msgpack:"c"`
	Channel       string `msgpack:"h"`
	Rail          string `msgpack:"r"`
	Sealed        []byte `msgpack:"s"`            // payee, initiator, reference and metadata
	PayeeTag      uint64 `msgpack:"p"`            // keyed hash of the payee's account
	Fingerprint   uint64 `msgpack:"f"`            // keyed hash of payee, amount and reference
	ReferenceTag  uint64 `msgpack:"rt,omitempty"` // keyed hash of the reference
	Submitter     string `msgpack:"u,omitempty"`
	Batch         string `msgpack:"b,omitempty"`
	Position      int    `msgpack:"bp,omitempty"` // in the batch's file, from 0
	Trace         string `msgpack:"tr,omitempty"` // W3C traceparent
	CreatedAt     Time   `msgpack:"n"`
	ExecuteOn     string `msgpack:"xo,omitempty"`
	ExecuteAt     Time   `msgpack:"xa,omitempty"` // zero: at once
	OutsideLedger bool   `msgpack:"ol,omitempty"`
	Lane          int    `msgpack:"ln,omitempty"` // of the log, when it was accepted

	// Progress.
	Stage    Stage  `msgpack:"g"`
	Round    int    `msgpack:"o,omitempty"` // numbers the commands now outstanding
	Since    int    `msgpack:"e,omitempty"` // the round that began this stage
	Due      Time   `msgpack:"d,omitempty"`
	Attempts int    `msgpack:"at,omitempty"`
	Waits    int    `msgpack:"w,omitempty"`  // delays that were nobody's failure
	Resting  bool   `msgpack:"re,omitempty"` // no command is outstanding; the deadline sends the next
	Parked   bool   `msgpack:"pk,omitempty"` // behind a pause or an open breaker
	Stall    Reason `msgpack:"st,omitzero"`  // why a person must act

	// Checks and review.
	Verdicts    [NumChecks]Verdict `msgpack:"v"`
	NewPayee    bool               `msgpack:"np,omitempty"`
	ListVersion string             `msgpack:"lv,omitempty"` // of the sanctions lists it was screened against
	ScreenedAt  Time               `msgpack:"sa,omitempty"`
	Halves      []Half             `msgpack:"hv,omitempty"` // of outside checks that answer by callback
	Approvers   []string           `msgpack:"ap,omitempty"`
	Notes       [][]byte           `msgpack:"no,omitempty"` // sealed evidence and remarks

	// Money.
	Funds          Funds   `msgpack:"k,omitempty"`
	Day            int32   `msgpack:"y,omitempty"` // YYYYMMDD, whose allowance the hold took
	ReturnedAmount int64   `msgpack:"ra,omitempty"`
	Entries        []Entry `msgpack:"en,omitempty"`

	// The gateway.
	Claims       int    `msgpack:"cl,omitempty"` // above zero: past the point of no return
	ClaimUntil   Time   `msgpack:"cu,omitempty"` // the last claimer makes no call after this
	DoubtSince   Time   `msgpack:"ds,omitempty"` // non-zero: the gateway may have the payment
	Known        bool   `msgpack:"kn,omitempty"` // the gateway has said that it has it
	Reference    string `msgpack:"gr,omitempty"` // the gateway's
	Resolution   Status `msgpack:"rs,omitempty"` // a person's ruling, used if the gateway cannot say
	Contradicted bool   `msgpack:"co,omitempty"` // the gateway once reported against the books

	// The end.
	Ending      Status `msgpack:"ed,omitempty"` // decided, while the money catches up
	EndingFunds Funds  `msgpack:"ef,omitempty"`
	Outcome     Status `msgpack:"z,omitempty"`
	Reason      Reason `msgpack:"j,omitzero"`

	History History `msgpack:"l"`
}

// Status derives what the tenant sees.
func (t *Transfer) Status() Status {
	switch {
	case t.Outcome != "":
		return t.Outcome
	case t.IsStalled():
		return Stalled
	case t.Stage == StageScheduled:
		return Scheduled
	case t.Stage == StageReview:
		return InReview
	case t.Claims > 0:
		return Submitted
	}
	return Pending
}

// IsStalled reports that a person must act. A final transfer can be stalled too, by a contradiction.
func (t *Transfer) IsStalled() bool { return t.Stall.Code != "" }

// InDoubt reports that the gateway may have the payment, so it must be asked and not sent it again.
func (t *Transfer) InDoubt() bool { return t.DoubtSince != 0 }

// StartedAt is when the checks were first due.
func (t *Transfer) StartedAt() Time { return max(t.CreatedAt, t.ExecuteAt) }

// Validate catches a state that no run of inputs produces. It is checked before a write and after a read.
func (t *Transfer) Validate() error {
	fundsOf := func(allowed ...Funds) bool {
		for _, f := range allowed {
			if t.Funds == f {
				return true
			}
		}
		return false
	}
	var agrees bool
	switch t.Outcome {
	case "":
		agrees = fundsOf(Untouched, Held) && t.Stage != StageDone && (t.Funds == Held || t.Stage <= StageHolding)
	case Settled:
		agrees = fundsOf(Captured)
	case Returned:
		agrees = fundsOf(Refunded)
	case Blocked:
		agrees = fundsOf(Frozen, Thawed)
	case Rejected, Cancelled:
		agrees = fundsOf(Untouched, Released)
	}
	switch {
	case t.ID == "" || t.Amount <= 0 || t.Stage < StageScheduled || t.Stage > StageDone:
		return errors.New("the transfer is incomplete")
	case !agrees:
		return errors.New("the transfer's status and money disagree")
	}
	return nil
}
