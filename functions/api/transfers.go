package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"sluice/shared/access"
	"sluice/shared/listing"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tracing"
)

// MaxWait stays inside API Gateway's 29 seconds.
const MaxWait = 25 * time.Second

func (s *server) transferRoutes() {
	route(s, spec{id: "create-transfer", route: "POST /v1/transfers", status: http.StatusAccepted, roles: payers,
		summary: "Send a transfer", intake: &intake{transfers: true, made: madeAs(store.KindTransfer, "tr")}}, s.createTransfer)
	route(s, spec{id: "list-transfers", route: "GET /v1/transfers", roles: anyRole,
		summary: "List transfers, newest first"}, s.listTransfers)
	route(s, spec{id: "get-transfer", route: "GET /v1/transfers/{id}", roles: anyRole,
		summary: "Get a transfer, or wait for its outcome"}, s.getTransfer)
	route(s, spec{id: "list-transfer-events", route: "GET /v1/transfers/{id}/events", roles: anyRole,
		summary: "Get a transfer's timeline"}, s.transferEvents)
	route(s, spec{id: "cancel-transfer", route: "POST /v1/transfers/{id}/cancel", roles: []access.Role{access.Payments, access.Admin},
		summary: "Cancel a transfer that has not gone to the gateway"}, s.asking(saga.Cancel))
	route(s, spec{id: "replay-transfer", route: "POST /v1/transfers/{id}/replay", status: http.StatusAccepted, roles: keepers,
		summary: "Resume a stalled transfer at its step"}, s.asking(saga.Replay))
}

func (s *server) createTransfer(ctx context.Context, c *caller, in *struct {
	Idempotent
	Traceparent string `header:"Traceparent" doc:"W3C trace context, which the transfer carries to every step."`
	Body        payment.Request
}) (*replayable[payment.Transfer], error) {
	if err := in.Body.Normalize(); err != nil {
		return nil, err
	}
	done, err := s.takeTurn(ctx, c.settings)
	if err != nil {
		return nil, err
	}
	defer done()
	// Once begun, an acceptance is finished whether or not the client waits for it.
	accepted := s.Accept(context.WithoutCancel(ctx), c.settings, store.Submission{Request: in.Body, Key: in.IdempotencyKey, Submitter: c.key.Person, Trace: tracing.Clean(in.Traceparent)})[0]
	if accepted.Err != nil {
		return nil, accepted.Err
	} else if accepted.Replayed { // its customer may have been erased since
		view, err := s.View(ctx, accepted.Transfer, c.reviewer())
		return replayed(true, view), err
	}
	return replayed(false, payment.Show(accepted.Transfer, in.Body.Details, c.reviewer())), nil
}

func (s *server) transfer(ctx context.Context, c *caller, freshness port.Freshness, in *ByID) (*saga.Transfer, error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	return s.ShowOne(ctx, freshness, c.tenant(), id)
}

func (s *server) showTransfer(ctx context.Context, c *caller, t *saga.Transfer, err error) (*reply[payment.Transfer], error) {
	if err != nil {
		return nil, err
	}
	view, err := s.View(ctx, t, c.reviewer())
	return &reply[payment.Transfer]{view}, err
}

func (s *server) getTransfer(ctx context.Context, c *caller, in *struct {
	ByID
	Wait string `query:"wait" example:"10s" doc:"Answer once the status is final, review, scheduled or stalled, or after this long (25s at most)."`
}) (*reply[payment.Transfer], error) {
	if in.Wait == "" {
		t, err := s.transfer(ctx, c, port.Cached, &in.ByID)
		return s.showTransfer(ctx, c, t, err)
	}
	wait, err := time.ParseDuration(in.Wait)
	if err != nil { // a bare number is in seconds
		wait, err = time.ParseDuration(in.Wait + "s")
	}
	if err != nil || wait < 0 {
		return nil, fieldProblem(http.StatusUnprocessableEntity, "query.wait", "write a duration, such as 10s")
	}
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, min(wait, MaxWait))
	defer cancel()
	t, err := s.AwaitRest(waiting, c.tenant(), id)
	if t == nil && err == nil {
		t, err = s.transfer(ctx, c, port.Consistent, &in.ByID)
	}
	return s.showTransfer(ctx, c, t, err)
}

func (s *server) listTransfers(ctx context.Context, c *caller, in *struct {
	Paging
	Status           string `query:"status" enum:"scheduled,pending,review,submitted,stalled,settled,rejected,cancelled,blocked,returned"`
	Account          string `query:"account" pattern:"^[A-Za-z0-9._:@-]{0,64}$"`
	Reference        string `query:"reference" maxLength:"140" doc:"An exact match."`
	GatewayReference string `query:"gateway_reference" maxLength:"140"`
}) (*reply[List[payment.Transfer]], error) {
	filter := listing.Filter{Status: saga.Status(in.Status), Account: in.Account, Reference: in.Reference, GatewayReference: in.GatewayReference}
	window, err := in.window(c, filter)
	if err != nil {
		return nil, err
	}
	page, err := listing.Transfers(ctx, s.Store, c.tenant(), filter, window)
	if err = cmp.Or(err, s.PreloadKeys(ctx, page.Items)); err != nil {
		return nil, err
	}
	return paged(c, filter, page, func(t *saga.Transfer) (payment.Transfer, error) { return s.View(ctx, t, c.reviewer()) })
}

func (s *server) transferEvents(ctx context.Context, c *caller, in *ByID) (*reply[List[payment.Event]], error) {
	t, err := s.transfer(ctx, c, port.Consistent, in)
	if err != nil {
		return nil, err
	}
	return whole(payment.Timeline(t, c.reviewer())), nil
}

// asking makes the handler of a request that needs only the transfer's id.
func (s *server) asking(kind saga.Kind) func(context.Context, *caller, *ByID) (*reply[payment.Transfer], error) {
	return func(ctx context.Context, c *caller, in *ByID) (*reply[payment.Transfer], error) {
		id, err := in.id()
		if err != nil {
			return nil, err
		}
		t, err := s.ApplyOne(ctx, c.tenant(), saga.Input{Transfer: id, Kind: kind, By: c.key.Person})
		return s.showTransfer(ctx, c, t, err)
	}
}
