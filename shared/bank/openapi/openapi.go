// Package openapi describes what a bank must implement, from the types that Sluice sends and reads.
package openapi

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/bank"
	"sluice/shared/bank/reference"
	"sluice/shared/gateway"
	"sluice/shared/payment"
)

//go:generate go test . -run TestThePublishedDocumentIsCurrent -rewrite

type builder struct{ *huma.OpenAPI }

// Document has the reference bank's paths.
func Document() *huma.OpenAPI {
	b := builder{&huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "What Sluice calls at a bank", Version: "1", Description: "Each service is optional, and has a URL of its own in the " +
			"tenant's file, in place of the first part of these paths (for a check, of the whole path). Any call may come more than once, late or " +
			"beside another. Amounts are integers in minor units. Callbacks are in Sluice's own OpenAPI document; docs/connecting.md has the rules."},
		Components: &huma.Components{Schemas: huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)},
	}}
	b.gateway("json", reference.GatewayPath, jsonOf[payment.Order](b), jsonOf[gateway.Status](b))
	b.gateway("iso20022", reference.ISOPath, xml("A pacs.008.001.08 of one transaction."), xml("A pacs.002 or, once returned, a pacs.004, that quotes the id."))

	holds, state := reference.LedgerPath+"/holds", jsonOf[bank.Hold](b)
	b.post("hold", holds, "Hold funds. The first answer for an id stands, a refusal too, and a released id is never held.", jsonOf[payment.Order](b), state, true)
	b.post("capture", holds+"/{id}/capture", "Debit held funds, once.", jsonOf[bank.Posting](b), state, true)
	b.post("release", holds+"/{id}/release", "Give held funds back. For an unknown id, record it as released, which fences a late hold.", jsonOf[bank.Posting](b), state, true)
	b.post("return", holds+"/{id}/return", "Credit the return of a captured payment, once.", jsonOf[bank.Posting](b), state, true)
	b.inquiry("find-hold", holds, state)

	b.post("check", reference.ChecksPath+"{step}", "Judge a transfer. Once decided, give the same verdict whenever asked.", jsonOf[bank.CheckRequest](b), jsonOf[bank.Ruling](b), false)

	for _, schema := range b.Components.Schemas.Map() {
		schema.AdditionalProperties = true // each side ignores fields that it does not know
	}
	return b.OpenAPI
}

type content = map[string]*huma.MediaType

func jsonOf[T any](b builder) content {
	return content{"application/json": {Schema: b.Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}}
}

func xml(description string) content {
	return content{gateway.XML: {Schema: &huma.Schema{Type: huma.TypeString, Description: description}}}
}

func (b builder) gateway(protocol, base string, order, status content) {
	b.post("pay-"+protocol, base+"/payments", "Pay, once for each Idempotency-Key, which is the transfer's id.", order, status, true)
	b.inquiry("find-payment-"+protocol, base+"/payments", status)
}

func (b builder) post(id, path, summary string, request, reply content, keyed bool) {
	op := &huma.Operation{
		OperationID: id, Method: http.MethodPost, Path: path, Summary: summary,
		RequestBody: &huma.RequestBody{Required: true, Content: request},
		Responses: map[string]*huma.Response{
			"200":     {Description: "How it stands now.", Content: reply},
			"429":     {Description: "Nothing was done. Sluice tries again later."},
			"default": {Description: "The outcome is unknown. Sluice asks, or tries again."},
		},
	}
	if keyed {
		op.Parameters = []*huma.Param{text("Idempotency-Key", "header")}
	}
	b.add(op)
}

func (b builder) inquiry(id, collection string, reply content) {
	b.add(&huma.Operation{
		OperationID: id, Method: http.MethodGet, Path: collection + "/{id}", Summary: "Say how it stands, and change nothing.",
		Responses: map[string]*huma.Response{
			"200": {Description: "How it stands now.", Content: reply},
			"404": {Description: "No request with this id was ever received. Never answer this from a copy that lags."},
		},
	})
}

func (b builder) add(op *huma.Operation) {
	for _, name := range []string{"id", "step"} {
		if strings.Contains(op.Path, "{"+name+"}") {
			op.Parameters = append(op.Parameters, text(name, "path"))
		}
	}
	b.AddOperation(op)
}

func text(name, in string) *huma.Param {
	return &huma.Param{Name: name, In: in, Required: true, Schema: &huma.Schema{Type: huma.TypeString}}
}
