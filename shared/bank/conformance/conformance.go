// Package conformance tests a bank's gateway, ledger and checks against what Sluice relies on.
//
// In a Go test:
//
//	conformance.Require(t, conformance.Run(ctx, settings, outbound.Environment{}, conformance.Sample("acc-1", "EUR")))
package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"sluice/shared/bank"
	"sluice/shared/gateway"
	"sluice/shared/outbound"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Finding is the result of one rule.
type Finding struct {
	Service string `json:"service"`
	Rule    string `json:"rule"`
	Problem string `json:"problem,omitempty"` // empty: the rule holds
}

// Require fails a test for each rule that does not hold.
func Require(t interface{ Errorf(string, ...any) }, findings []Finding) {
	if len(findings) == 0 {
		t.Errorf("there was no service to test")
	}
	for _, f := range findings {
		if f.Problem != "" {
			t.Errorf("%s: %s: %s", f.Service, f.Rule, f.Problem)
		}
	}
}

// Sample is a payment of one minor unit to an invented payee. The suite makes a few such, each under a new id.
func Sample(account, currency string) payment.Order {
	return payment.Order{
		Request: payment.Request{
			Account: account, Amount: 1, Currency: currency, Channel: "api", Rail: "standard",
			Details: payment.Details{Payee: payment.Payee{Name: "Example Bicycles GmbH", IBAN: "DE89370400440532013000"}, Reference: "Sluice conformance test"},
		},
		Payer: &payment.Payer{Name: "Example Bakery"},
	}
}

func fresh(sample payment.Order) *payment.Order {
	sample.ID, sample.CreatedAt = store.TransferID("conformance", rand.Text()), time.Now().UTC()
	return &sample
}

// report gathers one service's findings.
type report struct {
	service  string
	findings []Finding
}

func (r *report) holds(rule string, problem error) bool {
	finding := Finding{Service: r.service, Rule: rule}
	if problem != nil {
		finding.Problem = problem.Error()
	}
	r.findings = append(r.findings, finding)
	return problem == nil
}

// Run tests every service that a tenant's file names. A live tenant's are only probed, with GET requests.
func Run(ctx context.Context, settings *tenant.Settings, env outbound.Environment, sample payment.Order) (findings []Finding) {
	for step := range saga.Gateway + 1 {
		endpoint := settings.Outside(step.String())
		if endpoint == nil {
			continue
		}
		r, client, path := &report{service: step.String()}, outbound.New(*endpoint, 1, env), ""
		var suite func() []Finding
		switch step {
		case saga.Gateway:
			path = "payments/" + fresh(sample).ID
			suite = func() []Finding {
				return Gateway(ctx, gateway.HTTP{Client: client, Format: gateway.FormatOf(settings.Gateway)}, sample)
			}
		case saga.Balance:
			r.service, path = "ledger", "holds/"+fresh(sample).ID
			suite = func() []Finding { return Ledger(ctx, bank.Ledger{Client: client}, sample) }
		default:
			suite = func() []Finding { return Check(ctx, client, settings.ID, step, sample) }
		}
		if r.probe(ctx, client, env, path) && settings.Mode == tenant.Sandbox {
			r.findings = append(r.findings, suite()...)
		}
		findings = append(findings, r.findings...)
	}
	return findings
}

func refusesCaller(reply outbound.Reply) bool {
	return reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden
}

// probe asks about an id that nobody has used or, with no path, gets a check's URL.
func (r *report) probe(ctx context.Context, client *outbound.Client, env outbound.Environment, path string) bool {
	request := outbound.Request{Method: http.MethodGet, Path: path}
	reply, err := client.Do(ctx, request)
	// A service that takes only POST may well answer 501.
	if err != nil || refusesCaller(reply) || reply.Status >= http.StatusInternalServerError && reply.Status != http.StatusNotImplemented {
		return r.holds("answers, and takes Sluice's credentials", errors.New(outbound.Trouble("it", reply, err)))
	}
	r.holds("answers, and takes Sluice's credentials", nil)
	if path == "" {
		return true
	}
	if reply.Status != http.StatusNotFound {
		err = fmt.Errorf("GET %s answered %d", path, reply.Status)
	}
	usable := r.holds("answers 404 for an id that it never had", err)
	if auth := client.Endpoint.Auth; auth != nil && *auth != (tenant.Auth{CA: auth.CA}) {
		anonymous := client.Endpoint
		anonymous.Auth = &tenant.Auth{CA: auth.CA}
		var problem error
		if reply, err := outbound.New(anonymous, 1, env).Do(ctx, request); err == nil && reply.Status == http.StatusNotFound {
			problem = errors.New("it answered an inquiry that had none")
		}
		r.holds("refuses a caller without credentials", problem)
	}
	return usable
}

// Check tests one check's service.
func Check(ctx context.Context, client *outbound.Client, tenantID string, step saga.Step, sample payment.Order) []Finding {
	r := &report{service: step.String()}
	request := &bank.CheckRequest{
		Order: *fresh(sample), Step: step.String(), Round: 1, CallbackPath: bank.CheckCallbackPath(tenantID), CallbackBy: time.Now().Add(time.Hour).UTC(),
	}
	first, err := bank.AskCheck(ctx, client, request)
	if !r.holds("gives a verdict", err) {
		return r.findings
	}
	request.Round++
	second, err := bank.AskCheck(ctx, client, request)
	if err == nil && first.Verdict != bank.Pending && second.Verdict != first.Verdict {
		err = fmt.Errorf("it said %s and then %s", first.Verdict, second.Verdict)
	}
	r.holds("gives the same verdict when asked again", err)
	return r.findings
}
