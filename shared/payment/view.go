package payment

import (
	"time"

	"sluice/shared/saga"
)

// Reason says why a transfer is where it is.
type Reason struct {
	Code   string `json:"code" doc:"An ISO 20022 code, the gateway's own, or for a stall its cause."`
	Detail string `json:"detail"`
}

// Transfer is a transfer as a tenant sees it.
type Transfer struct {
	ID     string      `json:"id"`
	Status saga.Status `json:"status" enum:"scheduled,pending,review,submitted,stalled,settled,rejected,cancelled,blocked,returned"`
	Reason *Reason     `json:"reason,omitempty"`
	Request
	CreatedAt        time.Time `json:"created_at"`
	Batch            string    `json:"batch,omitempty"`
	GatewayReference string    `json:"gateway_reference,omitempty"`
	ReturnedAmount   int64     `json:"returned_amount,omitempty"`
	Approvals        int       `json:"approvals,omitempty" doc:"Of the two that a review needs."`
	FundsReleased    bool      `json:"funds_released,omitempty" doc:"Of a blocked transfer: two people gave the money back."`
	Exception        *Reason   `json:"exception,omitempty" doc:"Of a final transfer: something that a person must look into."`
	Erased           bool      `json:"erased,omitempty" doc:"The customer's personal data has been erased."`
}

// NeutralCode hides a sanctions or fraud reason, which could tip off a customer.
func NeutralCode(code string) string {
	if code == saga.CodeSanctions || code == saga.CodeFraud {
		return saga.CodeNeutral
	}
	return code
}

// Show is the view of a transfer. Only a reviewer sees why compliance stopped it.
func Show(t *saga.Transfer, details Details, reviewer bool) Transfer {
	view := Transfer{
		ID: t.ID, Status: t.Status(), Request: RequestOf(t, details), CreatedAt: t.CreatedAt.UTC(), Batch: t.Batch,
		GatewayReference: t.Reference, Approvals: len(t.Approvers), FundsReleased: t.Funds == saga.Thawed,
	}
	reason := t.Reason
	switch view.Status {
	case saga.Stalled:
		reason = t.Stall
	case saga.Returned:
		view.ReturnedAmount = t.ReturnedAmount
	case saga.Scheduled, saga.Pending, saga.Submitted, saga.Settled:
		reason = saga.Reason{}
	}
	if !reviewer && (NeutralCode(reason.Code) != reason.Code || t.RefusedInConfidence()) {
		reason = saga.Reason{Code: saga.CodeNeutral, Detail: "no reason is given"}
	}
	if !reason.IsZero() {
		view.Reason = new(Reason(reason))
	}
	if t.Outcome != "" && t.IsStalled() {
		view.Exception = new(Reason(t.Stall))
	}
	return view
}

// Event is a line of a transfer's timeline.
type Event struct {
	Type     string    `json:"type"`
	At       time.Time `json:"at"`
	Step     string    `json:"step,omitempty"`
	Detail   string    `json:"detail,omitempty" doc:"A reason code, a cause or a person."`
	Duration float64   `json:"duration_ms,omitempty" doc:"Since the step was commanded."`
}

// Timeline lists what happened to a transfer, oldest first. For anyone but a reviewer, the sanctions and
// fraud checks read alike whatever they said.
func Timeline(t *saga.Transfer, reviewer bool) (events []Event) {
	var commanded, last saga.Time
	for _, e := range t.Events() {
		view := Event{Type: e.What.String(), At: e.At.UTC(), Detail: e.Detail}
		switch e.What {
		case saga.WasAccepted, saga.WasStarted, saga.WasRescreened, saga.WasRetried, saga.WasReplayed:
			commanded = e.At
		case saga.CheckPassed, saga.CheckRefused, saga.CheckFlagged, saga.CheckDeferred:
			view.Duration = milliseconds(e.At.Sub(commanded))
			if !reviewer && (e.Step == saga.Sanctions || e.Step == saga.Fraud) {
				view.Type, view.Detail = "checked", ""
			}
		case saga.WasHeld, saga.HoldWasRefused, saga.WasSubmitted, saga.GatewayPending, saga.WasSettled:
			view.Duration = milliseconds(e.At.Sub(last))
		}
		if e.Step <= saga.Gateway {
			view.Step = e.Step.String()
		}
		if !reviewer {
			view.Detail = NeutralCode(view.Detail)
			if e.What == saga.WasRejected && t.RefusedInConfidence() {
				view.Detail = saga.CodeNeutral
			}
		}
		events, last = append(events, view), e.At
	}
	return events
}

func milliseconds(d time.Duration) float64 { return float64(max(0, d).Microseconds()) / 1000 }
