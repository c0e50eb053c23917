package bank

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"sluice/shared/outbound"
	"sluice/shared/payment"
)

// HoldState is where a ledger has a transfer's money.
type HoldState string

// The states. A hold goes from Held to Released, or to Captured and perhaps Returned. Refused never changes.
const (
	Held     HoldState = "held"
	Refused  HoldState = "refused"
	Captured HoldState = "captured"
	Released HoldState = "released"
	Returned HoldState = "returned"
	// NeverHeard is an inquiry's 404.
	NeverHeard HoldState = "never heard of"
)

// Hold is the ledger's reply to every call: the state that the hold is now in.
type Hold struct {
	Status HoldState `json:"status" enum:"held,refused,captured,released,returned"`
	Reason string    `json:"reason,omitempty" doc:"Of a refusal: a code of up to 12 characters, such as AM04."`
}

// Action is a call that ends a hold, or credits a return.
type Action string

// The actions.
const (
	Capture Action = "capture"
	Release Action = "release"
	Return  Action = "return"
)

// Posting is the body of an Action.
type Posting struct {
	ID       string `json:"id" doc:"The transfer's."`
	Account  string `json:"account"`
	Amount   int64  `json:"amount" minimum:"1" doc:"In minor units. A return may be of less than was captured."`
	Currency string `json:"currency"`
}

// Ledger calls a tenant's core. The text of its errors may be stored and shown.
type Ledger struct{ Client *outbound.Client }

// Unknown is the error of a call that may have taken effect.
type Unknown struct{ error }

// Hold asks for the transfer's amount to be held.
func (l Ledger) Hold(ctx context.Context, order *payment.Order) (Hold, error) {
	return readHold(post(ctx, l.Client, "holds", order.ID, order))
}

// Post captures, releases or returns.
func (l Ledger) Post(ctx context.Context, action Action, p Posting) (Hold, error) {
	return readHold(post(ctx, l.Client, "holds/"+p.ID+"/"+string(action), p.ID+"."+string(action), p))
}

// Ask inquires, and moves no money.
func (l Ledger) Ask(ctx context.Context, id string) (Hold, error) {
	reply, err := l.Client.Do(ctx, outbound.Request{Method: http.MethodGet, Path: "holds/" + id})
	if err == nil && reply.Status == http.StatusNotFound {
		return Hold{Status: NeverHeard}, nil
	}
	return readHold(reply, err)
}

func readHold(reply outbound.Reply, err error) (hold Hold, _ error) {
	if err != nil || reply.Status != http.StatusOK {
		trouble := errors.New(outbound.Trouble("the ledger", reply, err))
		if errors.Is(err, outbound.ErrNotSent) || reply.Status == http.StatusTooManyRequests {
			return Hold{}, trouble
		}
		return Hold{}, Unknown{trouble}
	}
	if json.Unmarshal(reply.Body, &hold) != nil || !slices.Contains([]HoldState{Held, Refused, Captured, Released, Returned}, hold.Status) {
		return Hold{}, Unknown{errors.New("the ledger's reply has no status that Sluice knows")}
	}
	return hold, nil
}
