package saga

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
