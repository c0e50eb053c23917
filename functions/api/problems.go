package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/access"
	"sluice/shared/audit"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/vault"
)

func fieldProblem(status int, location, message string) error {
	return huma.NewError(status, location+": "+message, &huma.ErrorDetail{Location: location, Message: message})
}

func retryLater(status int, detail string) error {
	return huma.ErrorWithHeaders(huma.NewError(status, detail), http.Header{"Retry-After": {"1"}})
}

// problem is the one place where errors become RFC 9457 replies.
func (s *server) problem(ctx context.Context, tenant string, err error) error {
	var answered huma.StatusError
	var field *payment.FieldError
	var refusal *saga.Refusal
	switch {
	case errors.As(err, &answered):
		return err
	case errors.As(err, &field):
		return fieldProblem(http.StatusUnprocessableEntity, "body."+field.Field, field.Problem)
	case errors.As(err, &refusal) && refusal.Forbidden:
		return huma.Error403Forbidden(refusal.Why)
	case refusal != nil:
		return huma.Error409Conflict(refusal.Why)
	case errors.Is(err, access.ErrUnauthorized):
		return huma.ErrorWithHeaders(huma.Error401Unauthorized(err.Error()), http.Header{"Www-Authenticate": {"Bearer"}})
	case errors.Is(err, port.ErrNotFound):
		return huma.Error404NotFound("nothing has that id")
	case errors.Is(err, store.ErrKeyReused):
		return fieldProblem(http.StatusUnprocessableEntity, "header.Idempotency-Key", err.Error())
	case errors.Is(err, store.ErrExists), errors.Is(err, store.ErrModeChanged), errors.Is(err, vault.ErrErased), errors.Is(err, vault.ErrWornOut):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, audit.ErrBusy):
		return s.tooMany(tenant, err.Error()+"; send the same request again")
	}
	if ctx.Err() == nil {
		s.Logger.ErrorContext(ctx, "request failed", "tenant", tenant, "error", err)
		s.Metrics.Count(port.Errors, tenant, 1)
	}
	if errors.Is(err, store.ErrCorrupt) || errors.Is(err, vault.ErrUnreadable) {
		return huma.Error500InternalServerError("stored data cannot be read; the operator has been alerted")
	}
	return retryLater(http.StatusServiceUnavailable, "storage is unavailable and the outcome is unknown: send the same request again")
}

// refuse answers from a middleware.
func (s *server) refuse(ctx huma.Context, tenant string, err error) {
	err = s.problem(ctx.Context(), tenant, err)
	if withHeaders, ok := errors.AsType[huma.HeadersError](err); ok {
		for name, values := range withHeaders.GetHeaders() {
			ctx.SetHeader(name, values[0])
		}
	}
	status, _ := errors.AsType[huma.StatusError](err)
	_ = huma.WriteErr(s.api, ctx, status.GetStatus(), status.Error()) // the client has gone
}
