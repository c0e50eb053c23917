// Package e2e is the end-to-end suite. It is written once, sees only the API, and runs against both platforms.
package e2e

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

// Target is a deployment of the sample tenants, acme and globex among them.
type Target struct {
	URL         string
	Credentials access.Credentials
	// Emulated shrinks the cases that send many transfers, for a platform that takes a few a second.
	Emulated bool
	// Bank, if set, keeps the tenant's money.
	Bank *Bank
}

type testCase struct {
	name string
	run  func(*Session)
}

var cases []testCase

// add puts a case in the suite, from the file that holds it.
func add(name string, run func(*Session)) bool { //nolint:unparam // the result lets a declaration call it
	cases = append(cases, testCase{name, run})
	return true
}

// Run runs every case, side by side, and returns when all have finished. Each uses accounts of its own.
func Run(t *testing.T, target Target) {
	t.Run("suite", func(t *testing.T) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				c.run(target.Session(t, "acme"))
			})
		}
	})
}

// Session is a test's use of one key. Its methods fail the test on anything unexpected.
type Session struct {
	*testing.T
	Target
	*apiclient.Client
	tenant string
}

// Session uses a sandbox's first key.
func (target Target) Session(t *testing.T, tenant string) *Session {
	return (&Session{T: t, Target: target, tenant: tenant}).Person(0)
}

// Person uses another of the sandbox's three keys.
func (s *Session) Person(n int) *Session { return s.WithKey(s.Credentials.Tenants[s.tenant][n]) }

// WithKey uses any key.
func (s *Session) WithKey(key string) *Session {
	client := &apiclient.Client{URL: s.Target.URL, Key: key}
	if s.Emulated {
		client.HTTP = &http.Client{Transport: patient{}}
	}
	return &Session{s.T, s.Target, client, s.tenant}
}

// Must fails the test on an error.
func (s *Session) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Refused checks that an error is an HTTP status whose problem mentions every one of the words.
func (s *Session) Refused(err error, status int, words ...string) {
	s.Helper()
	problem, ok := errors.AsType[*apiclient.Problem](err)
	if !ok || problem.Status != status {
		s.Fatalf("got %v, want status %d", err, status)
	}
	for _, word := range words {
		if !strings.Contains(problem.Error(), word) {
			s.Errorf("%q does not mention %q", problem, word)
		}
	}
}

// Eventually waits for a condition that a read model or a timer will bring about.
func (s *Session) Eventually(what string, holds func() bool) {
	s.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for pause := 5 * time.Millisecond; !holds(); pause = min(2*pause, time.Second) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting until", what)
		}
		time.Sleep(pause)
	}
}

// Unique is a fresh id.
func Unique(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:12]) }

// Account opens an account in euros.
func (s *Session) Account(deposit int64) string {
	s.Helper()
	id := Unique("e2e")
	s.Must(s.Fund(s.Context(), id, "Example Bakery", "EUR", deposit))
	return id
}

// Request is an ordinary payment to an invented payee, after any changes.
func Request(account string, amount int64, changes ...func(*payment.Request)) payment.Request {
	r := payment.Request{
		Account: account, Amount: amount, Currency: "EUR", Channel: "api", Rail: "instant",
		Details: payment.Details{Payee: payment.Payee{Name: "Example Bicycles GmbH", IBAN: "DE89370400440532013000"}},
	}
	for _, change := range changes {
		change(&r)
	}
	return r
}

// Reference is a change that sets the reference.
func Reference(text string) func(*payment.Request) {
	return func(r *payment.Request) { r.Reference = text }
}

// Ends sends a transfer and checks where it comes to rest.
func (s *Session) Ends(request payment.Request, status saga.Status, code string) payment.Transfer {
	s.Helper()
	sent, err := s.Send(s.Context(), request)
	s.Must(err)
	return s.Rests(sent.ID, status, code)
}

// Rests waits for a transfer and checks its status and reason code.
func (s *Session) Rests(id string, status saga.Status, code string) (transfer payment.Transfer) {
	s.Helper()
	s.Eventually(id+" comes to rest", func() bool {
		transfer = payment.Transfer{}
		s.Must(s.Get(s.Context(), apiclient.TransferPath(id)+"?wait=20s", &transfer))
		return transfer.Status != saga.Pending && transfer.Status != saga.Submitted
	})
	var reason payment.Reason
	if transfer.Reason != nil {
		reason = *transfer.Reason
	}
	if transfer.Status != status || reason.Code != code {
		s.Fatalf("%s is %s %v, want %s %s", id, transfer.Status, reason, status, code)
	}
	return transfer
}

// Act posts to one of a transfer's routes.
func (s *Session) Act(id, action string, body any) error {
	return s.Post(s.Context(), apiclient.TransferPath(id)+"/"+action, "", body, nil)
}

// Decide posts a review decision.
func (s *Session) Decide(id, decision string) error {
	return s.Act(id, "review", api.Decision{Decision: decision, Note: "Checked by telephone."})
}

// Balance checks an account's money.
func (s *Session) Balance(id string, available, held int64) (account api.Account) {
	s.Helper()
	if s.Bank == nil {
		s.Must(s.Get(s.Context(), apiclient.AccountPath(id), &account))
	} else { // the release of blocked funds has no status to wait for
		s.Eventually("the bank's balance is right", func() bool {
			account = s.balanceAtBank(id)
			return account.Available == available && account.Held == held
		})
	}
	if account.Available != available || account.Held != held {
		s.Fatalf("%s has %d available and %d held, want %d and %d", id, account.Available, account.Held, available, held)
	}
	return account
}

// Patch changes an account.
func (s *Session) Patch(id string, body any) error {
	_, err := s.Do(s.Context(), apiclient.Request{Method: http.MethodPatch, Path: apiclient.AccountPath(id), Body: body}, nil)
	return err
}
