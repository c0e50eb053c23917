package e2e

import (
	"net/http"
	"slices"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/screening"
)

// Listed is a change that pays a party on the sandbox's list, at an account that no review has cleared.
func Listed() func(*payment.Request) {
	number := Unique("n")
	return func(r *payment.Request) {
		r.Payee = payment.Payee{Name: screening.SandboxListedName, BankCode: "021000021", AccountNumber: number}
	}
}

var _ = add("a sanctions match waits for two other people, and is then remembered as false", func(s *Session) {
	account, listed := s.Account(1000), Listed()
	id := s.Ends(Request(account, 100, listed), saga.InReview, saga.CodeSanctions).ID
	s.Balance(account, 900, 100)
	s.Eventually("the queue shows the evidence", func() bool {
		queue, err := apiclient.All[api.Case](s.Context(), s.Client, "/v1/reviews", nil, 0)
		s.Must(err)
		return slices.ContainsFunc(queue, func(c api.Case) bool { return c.ID == id && c.Notes[0].Matches[0].Party == "payee" })
	})
	s.Refused(s.Act(id, "cancel", nil), http.StatusConflict)
	s.Refused(s.Decide(id, "approve"), http.StatusForbidden)
	s.Must(s.Person(1).Decide(id, "approve"))
	s.Refused(s.Person(1).Decide(id, "approve"), http.StatusForbidden)
	s.Rests(id, saga.InReview, saga.CodeSanctions)
	s.Must(s.Person(2).Decide(id, "approve"))
	s.Rests(id, saga.Settled, "")

	s.Ends(Request(account, 100, listed), saga.Settled, "")
	other := s.Ends(Request(account, 100, Listed()), saga.InReview, saga.CodeSanctions)
	s.Must(s.Person(1).Decide(other.ID, "reject"))
	s.Rests(other.ID, saga.Rejected, saga.CodeSanctions)
	s.Balance(account, 800, 0)
})

var _ = add("a listed payer's funds are blocked until two people release them", func(s *Session) {
	account := Unique("listed")
	s.Must(s.Fund(s.Context(), account, screening.SandboxListedName, "EUR", 1000))
	id := s.Ends(Request(account, 100), saga.InReview, saga.CodeSanctions).ID
	s.Must(s.Person(1).Decide(id, "block"))
	s.Rests(id, saga.Blocked, saga.CodeSanctions)
	s.Must(s.Person(1).Decide(id, "release"))
	if blocked := s.Balance(account, 900, 0).Blocked; blocked != 100 {
		s.Fatalf("%d is blocked, want 100", blocked)
	}
	s.Must(s.Person(2).Decide(id, "release"))
	s.Balance(account, 1000, 0)
})
