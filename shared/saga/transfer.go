package saga

import (
	"errors"
	"slices"
)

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
	fundsOf := func(allowed ...Funds) bool { return slices.Contains(allowed, t.Funds) }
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
