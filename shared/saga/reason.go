package saga

// Reason is an ISO 20022 code, or the gateway's own, with a sentence that holds no personal data.
type Reason struct {
	Code   string `msgpack:"c,omitempty"`
	Detail string `msgpack:"d,omitempty"`
}

// IsZero lets msgpack leave an empty reason out.
func (r Reason) IsZero() bool { return r == Reason{} }

// Reason codes that the saga and the built-in steps give.
const (
	CodeNotEntitled   = "AG01"
	CodeOverTransfer  = "AM02"
	CodeCurrency      = "AM03"
	CodeNoFunds       = "AM04"
	CodeOverAllowance = "AM14"
	CodeSanctions     = "RR04"
	CodeFraud         = "FRAD"
	CodeCancelled     = "CUST"
	CodeNeutral       = "MS03"
	CodeNarrative     = "NARR"
)

// Causes of a failed attempt, a parking or a stall.
const (
	CauseSilent        = "no_answer"
	CauseUnavailable   = "step_unavailable"
	CauseLists         = "sanctions_lists"
	CausePaused        = "paused"
	CauseBreaker       = "breaker_open"
	CauseRefused       = "gateway_refused"
	CauseUnknown       = "outcome_unknown"
	CausePending       = "pending_too_long"
	CauseContradiction = "contradiction"
)
