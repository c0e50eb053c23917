package local

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/functions/api"
	refresh "sluice/functions/lists"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/screening"
	"sluice/shared/screening/lists"
	"sluice/shared/store"
	"sluice/shared/watchlist"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// Every listed party here is invented.
var (
	listedPerson = screening.Entry{List: "TEST", UID: "1", Kind: screening.Person, Name: "ORVANE, Telmo Quill"}
	listedFirm   = screening.Entry{List: "TEST", UID: "2", Name: "Zarnubek Dredging Ltd"}
)

func publish(t *testing.T, server *harness.Server, entries ...screening.Entry) {
	t.Helper()
	harness.Must(t, watchlist.Publish(t.Context(), server.Store, screening.Build(entries), time.Now()))
}

func payingTo(name string) func(*payment.Request) {
	return func(r *payment.Request) { r.Payee.Name = name }
}

func approve(s *e2e.Session, id string) {
	s.Helper()
	s.Must(s.Person(1).Decide(id, "approve"))
	s.Must(s.Person(2).Decide(id, "approve"))
}

func issue(t *testing.T, server *harness.Server, tenant string, roles ...access.Role) *e2e.Session {
	t.Helper()
	settings, err := server.Store.Tenants.Get(t.Context(), tenant)
	harness.Must(t, err)
	key, _, err := access.Issue(t.Context(), server.Store, settings, access.Key{Holder: "clerk", Person: "clerk", Roles: roles})
	harness.Must(t, err)
	return (&e2e.Session{T: t, Target: server.Target}).WithKey(key)
}

func TestAClearanceLapsesWithItsEntryOrItsTime(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t, `{id: acme, mode: sandbox}`, `{id: brief, mode: sandbox, sanctions: {cleared_for: 1s}}`))
	publish(t, server, listedPerson)
	cleared := func(s *e2e.Session) payment.Request {
		request := e2e.Request(s.Account(100_000), 100, payingTo("Telmo Quill Orvane"))
		id := s.Ends(request, saga.InReview, saga.CodeSanctions).ID
		approve(s, id)
		s.Rests(id, saga.Settled, "")
		return request
	}
	s, brief := server.Session(t, "acme"), server.Session(t, "brief")
	expiring, request := cleared(brief), cleared(s)
	publish(t, server, listedPerson, listedFirm)
	s.Ends(request, saga.Settled, "")
	s.Eventually("the brief clearance has expired", func() bool {
		paid, err := brief.Pay(t.Context(), expiring)
		return err == nil && paid.Status == saga.InReview
	})

	changed := listedPerson
	changed.BirthDates = []string{"1961"}
	publish(t, server, changed, listedFirm)
	s.Ends(request, saga.InReview, saga.CodeSanctions)
}

func TestATransferThatWaitedIsScreenedAgainstTheNewLists(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t))
	publish(t, server, listedPerson)
	s := server.Session(t, "acme")
	account := s.Account(1000)
	reviewed := s.Ends(e2e.Request(account, 100, payingTo("Telmo Quill Orvane")), saga.InReview, saga.CodeSanctions)
	pause := func(paused bool) {
		_, err := store.Amend(t.Context(), server.Store, store.ControlsKey("acme"), func(c *store.Controls) error {
			c.GatewayPaused = paused
			return nil
		})
		s.Must(err)
	}
	pause(true)
	waiting, err := s.Send(t.Context(), e2e.Request(account, 100, payingTo("Zarnubek Dredging Ltd")))
	s.Must(err)
	s.Eventually("it is parked at the gateway", func() bool {
		parked, err := server.Store.ShowOne(t.Context(), port.Consistent, "acme", waiting.ID)
		return err == nil && parked.Parked
	})

	publish(t, server, listedPerson, listedFirm)
	pause(false)
	s.Rests(waiting.ID, saga.InReview, saga.CodeSanctions)
	approve(s, reviewed.ID) // screened again too, and the match that was approved does not stop it twice
	s.Rests(reviewed.ID, saga.Settled, "")
	events, err := s.Timeline(t.Context(), reviewed.ID)
	s.Must(err)
	if !strings.Contains(fmt.Sprint(events), "rescreened") {
		t.Errorf("the approved transfer was not screened again: %v", events)
	}
}

func TestOnlyReviewersSeeWhyComplianceStoppedATransfer(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t))
	s, clerk := server.Session(t, "acme"), issue(t, server, "acme", access.Payments, access.Read)
	account := s.Account(500_000)
	matched := clerk.Ends(e2e.Request(account, 100, e2e.Listed()), saga.InReview, saga.CodeNeutral)
	fraud := clerk.Ends(e2e.Request(account, 250_000, func(r *payment.Request) { r.Channel, r.Rail = "mobile", "wire" }), saga.Rejected, saga.CodeNeutral)
	for _, path := range []string{
		"/v1/transfers", "/v1/events", "/v1/statistics?group_by=reason",
		apiclient.TransferPath(matched.ID) + "/events", apiclient.TransferPath(fraud.ID) + "/events",
	} {
		for who, sees := range map[*e2e.Session]bool{clerk: false, s: true} {
			var text strings.Builder
			s.Must(who.Get(t.Context(), path, &text))
			told := false
			for _, word := range []string{saga.CodeSanctions, saga.CodeFraud, "flagged", "sanctions list", "mobile-wire"} {
				told = told || strings.Contains(text.String(), word)
			}
			if told != sees {
				t.Errorf("%s, for a reviewer (%t), says %s", path, sees, &text)
			}
		}
	}
}

func TestALiveTenantPaysOnlyOnFreshLists(t *testing.T) {
	t.Parallel()
	gateway := harness.NewGateway(t, nil)
	server := harness.Start(t, harness.Options(t, fmt.Sprintf(`{id: bank, mode: live, gateway: {url: %q}}`, gateway.URL)))
	s := issue(t, server, "bank", access.TenantRoles...)
	account := s.Account(1000)
	waits := func() string {
		sent, err := s.Send(t.Context(), e2e.Request(account, 100))
		s.Must(err)
		s.Eventually("screening has failed", func() bool {
			events, err := s.Timeline(t.Context(), sent.ID)
			return err == nil && strings.Contains(fmt.Sprint(events), saga.CauseLists)
		})
		return sent.ID
	}
	withNone := waits()
	s.Balance(account, 1000, 0)

	var listed atomic.Int64
	publisher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<CONSOLIDATED_LIST><INDIVIDUALS>")
		for n := range listed.Load() {
			fmt.Fprintf(w, "<INDIVIDUAL><FIRST_NAME>Telmo Quill</FIRST_NAME><SECOND_NAME>ORVANE</SECOND_NAME><REFERENCE_NUMBER>X.%d</REFERENCE_NUMBER></INDIVIDUAL>", n)
		}
		_, _ = io.WriteString(w, "</INDIVIDUALS></CONSOLIDATED_LIST>")
	}))
	defer publisher.Close()
	job := refresh.From(server.Store, []lists.Source{{List: lists.UN, URL: publisher.URL}})
	listed.Store(4)
	s.Must(job(t.Context()))
	s.Rests(withNone, saga.Settled, "")
	var screened api.List[api.Screening]
	s.Must(s.Post(t.Context(), "/v1/screenings", "", api.ScreeningRequest{Parties: []api.Party{{Name: "Orvane Telmo Quill"}, {Name: screening.SandboxListedName}}}, &screened))
	if screened.Data[0].Result != "hit" || screened.Data[0].Hits[0].List != lists.UN || screened.Data[1].Result != "clear" {
		t.Errorf("screened as %+v", screened.Data)
	}

	_, err := store.Amend(t.Context(), server.Store, store.ListsKey, func(l *store.Lists) error {
		l.CheckedAt = l.CheckedAt.AddDate(0, 0, -4)
		return nil
	})
	s.Must(err)
	listed.Store(2)
	if err := job(t.Context()); err == nil {
		t.Error("a list of half the size was taken")
	}
	withStale := waits()
	listed.Store(4)
	s.Must(job(t.Context()))
	s.Rests(withStale, saga.Settled, "")
}
