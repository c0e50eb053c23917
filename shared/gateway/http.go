package gateway

import (
	"context"
	"errors"
	"net/http"

	"sluice/shared/outbound"
	"sluice/shared/saga"
	"sluice/shared/tenant"
)

// Format is what differs between the HTTP protocols: the bodies.
type Format interface {
	Encode(p Payment) (contentType string, body []byte, err error)
	Decode(p Payment, body []byte) Answer
}

// FormatOf is the format that a tenant's file names.
func FormatOf(settings *tenant.Gateway) Format {
	if settings.Protocol == tenant.ISO20022 {
		return ISO20022{BIC: settings.BIC}
	}
	return JSON{}
}

// HTTP is the Connector of a gateway that serves POST /payments and GET /payments/{id}.
type HTTP struct {
	Client *outbound.Client
	Format Format
}

func (g HTTP) Pay(ctx context.Context, p Payment) Answer {
	contentType, body, err := g.Format.Encode(p)
	if err != nil {
		return Answer{Kind: saga.NotTaken, Reason: "the payment cannot be written in the gateway's format"}
	}
	reply, err := g.Client.Do(ctx, outbound.Request{
		Method: http.MethodPost, Path: "payments", ContentType: contentType, IdempotencyKey: p.Order.ID, Body: body,
	})
	switch {
	case errors.Is(err, outbound.ErrNotSent):
		return Answer{Kind: saga.NotTaken, Reason: outbound.Trouble("the gateway", reply, err)}
	case err == nil && reply.Status == http.StatusTooManyRequests:
		return Answer{Kind: saga.NotTaken, Reason: "the gateway answered 429"}
	}
	return g.read(p, reply, err)
}

func (g HTTP) Ask(ctx context.Context, p Payment) Answer {
	reply, err := g.Client.Do(ctx, outbound.Request{Method: http.MethodGet, Path: "payments/" + p.Order.ID})
	if err == nil && reply.Status == http.StatusNotFound {
		return Answer{Kind: saga.NeverReceived}
	}
	return g.read(p, reply, err)
}

func (g HTTP) read(p Payment, reply outbound.Reply, err error) Answer {
	if err != nil || reply.Status != http.StatusOK {
		return Answer{Kind: saga.Unknown, Reason: outbound.Trouble("the gateway", reply, err)}
	}
	return g.Format.Decode(p, reply.Body)
}
