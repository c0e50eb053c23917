package api

import (
	"context"
	"net/http"
	"time"

	"sluice/shared/ledger"
	"sluice/shared/listing"
	"sluice/shared/saga"
	"sluice/shared/store"
)

func (s *server) movementRoutes() {
	route(s, spec{id: "deposit", route: "POST /v1/accounts/{id}/deposits", status: http.StatusCreated, roles: admins,
		summary: "Put money into an account", routine: true, intake: &intake{made: madeAs(store.KindMovement, "mv")}}, s.moving(+1))
	route(s, spec{id: "withdraw", route: "POST /v1/accounts/{id}/withdrawals", status: http.StatusCreated, roles: admins,
		summary: "Take money out of an account", routine: true}, s.moving(-1))
	route(s, spec{id: "get-statement", route: "GET /v1/accounts/{id}/statement", roles: anyRole,
		summary: "List an account's postings, newest first"}, s.statement)
}

// NewMovement is the request for a deposit or a withdrawal.
type NewMovement struct {
	Amount int64 `json:"amount" minimum:"1" maximum:"9007199254740991" doc:"In minor units of the account's currency."`
}

// Movement is a deposit or a withdrawal.
type Movement struct {
	ID        string    `json:"id"`
	Type      string    `json:"type" enum:"deposit,withdrawal"`
	Account   string    `json:"account"`
	Amount    int64     `json:"amount"`
	Currency  string    `json:"currency"`
	Balance   int64     `json:"balance" doc:"Available plus held, just afterwards."`
	CreatedAt time.Time `json:"created_at"`
}

type movementInput struct {
	ByID
	Idempotent
	Body NewMovement
}

func (s *server) moving(sign int64) func(context.Context, *caller, *movementInput) (*replayable[Movement], error) {
	return func(ctx context.Context, c *caller, in *movementInput) (*replayable[Movement], error) {
		id, err := in.id()
		if err != nil {
			return nil, err
		} else if c.settings.Ledger != nil && sign > 0 { // what was deposited before the ledger was added can still leave
			return nil, &saga.Refusal{Why: "this tenant's balances are kept in its own ledger"}
		}
		m, again, err := s.Move(ctx, c.tenant(), id, in.IdempotencyKey, sign*in.Body.Amount)
		if err != nil {
			return nil, err
		}
		return replayed(again, Movement{m.ID, m.Kind(), m.Account, in.Body.Amount, m.Currency, m.Balance, m.At.UTC()}), nil
	}
}

// StatementLine is a posting that changed an account's balance. Holds do not, so they have no line.
type StatementLine struct {
	At       time.Time   `json:"at"`
	Type     string      `json:"type" enum:"deposit,withdrawal,payment,return,block,unblock"`
	Source   string      `json:"source" doc:"The id of the transfer, deposit or withdrawal."`
	Amount   int64       `json:"amount" doc:"Negative when money left."`
	Balance  int64       `json:"balance"`
	Currency string      `json:"currency"`
	Debit    ledger.Book `json:"debit"`
	Credit   ledger.Book `json:"credit"`
}

func (s *server) statement(ctx context.Context, c *caller, in *struct {
	ByID
	Paging
}) (*reply[List[StatementLine]], error) {
	account, err := s.account(ctx, c, &in.ByID)
	if err != nil {
		return nil, err
	}
	window, err := in.window(c, account.ID)
	if err != nil {
		return nil, err
	}
	page, err := listing.Statement(ctx, s.Store, c.tenant(), account.ID, window)
	if err != nil {
		return nil, err
	}
	return paged(c, account.ID, page, func(l *listing.Line) (StatementLine, error) {
		return StatementLine{l.At.UTC(), l.Kind, l.Source, l.Amount, l.Balance, l.Currency, l.Posting.From, l.Posting.To}, nil
	})
}
