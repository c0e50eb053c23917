// Package gateway speaks to payment gateways. A connector reports what it heard and never guesses.
package gateway

import (
	"context"
	"strings"

	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// Payment is what a connector is given.
type Payment struct {
	Order    *payment.Order
	Transfer *saga.Transfer
}

// Answer is what the gateway said.
type Answer struct {
	// Kind is saga.Paid, Declined, Accepted, NotTaken, Unknown or NeverReceived; or Return, for one paid and sent back.
	Kind      saga.Kind
	Reason    string // the gateway's own, or for NotTaken and Unknown ours
	Reference string
	Amount    int64 // of a return; zero for all of it
}

// Fits reports that any amount returned is within the transfer's.
func (a Answer) Fits(t *saga.Transfer) bool { return a.Amount >= 0 && a.Amount <= t.Amount }

// Connector is one gateway protocol.
type Connector interface {
	// Pay sends the payment once, under the transfer's id as its idempotency key.
	Pay(ctx context.Context, p Payment) Answer
	// Ask inquires, and moves no money.
	Ask(ctx context.Context, p Payment) Answer
}

// maxReference is four times what ISO 20022 allows.
const maxReference = 140

// Inputs turns an answer into what the saga is told.
func (a Answer) Inputs(ctx context.Context, s *store.Store, t *saga.Transfer) []saga.Input {
	in := saga.Input{
		Transfer: t.ID, Kind: a.Kind, Step: saga.Gateway, Claim: t.Claims, Amount: a.Amount,
		Reference: strings.ToValidUTF8(a.Reference[:min(len(a.Reference), maxReference)], ""),
	}
	var text string
	switch a.Kind {
	case saga.Declined:
		in.Reason, text = payment.OutsideReason(a.Reason, saga.CodeNarrative, "rejected by the gateway")
	case saga.Return:
		in.Reason, text = payment.OutsideReason(a.Reason, saga.CodeNarrative, "returned by the payee's bank")
	case saga.NotTaken:
		in.Reason = saga.Reason{Code: saga.CauseRefused, Detail: a.Reason}
	case saga.Unknown:
		in.Reason = saga.Reason{Code: saga.CauseUnknown, Detail: a.Reason}
	}
	if text != "" {
		// The outcome matters more than its wording, so a note that cannot be sealed is left out.
		in.Note, _ = s.SealNote(ctx, t, payment.Note{Source: saga.Gateway.String(), Text: text})
	}
	if a.Kind == saga.Return && t.Outcome == "" { // the return overtook the settlement
		return []saga.Input{{Transfer: t.ID, Kind: saga.Paid, Step: saga.Gateway, Reference: in.Reference}, in}
	}
	return []saga.Input{in}
}
