package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

var _ = add("mandates, freezing and closing decide who may pay", func(s *Session) {
	account := s.Account(300)
	by := func(initiator string) func(*payment.Request) {
		return func(r *payment.Request) { r.Initiator = initiator }
	}
	post := func(action string) error {
		return s.Post(s.Context(), apiclient.AccountPath(account)+action, "", nil, nil)
	}
	s.Must(s.Patch(account, api.AccountRules{Mandates: []ledger.Mandate{{Initiator: "clerk", Rails: []string{"instant"}, MaxAmount: new(int64(100))}}}))
	s.Ends(Request(account, 101, by("clerk")), saga.Rejected, saga.CodeNotEntitled)
	s.Ends(Request(account, 100, by("visitor")), saga.Rejected, saga.CodeNotEntitled)
	s.Ends(Request(account, 100, by("clerk")), saga.Settled, "")

	s.Must(s.Patch(account, map[string]any{"mandates": []string{}}))
	s.Must(post("/freeze"))
	s.Ends(Request(account, 100), saga.Rejected, saga.CodeNotEntitled)
	s.Must(post("/unfreeze"))
	s.Ends(Request(account, 100), saga.Settled, "")

	s.Refused(post("/close"), http.StatusConflict, "funds")
	withdrawals := apiclient.AccountPath(account) + "/withdrawals"
	s.Refused(s.Post(s.Context(), withdrawals, Unique("key"), api.NewMovement{Amount: 101}, nil), http.StatusConflict, "insufficient")
	s.Must(s.Post(s.Context(), withdrawals, Unique("key"), api.NewMovement{Amount: 100}, nil))
	s.Must(post("/close"))
	s.Refused(post("/unfreeze"), http.StatusConflict, "closed")
	s.Refused(s.Fund(s.Context(), account, "Example Bakery", "EUR", 0), http.StatusConflict, "exists")
})

var _ = add("lists, the statement and the allowance agree with what was paid", func(s *Session) {
	account, reference := s.Account(1000), Unique("invoice")
	s.Must(s.Patch(account, api.AccountRules{Limits: []api.Limit{{Rail: "instant", Monthly: new(int64(900))}}}))
	first := s.Ends(Request(account, 100, Reference(reference)), saga.Settled, "")
	refused := s.Ends(Request(account, 200, Reference("simulate:reject")), saga.Rejected, "AC04")
	returned := s.Ends(Request(account, 300, Reference("simulate:return:AC01")), saga.Returned, "AC01")
	waiting := s.Ends(Request(account, 400, NextWeek), saga.Scheduled, "")

	for query, want := range map[string][]string{
		"limit=1&account=" + account:                  {waiting.ID, returned.ID, refused.ID, first.ID},
		"status=settled&account=" + account:           {first.ID},
		"status=rejected&account=" + account:          {refused.ID},
		"status=scheduled&account=" + account:         {waiting.ID},
		"reference=" + reference:                      {first.ID},
		"gateway_reference=" + first.GatewayReference: {first.ID},
		"to=2020-01-01&account=" + account:            nil,
		"account=" + account + "&from=" + returned.CreatedAt.Format("2006-01-02T15:04:05.000000Z"): {waiting.ID, returned.ID},
	} {
		filters, err := url.ParseQuery(query)
		s.Must(err)
		s.Eventually(fmt.Sprint(query, " lists ", want), func() bool {
			transfers, err := apiclient.All[payment.Transfer](s.Context(), s.Client, "/v1/transfers", filters, 0)
			s.Must(err)
			return slices.EqualFunc(transfers, want, func(t payment.Transfer, id string) bool { return t.ID == id })
		})
	}

	want := []string{"return 300 900", "payment -300 600", "payment -100 900", "deposit 1000 1000"}
	s.Eventually(fmt.Sprint("the statement reads ", want), func() bool {
		lines, err := apiclient.All[api.StatementLine](s.Context(), s.Client, apiclient.AccountPath(account)+"/statement", url.Values{"limit": {"3"}}, 0)
		s.Must(err)
		return slices.EqualFunc(lines, want, func(l api.StatementLine, text string) bool {
			return fmt.Sprint(l.Type, " ", l.Amount, " ", l.Balance) == text
		})
	})
	s.Eventually("the account is listed", func() bool {
		accounts, err := apiclient.All[api.Account](s.Context(), s.Client, "/v1/accounts", nil, 0)
		s.Must(err)
		return slices.ContainsFunc(accounts, func(a api.Account) bool { return a.ID == account && a.Available == 900 })
	})

	// The refused payment gave its allowance back; the returned one was made, and keeps it.
	allowances, err := apiclient.All[api.Allowance](s.Context(), s.Client, apiclient.AccountPath(account)+"/allowance", nil, 0)
	s.Must(err)
	if *allowances[len(allowances)-1].MonthlyRemaining != 500 {
		s.Errorf("%d is left of the month, want 500", *allowances[len(allowances)-1].MonthlyRemaining)
	}
})
