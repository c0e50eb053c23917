package e2e

import (
	"net/http"
	"strings"

	"sluice/shared/apiclient"
	"sluice/shared/store"
)

var _ = add("bad input is refused by name, and stores nothing", func(s *Session) {
	account := s.Account(1000)
	good := `{"account":"` + account + `","amount":100,"currency":"EUR","channel":"api","rail":"instant",` +
		`"payee":{"name":"Example Bicycles GmbH","iban":"DE89370400440532013000"}}`
	const invalid = http.StatusUnprocessableEntity
	for _, c := range []struct {
		old, new string
		status   int
		names    string
	}{
		{`}}`, `}`, http.StatusBadRequest, "body"},
		{`"amount":100`, `"amount":100,"colour":"red"`, invalid, "colour"},
		{`"amount":100`, `"amount":100,"amount":900`, http.StatusBadRequest, "amount"},
		{`"amount":100`, `"Amount":100`, invalid, "Amount"},
		{`"amount":100`, `"amount":0`, invalid, "amount"},
		{`"amount":100`, `"amount":-5`, invalid, "amount"},
		{`"amount":100`, `"amount":19.99`, invalid, "amount"},
		{`"amount":100`, `"amount":"100"`, invalid, "amount"},
		{`"amount":100`, `"amount":9007199254740993`, invalid, "amount"},
		{`"amount":100`, `"amount":1e30`, invalid, "amount"},
		{`EUR`, `EUX`, invalid, "currency"},
		{`"api"`, `"fax"`, invalid, "channel"},
		{`3000"`, `3001"`, invalid, "payee.iban"},
		{`DE89370400440532013000`, `DE8937040044053201300`, invalid, "payee.iban"},
		{`Example Bicycles GmbH`, ` .. `, invalid, "payee.name"},
		{account, `a/b`, invalid, "account"},
		{`}}`, `},"execute_on":"2020-01-01"}`, invalid, "execute_on"},
		{`}}`, `},"reference":"` + strings.Repeat("x", 70_000) + `"}`, http.StatusRequestEntityTooLarge, "limit"},
	} {
		key := Unique("bad")
		s.Refused(s.Post(s.Context(), "/v1/transfers", key, strings.NewReader(strings.Replace(good, c.old, c.new, 1)), nil), c.status, c.names)
		s.Refused(s.Get(s.Context(), apiclient.TransferPath(store.TransferID(s.tenant, key)), nil), http.StatusNotFound)
	}
	s.Must(s.Post(s.Context(), "/v1/transfers", Unique("good"), strings.NewReader(good), nil))
	s.Refused(s.Get(s.Context(), "/v1/transfers?cursor=abc", nil), invalid, "cursor")
	s.Refused(s.Get(s.Context(), "/v1/transfers?staus=settled", nil), invalid, "staus")
	s.Refused(s.WithKey(s.Key+"x").Get(s.Context(), "/v1/transfers", nil), http.StatusUnauthorized)
})
