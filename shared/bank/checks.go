// Package bank is the protocol of a tenant's own checks and ledger, and of the callbacks that its systems send.
// Package gateway has the gateway's. docs/connecting.md describes them all.
package bank

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"sluice/shared/outbound"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

// CheckRequest asks a check about a transfer.
type CheckRequest struct {
	payment.Order
	Step         string    `json:"step" enum:"entitlements,limits,sanctions,fraud"`
	Round        int       `json:"round" doc:"A callback must name it."`
	CallbackPath string    `json:"callback_path" doc:"Where on Sluice's API a pending verdict is finished."`
	CallbackBy   time.Time `json:"callback_by" doc:"A later callback does nothing."`
}

// The verdicts.
const (
	Pass    = "pass"
	Refuse  = "refuse"
	Review  = "review"
	Pending = "pending"
)

var verdicts = map[string]saga.Verdict{Pass: saga.Pass, Refuse: saga.Refuse, Review: saga.Review, Pending: saga.Deferred}

// Ruling is a check's reply.
type Ruling struct {
	Verdict string `json:"verdict" enum:"pass,refuse,review,pending"`
	Reason  string `json:"reason,omitempty" doc:"A code of up to 12 characters. Longer text is kept as a sealed note for reviewers."`
}

// SagaVerdict is saga.Unanswered for a verdict that the protocol does not have.
func (r Ruling) SagaVerdict() saga.Verdict { return verdicts[r.Verdict] }

// AskCheck calls a check once. The error's text may be stored and shown.
func AskCheck(ctx context.Context, client *outbound.Client, request *CheckRequest) (ruling Ruling, err error) {
	service := "the " + request.Step + " service"
	reply, err := post(ctx, client, "", "", request)
	if err != nil || reply.Status != http.StatusOK {
		return Ruling{}, errors.New(outbound.Trouble(service, reply, err))
	}
	if json.Unmarshal(reply.Body, &ruling) != nil || ruling.SagaVerdict() == saga.Unanswered {
		return Ruling{}, errors.New(service + " gave no verdict that Sluice knows")
	}
	return ruling, nil
}

func post(ctx context.Context, client *outbound.Client, path, key string, value any) (outbound.Reply, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return outbound.Reply{}, err
	}
	return client.Do(ctx, outbound.Request{Method: http.MethodPost, Path: path, ContentType: "application/json", IdempotencyKey: key, Body: body})
}
