package api

import (
	"context"
	"net/http"
	"strings"

	"sluice/shared/money"
)

func (s *server) amountRoutes() {
	route(s, spec{id: "read-amount", route: "GET /v1/amounts", roles: anyRole,
		summary: "Turn an amount as a person typed it into minor units"}, readAmount)
}

// Amount is in minor units of its currency.
type Amount struct {
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

func readAmount(_ context.Context, _ *caller, in *struct {
	Typed    string `query:"typed" required:"true" maxLength:"64" example:"1.234,50" doc:"In major units. An ambiguous one, such as 1,000, is refused."`
	Currency string `query:"currency" required:"true" maxLength:"3"`
}) (*reply[Amount], error) {
	currency := strings.ToUpper(in.Currency)
	amount, err := money.ParseTyped(in.Typed, currency)
	if err != nil {
		return nil, fieldProblem(http.StatusUnprocessableEntity, "query.typed", err.Error())
	}
	return &reply[Amount]{Amount{amount, currency}}, nil
}
