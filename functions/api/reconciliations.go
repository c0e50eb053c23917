package api

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/batch/inbound"
	"sluice/shared/reconcile/books"
)

func (s *server) reconciliationRoutes() {
	route(s, spec{id: "reconcile", route: "POST /v1/reconciliations", roles: anyRole, summary: "Match a bank statement against the books",
		adjust: takesFile("A camt.053 of any version. Nothing is stored.")}, s.reconcile)
}

func (s *server) reconcile(ctx context.Context, c *caller, in *struct {
	FileBody
	Account string `query:"account" pattern:"^[A-Za-z0-9._:@-]{0,64}$" doc:"Match only this account's transfers. Omitted: all of yours."`
}) (*reply[*books.Reconciliation], error) {
	file, err := in.open(inbound.MaxDirectBytes(s.Store), "take a statement of fewer days")
	if err != nil {
		return nil, err
	}
	request := books.Request{Store: s.Store, Settings: c.settings, Account: in.Account, Limits: books.LambdaLimits}
	if s.OneProcess {
		request.Limits = books.ProcessLimits
	}
	result, err := request.Reconcile(ctx, file)
	if refusal, ok := errors.AsType[books.Refusal](err); ok {
		err = huma.Error422UnprocessableEntity(refusal.Error())
	}
	return &reply[*books.Reconciliation]{result}, err
}
