package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/payment"
	"sluice/shared/port"
)

// ByID is the input of a route that names one thing. No stored id fails its check, so a bad one is a 404.
type ByID struct {
	ID string `path:"id"`
}

func (in *ByID) id() (string, error) {
	if payment.CheckAccountID("id", in.ID) != nil {
		return "", port.ErrNotFound
	}
	return in.ID, nil
}

// Idempotent is embedded in the input of a request that must not be done twice.
type Idempotent struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"Required. Up to 255 characters, remembered for ever."`
}

const maxIdempotencyKey = 255

// Resolve implements huma.Resolver, to answer 400 where validation would answer 422.
func (i *Idempotent) Resolve(huma.Context) []error {
	if i.IdempotencyKey == "" || len(i.IdempotencyKey) > maxIdempotencyKey {
		return []error{fieldProblem(http.StatusBadRequest, "header.Idempotency-Key", "required, and at most 255 characters")}
	}
	return nil
}

// replayable is the output of an idempotent request.
type replayable[T any] struct {
	Replayed string `header:"Idempotent-Replayed" doc:"true if an earlier request under this key made the object."`
	Body     T
}

func replayed[T any](again bool, body T) *replayable[T] {
	if again {
		return &replayable[T]{"true", body}
	}
	return &replayable[T]{Body: body}
}
