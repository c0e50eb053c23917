package e2e

import (
	"net/http"
	"slices"
	"strings"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/saga"
)

var _ = add("the console is served without a key, and its routes read amounts and sum holds", func(s *Session) {
	for path, want := range map[string]string{"/console": "console/app.js", "/console/pages/overview.js": "Throughput", "/console/currencies.js": `"KWD":3`} {
		var file strings.Builder
		s.Must((&apiclient.Client{URL: s.Target.URL}).Get(s.Context(), path, &file))
		if !strings.Contains(file.String(), want) {
			s.Errorf("%s lacks %s", path, want)
		}
	}

	var typed api.Amount
	s.Must(s.Get(s.Context(), "/v1/amounts?currency=eur&typed=1.234,5", &typed))
	if typed != (api.Amount{Amount: 123450, Currency: "EUR"}) {
		s.Errorf("read as %+v", typed)
	}
	s.Refused(s.Get(s.Context(), "/v1/amounts?currency=EUR&typed=1,000", nil), http.StatusUnprocessableEntity, "ambiguous")

	// Other cases share the tenant, so the sum is at least this one's.
	const amount = 76_543
	id := s.Ends(Request(s.Account(amount), amount, Listed()), saga.InReview, saga.CodeSanctions).ID
	s.Eventually("the hold is summed", func() bool {
		var holds api.Holds
		s.Must(s.Get(s.Context(), "/v1/holds", &holds))
		return holds.Complete && holds.Oldest != nil &&
			slices.ContainsFunc(holds.Held, func(h api.Held) bool { return h.Currency == "EUR" && h.Amount.Int64() >= amount })
	})
	s.Must(s.Person(1).Decide(id, "reject"))
})
