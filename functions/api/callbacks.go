package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/bank"
	"sluice/shared/gateway"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const (
	// maxCallbackReports bounds an ISO 20022 callback, so that it is stored well within an API call's time.
	maxCallbackReports = 1000
	maxCallbackBytes   = 2 << 20
)

// Receipt answers a callback.
type Receipt struct {
	Applied bool `json:"applied" doc:"False for a repeat, or one that came too late. Either way, do not send it again."`
}

// signed is a callback as it arrives. Nothing in it is trusted before verify.
type signed struct {
	Tenant    string `path:"tenant"`
	ID        string `header:"webhook-id"`
	Timestamp string `header:"webhook-timestamp" doc:"Unix seconds, within five minutes of now."`
	Signature string `header:"webhook-signature" doc:"As Standard Webhooks defines it."`
	RawBody   []byte
}

var errUnsigned = huma.Error401Unauthorized("the signature is missing or wrong, its timestamp is over five minutes off, or no such service has a callback secret")

func (s *server) callbackRoutes() {
	callback[bank.CheckCallback](s, "check-callback", bank.CheckCallbackPath("{tenant}"), "Finish a check's pending verdict", s.checkCallback)
	callback[bank.GatewayCallback](s, "gateway-callback", bank.GatewayCallbackPath("{tenant}"),
		"Report a payment's outcome or return: as JSON or, from an ISO 20022 gateway, as a pacs.002 or pacs.004", s.gatewayCallback)
}

// callback registers a route that a signature opens, rather than a key.
func callback[Body any](s *server, id, path, summary string, handler func(context.Context, *tenant.Settings, *signed) ([]store.Change, error)) {
	op := huma.Operation{
		OperationID: id, Method: http.MethodPost, Path: path, Summary: summary, Tags: []string{"callbacks"},
		MaxBodyBytes: maxCallbackBytes, SkipValidateBody: true,
	}
	huma.Register(s.api, op, func(ctx context.Context, in *signed) (*reply[Receipt], error) {
		settings, err := s.enrolledTenant(ctx, in.Tenant)
		if errors.Is(err, port.ErrNotFound) {
			return nil, errUnsigned
		}
		var changes []store.Change
		var receipt Receipt
		if err == nil {
			changes, err = handler(ctx, settings, in)
		}
		if err == nil {
			receipt, err = s.applyCallback(ctx, changes)
		}
		if err != nil {
			return nil, s.problem(ctx, in.Tenant, err)
		}
		return &reply[Receipt]{receipt}, nil
	})
	document := s.api.OpenAPI()
	schema := document.Components.Schemas.Schema(reflect.TypeFor[Body](), true, "")
	document.Paths[path].Post.RequestBody.Content = map[string]*huma.MediaType{"application/json": {Schema: schema}}
}

// enrolledTenant asks the table first: on AWS reads of settings have a small quota, which strangers must not use up.
func (s *server) enrolledTenant(ctx context.Context, name string) (*tenant.Settings, error) {
	id, err := (&ByID{name}).id()
	if err != nil {
		return nil, err
	}
	if mode, err := s.EnrolledMode(ctx, port.Cached, id); mode == "" {
		return nil, cmp.Or(err, port.ErrNotFound)
	}
	return s.Tenants.Get(ctx, id)
}

func (s *server) applyCallback(ctx context.Context, changes []store.Change) (receipt Receipt, err error) {
	results := s.Apply(context.WithoutCancel(ctx), store.Mode{Repeat: true}, changes...)
	err = store.FirstTransient(results)
	for _, r := range results {
		receipt.Applied = receipt.Applied || r.Changed
		if err == nil {
			err = r.Err
		}
	}
	return receipt, err
}

func (s *server) verify(ctx context.Context, in *signed, secretName string) error {
	secret, err := s.Secret(ctx, in.Tenant, secretName)
	if errors.Is(err, port.ErrNotFound) {
		return errUnsigned
	} else if err != nil {
		return err
	}
	header := http.Header{"Webhook-Id": {in.ID}, "Webhook-Timestamp": {in.Timestamp}, "Webhook-Signature": {in.Signature}}
	if !bank.Verify(secret.Current(s.Now()), header, s.Clock.Now(), in.RawBody) {
		return errUnsigned
	}
	return nil
}

func (s *server) calledAbout(ctx context.Context, settings *tenant.Settings, id string) (*saga.Transfer, error) {
	return s.transfer(ctx, &caller{settings: settings}, port.Consistent, &ByID{id})
}

func (s *server) checkCallback(ctx context.Context, settings *tenant.Settings, in *signed) ([]store.Change, error) {
	var body bank.CheckCallback
	malformed := json.Unmarshal(in.RawBody, &body)
	check, exists := settings.Checks[body.Step]
	if !exists {
		return nil, errUnsigned
	} else if err := s.verify(ctx, in, check.CallbackSecret); err != nil {
		return nil, err
	}
	if malformed != nil || body.Round < 1 || !slices.Contains([]string{bank.Pass, bank.Refuse, bank.Review}, body.Verdict) {
		return nil, fieldProblem(http.StatusUnprocessableEntity, "body", "give the request's id, step and round, and a verdict of pass, refuse or review")
	}
	t, err := s.calledAbout(ctx, settings, body.ID)
	if err != nil {
		return nil, err
	}
	which := saga.Entitlements
	for which.String() != body.Step {
		which++
	}
	input, err := step.Ruled(ctx, s.Store, t, which, bank.Ruling{Verdict: body.Verdict, Reason: body.Reason})
	input.Transfer, input.Kind, input.Step, input.Round = t.ID, saga.CalledBack, which, body.Round
	return []store.Change{{Tenant: settings.ID, Input: input}}, err
}

func (s *server) gatewayCallback(ctx context.Context, settings *tenant.Settings, in *signed) ([]store.Change, error) {
	if settings.Gateway == nil {
		return nil, errUnsigned
	} else if err := s.verify(ctx, in, settings.Gateway.CallbackSecret); err != nil {
		return nil, err
	} else if settings.Gateway.Protocol == tenant.ISO20022 {
		return s.isoCallback(ctx, settings, in.RawBody)
	}
	var body bank.GatewayCallback
	if json.Unmarshal(in.RawBody, &body) != nil || body.Answer().Kind == saga.Unknown {
		return nil, fieldProblem(http.StatusUnprocessableEntity, "body", "give the transfer's id, and a status of settled, rejected or returned")
	}
	t, err := s.calledAbout(ctx, settings, body.ID)
	if err != nil {
		return nil, err
	}
	return s.reported(ctx, t, body.Answer())
}

// isoCallback takes all of a message or, if any of it cannot be understood, none.
func (s *server) isoCallback(ctx context.Context, settings *tenant.Settings, body []byte) (changes []store.Change, err error) {
	reports, err := gateway.ReadReports(body)
	if err != nil {
		return nil, fieldProblem(http.StatusUnprocessableEntity, "body", "is neither a pacs.002 nor a pacs.004: "+err.Error())
	} else if len(reports) > maxCallbackReports {
		return nil, fieldProblem(http.StatusRequestEntityTooLarge, "body", "a callback may report on 1,000 payments at most")
	}
	ids := make([]string, len(reports))
	for i, report := range reports {
		if ids[i], err = (&ByID{report.TransferID()}).id(); err != nil {
			return nil, fieldProblem(http.StatusUnprocessableEntity, "body", "each transaction must quote its OrgnlEndToEndId or OrgnlTxId")
		}
	}
	transfers, err := s.Show(ctx, port.Consistent, settings.ID, ids...)
	if err != nil {
		return nil, err
	}
	for i, t := range transfers {
		if t == nil {
			return nil, huma.Error404NotFound("no transfer has the id " + ids[i])
		}
		more, err := s.reported(ctx, t, reports[i].Answer(t))
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}
	return changes, nil
}

func (s *server) reported(ctx context.Context, t *saga.Transfer, answer gateway.Answer) (changes []store.Change, err error) {
	switch {
	case answer.Kind == saga.Accepted: // polling goes on regardless
		return nil, nil
	case answer.Kind == saga.Unknown:
		return nil, fieldProblem(http.StatusUnprocessableEntity, "body", t.ID+": "+answer.Reason)
	case !answer.Fits(t):
		return nil, fieldProblem(http.StatusUnprocessableEntity, "body.returned_amount", "must be within the transfer's amount")
	}
	for _, in := range answer.Inputs(ctx, s.Store, t) {
		changes = append(changes, store.Change{Tenant: t.Tenant, Input: in})
	}
	return changes, nil
}
