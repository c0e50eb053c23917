package saga

import (
	"errors"
	"time"
)

// Kind says what an input reports or asks. The numbers are stored.
type Kind uint8

// The inputs, with the fields that each reads.
const (
	// From the steps. Each names the Step and Round of the command that it answers.

	Checked     Kind = iota + 1 // Verdict, Reason, ListVersion and At, when it was read; NewPayee; Until and Flagged if Deferred
	Failed                      // Reason: the step could not run; retry after a backoff
	Park                        // Reason: a pause or an open breaker; costs no attempt
	Requeue                     // the invocation ran out of time before this command; costs no attempt
	Hold                        // Day, or a Reason to refuse; the store fills these in from the account
	HoldPlaced                  // an outside ledger's answer
	HoldRefused                 // Reason: an outside ledger's answer
	Booked                      // an outside ledger has made the ending's posting
	Rescreen                    // the lists changed while the transfer waited
	Claim                       // Until: the intent to call the gateway

	// From the gateway. Those that leave the outcome open name the Claim that they concern.

	Paid          // Reference
	Declined      // Reason
	Accepted      // Reference: pending at the gateway
	NotTaken      // Reason: certainly not received. With no Reason, the claimer never called.
	Unknown       // Reason; At, when the call began
	NeverReceived // At, when the gateway was asked; Memory
	Return        // Amount (zero: all of it), Reason

	// From people, named in By.

	Cancel
	Approve
	Reject
	Block
	Thaw
	Replay
	Resolve // Resolution

	// From the platform.

	Expired          // Backlog: the deadline passed
	Unpark           // the pause or outage may be over
	Restored         // the table was rebuilt from the log
	RestoredAfterGap // the same, but some of the log was lost, so the transfer may have been paid

	// From an outside check.

	CalledBack // Step, Round, Verdict, Reason
)

// Input is something that happened to a transfer. Inputs arrive late, twice and in any order.
type Input struct {
	Transfer    string        `msgpack:"i"`
	Kind        Kind          `msgpack:"k"`
	Step        Step          `msgpack:"s,omitempty"`
	Round       int           `msgpack:"o,omitempty"`
	Verdict     Verdict       `msgpack:"v,omitempty"`
	Reason      Reason        `msgpack:"j,omitzero"`
	Note        []byte        `msgpack:"no,omitempty"` // sealed; kept if the input changes the transfer
	OutsideNote []byte        `msgpack:"on,omitempty"` // as Note, from an outside check that ran beside the built-in one
	Flagged     bool          `msgpack:"fl,omitempty"` // the built-in half of a deferred check asks for review
	ListVersion string        `msgpack:"lv,omitempty"`
	NewPayee    bool          `msgpack:"np,omitempty"`
	Until       Time          `msgpack:"u,omitempty"`
	Day         int32         `msgpack:"-"`
	Claim       int           `msgpack:"-"`
	At          Time          `msgpack:"at,omitempty"`
	Memory      time.Duration `msgpack:"-"` // how long the gateway remembers a key
	Reference   string        `msgpack:"gr,omitempty"`
	Amount      int64         `msgpack:"-"`
	By          string        `msgpack:"-"`
	Resolution  Status        `msgpack:"-"`
	Backlog     bool          `msgpack:"-"` // the command or its answer may still be on its way
}

// Effects is what the caller must do after an input.
type Effects struct {
	Changed  bool // commit
	Fact     bool // log the new state before anything depends on it
	Dispatch bool // send Commands
}

// Refusal is the saga's answer to a request that cannot be met. The transfer is unchanged.
type Refusal struct {
	Why       string
	Forbidden bool // someone else could
}

func (r *Refusal) Error() string { return r.Why }

// ErrUnknownInput marks an input that this release cannot have written.
var ErrUnknownInput = errors.New("unknown input")
