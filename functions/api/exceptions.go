package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"sluice/shared/exception"
	"sluice/shared/listing"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
)

func (s *server) exceptionRoutes() {
	route(s, spec{id: "list-exceptions", route: "GET /v1/exceptions", roles: keepers,
		summary: "List the transfers that need a person, newest first"}, s.listExceptions)
	route(s, spec{id: "replay-exceptions", route: "POST /v1/exceptions/replay", roles: keepers,
		summary: "Replay a page of the stalled transfers that match, or preview it"}, s.replayExceptions)
	route(s, spec{id: "resolve-transfer", route: "POST /v1/transfers/{id}/resolve", roles: keepers,
		summary: "Record whether a transfer stalled at the gateway was paid, or close a contradiction"}, s.resolve)
	route(s, spec{id: "return-transfer", route: "POST /v1/transfers/{id}/return", roles: keepers,
		summary: "Book the return of a settled transfer"}, s.bookReturn)
	s.controlRoutes()
	s.deadLetterRoutes()
	s.quarantineRoutes()
}

// Exception is a transfer that needs a person. It holds no personal data.
type Exception struct {
	ID        string      `json:"id"`
	Status    saga.Status `json:"status" doc:"stalled, or the final status that the gateway contradicts."`
	Cause     string      `json:"cause"`
	Detail    string      `json:"detail"`
	Step      string      `json:"step,omitempty"`
	Account   string      `json:"account"`
	Amount    int64       `json:"amount"`
	Currency  string      `json:"currency"`
	Held      bool        `json:"held" doc:"Its funds are held."`
	InDoubt   bool        `json:"in_doubt" doc:"The gateway may have the payment."`
	CreatedAt time.Time   `json:"created_at"`
	StalledAt time.Time   `json:"stalled_at"`
}

func exceptionOf(t *saga.Transfer) (Exception, error) {
	x := Exception{
		ID: t.ID, Status: t.Status(), Cause: t.Stall.Code, Detail: t.Stall.Detail, Account: t.Account, Amount: t.Amount,
		Currency: t.Currency, Held: t.Funds == saga.Held, InDoubt: t.InDoubt(), CreatedAt: t.CreatedAt.UTC(),
	}
	for _, e := range t.Events() {
		if (e.What == saga.WasStalled || e.What == saga.WasContradicted) && e.Step <= saga.Gateway {
			x.Step, x.StalledAt = e.Step.String(), e.At.UTC()
		}
	}
	return x, nil
}

// ExceptionQuery selects exceptions.
type ExceptionQuery struct {
	Paging
	Cause     string `query:"cause" enum:"no_answer,step_unavailable,sanctions_lists,gateway_refused,outcome_unknown,pending_too_long,contradiction"`
	Account   string `query:"account" maxLength:"64"`
	Currency  string `query:"currency" maxLength:"3"`
	MinAmount int64  `query:"min_amount" minimum:"0" doc:"In minor units."`
	MaxAmount int64  `query:"max_amount" minimum:"1"`
	OlderThan string `query:"older_than" example:"2h" doc:"Accepted at least this long ago."`
}

func (s *server) exceptions(ctx context.Context, c *caller, in *ExceptionQuery, replayable bool) (exception.Filter, listing.Page[*saga.Transfer], error) {
	filter := exception.Filter{
		Cause: in.Cause, Account: in.Account, Currency: strings.ToUpper(in.Currency),
		MinAmount: in.MinAmount, MaxAmount: in.MaxAmount, Replayable: replayable,
	}
	var page listing.Page[*saga.Transfer]
	window, err := in.window(c, filter)
	if err != nil {
		return filter, page, err
	}
	if in.OlderThan != "" {
		age, err := time.ParseDuration(in.OlderThan)
		if err != nil || age < 0 {
			return filter, page, fieldProblem(http.StatusUnprocessableEntity, "query.older_than", "write a duration, such as 90m or 48h")
		}
		if newest := max(1, s.Now().Add(-age)); window.After.At == 0 || newest < window.After.At {
			window.After.At, window.After.ID = newest, ""
		}
	}
	page, err = exception.Stalled(ctx, s.Store, c.tenant(), filter, window)
	return filter, page, err
}

func (s *server) listExceptions(ctx context.Context, c *caller, in *ExceptionQuery) (*reply[List[Exception]], error) {
	filter, page, err := s.exceptions(ctx, c, in, false)
	if err != nil {
		return nil, err
	}
	return paged(c, filter, page, exceptionOf)
}

// replayExceptions answers with the exceptions as they were before the replay.
func (s *server) replayExceptions(ctx context.Context, c *caller, in *struct {
	ExceptionQuery
	Preview bool `query:"preview" doc:"List what would be replayed, and change nothing."`
}) (*reply[List[Exception]], error) {
	filter, page, err := s.exceptions(ctx, c, &in.ExceptionQuery, true)
	if err == nil && !in.Preview {
		page.Items, err = exception.Replay(ctx, s.Store, c.key.Person, page.Items)
	}
	if err != nil {
		return nil, err
	}
	return paged(c, filter, page, exceptionOf)
}

// Resolution is a person's ruling. The gateway is asked once more, and an answer from it beats the ruling.
type Resolution struct {
	Outcome saga.Status `json:"outcome,omitempty" enum:"settled,rejected" doc:"Whether it was paid. Left out for a contradiction, whose closing moves no money."`
	Note    string      `json:"note" maxLength:"2000" doc:"How you know."`
}

func (s *server) resolve(ctx context.Context, c *caller, in *struct {
	ByID
	Body Resolution
}) (*reply[payment.Transfer], error) {
	if strings.TrimSpace(in.Body.Note) == "" {
		return nil, &payment.FieldError{Field: "note", Problem: "say how you know"}
	}
	t, err := s.transfer(ctx, c, port.Consistent, &in.ByID)
	if err != nil {
		return nil, err
	} else if t.Stall.Code == saga.CauseContradiction && in.Body.Outcome != "" && in.Body.Outcome != t.Outcome {
		return nil, &saga.Refusal{Why: "closing a contradiction changes no outcome: leave it out, and correct the money with a return, a deposit or a withdrawal"}
	}
	t, err = s.applyNoted(ctx, c, &in.ByID, saga.Input{Kind: saga.Resolve, Resolution: in.Body.Outcome}, "resolve", in.Body.Note)
	return s.showTransfer(ctx, c, t, err)
}

// Return says that the payee's bank sent a payment back.
type Return struct {
	Reason   string `json:"reason" pattern:"^[A-Za-z0-9]{2,12}$" patternDescription:"a code, such as AC04 or R03" doc:"The bank's code."`
	Amount   int64  `json:"amount,omitempty" minimum:"1" doc:"In minor units. Omitted: all of it."`
	Currency string `json:"currency,omitempty" maxLength:"3" doc:"The transfer's, if given."`
	Note     string `json:"note,omitempty" maxLength:"2000"`
}

func (s *server) bookReturn(ctx context.Context, c *caller, in *struct {
	ByID
	Body Return
}) (*reply[payment.Transfer], error) {
	t, err := s.transfer(ctx, c, port.Consistent, &in.ByID)
	if err != nil {
		return nil, err
	} else if in.Body.Currency != "" && !strings.EqualFold(in.Body.Currency, t.Currency) {
		return nil, &payment.FieldError{Field: "currency", Problem: "must be the transfer's, " + t.Currency}
	}
	reason := saga.Reason{Code: strings.ToUpper(in.Body.Reason), Detail: "returned by the payee's bank"}
	t, err = s.applyNoted(ctx, c, &in.ByID, saga.Input{Kind: saga.Return, Amount: in.Body.Amount, Reason: reason}, "return", in.Body.Note)
	return s.showTransfer(ctx, c, t, err)
}
