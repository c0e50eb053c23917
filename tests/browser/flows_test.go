//go:build browser

package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

const exampleIBAN = "DE89 3704 0044 0532 0130 00"

// start serves the sample tenants under /stage, as API Gateway does. Each filter may fail a reply on its way back.
func start(t *testing.T, filters ...func(*http.Response)) (*e2e.Session, *tab) {
	t.Helper()
	return visit(t, harness.Start(t, harness.Options(t)), filters...)
}

func visit(t *testing.T, server *harness.Server, filters ...func(*http.Response)) (*e2e.Session, *tab) {
	t.Helper()
	target, err := url.Parse(server.Target.URL)
	harness.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(r *http.Response) error {
		for _, filter := range filters {
			filter(r)
		}
		return nil
	}
	stage := httptest.NewServer(http.StripPrefix("/stage", proxy))
	t.Cleanup(stage.Close)
	return server.Session(t, "acme"), newTab(t, stage.URL+"/stage")
}

func keyOf(s *e2e.Session, person int) string { return s.Credentials.Tenants["acme"][person] }

func transfersOf(s *e2e.Session) []payment.Transfer {
	all, err := apiclient.All[payment.Transfer](s.Context(), s.Client, "/v1/transfers", nil, 0)
	s.Must(err)
	return all
}

func (p *tab) fillTransfer(account, amount, payee, reference string) {
	p.Helper()
	p.open("#/send")
	for _, field := range [][2]string{{"account", account}, {"amount", amount}, {"payee", payee}, {"number", exampleIBAN}, {"reference", reference}} {
		p.enter(field[0], field[1])
	}
	p.press("Continue")
}

func TestSigningIn(t *testing.T) {
	s, p := start(t)
	p.expectStatus(http.StatusUnauthorized)
	p.do(chromedp.Navigate(p.url + "/console/#key=" + keyOf(s, 0)))
	p.sees("sandbox-user-1", "No transfers in this period")
	if kept := call[string](p, `() => location.href + JSON.stringify(localStorage) + document.cookie`); strings.Contains(kept, "sk_") {
		t.Error("the key is kept outside the tab's session:", kept)
	}
	p.do(chromedp.Reload())
	p.sees("sandbox-user-1")

	p.press("Sign out")
	p.enter("key", "sk_test_wrong")
	p.press("Sign in")
	p.until("the refusal", `() => document.querySelector('[role=alert]') && sessionStorage.length === 0`)

	key := issue(s, "read")
	p.enter("key", key.Key)
	p.press("Sign in")
	p.sees("Overview")
	s.Must(s.Post(s.Context(), "/v1/keys/"+key.ID+"/revoke", "", nil, nil))
	p.open("#/transfers")
	p.sees("Your key has expired or been revoked")
}

func TestSendingPaysOnceDespiteALostReplyAndADoubleClick(t *testing.T) {
	var lost atomic.Bool
	s, p := start(t, func(r *http.Response) {
		if r.StatusCode == http.StatusAccepted && lost.CompareAndSwap(false, true) {
			r.StatusCode = http.StatusGatewayTimeout
		}
	})
	p.expectStatus(http.StatusUnprocessableEntity)
	p.expectStatus(http.StatusGatewayTimeout)
	account := s.Account(500_000)
	p.signIn(keyOf(s, 0))
	p.fillTransfer(account, "1,234", "Example Bicycles GmbH", "INV 7/1")
	p.sees("Ambiguous amount")
	p.enter("amount", "1.234,56")
	p.press("Continue")
	p.sees("Send €1,234.56?")
	p.press("Send")
	p.sees("answered 504")
	p.press("Go back")
	p.press("Continue")
	p.pressTimes("Send", 2)
	p.hasStatus("Settled")
	s.Balance(account, 500_000-123_456, 0)
	p.until("four checks that start together", `() => {
		const rows = [...document.querySelectorAll('.waterfall tbody tr')].filter((row) => row.textContent.includes('passed'));
		return rows.length === 4 && new Set(rows.map((row) => row.cells[1].textContent)).size === 1;
	}`)

	sent := transfersOf(s)
	if len(sent) != 1 {
		t.Fatalf("%d transfers were made", len(sent))
	}
	for _, text := range []string{sent[0].ID, sent[0].Reference, sent[0].GatewayReference} {
		p.open("#/accounts")
		p.key("/")
		call[bool](p, `(text) => document.execCommand('insertText', false, text)`, text)
		p.do(chromedp.KeyEvent(kb.Enter))
		p.sees("Transfers whose id", "Example Bicycles GmbH")
	}
}

func TestTwoPeopleApproveAReview(t *testing.T) {
	s, p := start(t)
	account := s.Account(1000)
	id := s.Ends(e2e.Request(account, 100, e2e.Listed()), saga.InReview, saga.CodeSanctions).ID
	p.signIn(keyOf(s, 0))
	p.sees("€1.00", id) // held, and the oldest unfinished
	p.open("#/reviews")
	p.sees("BLOKHADIN, Viktor", "You submitted this")
	if slices.Contains(p.texts("button"), "Approve") {
		t.Error("the submitter is offered approval")
	}

	p.signIn(keyOf(s, 1))
	p.press("Approve")
	p.confirm("Approve")
	p.sees("1 of 2 approvals", "You have approved this")
	s.Balance(account, 900, 100)

	p.signIn(keyOf(s, 2))
	p.press("Approve")
	p.confirm("Approve")
	p.sees("Nothing is waiting for review")
	s.Rests(id, saga.Settled, "")
}

func TestReplayingOneAndThenAll(t *testing.T) {
	s, p := start(t)
	account := s.Account(1000)
	var ids []string
	for amount := range int64(3) {
		sent, err := s.Send(s.Context(), e2e.Request(account, 100+amount, e2e.Reference("simulate:stall")))
		s.Must(err)
		ids = append(ids, sent.ID)
	}
	p.signIn(keyOf(s, 0))
	for _, id := range ids {
		s.Rests(id, saga.Stalled, saga.CauseUnknown)
	}
	p.open("#/transfers/" + ids[0])
	p.hasStatus("Stalled")
	p.press("Replay")
	p.confirm("Replay")
	p.hasStatus("Settled")

	p.signIn(s.Credentials.Operator)
	p.open("#/tenants")
	p.press("Acme Bank")
	p.press("Exceptions")
	p.press("Replay all stalled")
	p.sees("Replay 2 stalled transfers?", "€2.03")
	p.confirm("Replay all")
	p.sees("Nothing needs a person")
	for _, id := range ids {
		s.Rests(id, saga.Settled, "")
	}
	s.Balance(account, 1000-303, 0)
}

func TestCancellingAsksFirst(t *testing.T) {
	s, p := start(t)
	id := s.Ends(e2e.Request(s.Account(1000), 100, e2e.NextWeek), saga.Scheduled, "").ID
	p.signIn(keyOf(s, 0))
	p.open("#/transfers/" + id)
	p.press("Cancel transfer")
	p.confirm("Go back")
	s.Rests(id, saga.Scheduled, "")
	p.press("Cancel transfer")
	p.confirm("Cancel transfer")
	p.hasStatus("Cancelled")
}

func (p *tab) upload(account, lines string) {
	p.Helper()
	file := filepath.Join(p.TempDir(), "payments.csv")
	harness.Must(p, os.WriteFile(file, []byte("payee_name,iban,amount,currency,reference\n"+lines), 0o600))
	p.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{file}))
	p.enter("account", account)
	p.press("Continue")
	p.pressTimes("Upload and pay", 2)
}

func TestUploadingABatch(t *testing.T) {
	s, p := start(t)
	p.expectStatus(http.StatusUnprocessableEntity)
	p.expectStatus(http.StatusConflict)
	account := s.Account(10_000)
	p.signIn(keyOf(s, 0))
	p.open("#/upload")
	p.upload(account, "Example One,DE00 1234,10.00,EUR,first\nExample Two,"+exampleIBAN+",1.00,EUR,second\n")
	p.sees("Line 2", "tick “Skip faulty payments”")
	p.press("Go back")

	p.upload(account, "Example One,"+exampleIBAN+",10.00,EUR,first\nExample Two,"+exampleIBAN+",20.50,EUR,simulate:reject\n")
	p.hasStatus("Finished")
	p.sees("2 payments", "€30.50", "Settled 1", "Rejected 1", "Account closed (AC04)")
	s.Balance(account, 9000, 0)

	longer := "Example One," + exampleIBAN + ",10.00,EUR,first\nExample Three," + exampleIBAN + ",5.00,EUR,third\n"
	p.open("#/upload")
	p.upload(account, longer)
	p.sees("tick “Skip repeated payments”", "tick “Pay repeated payments again”")
	p.press("Go back")
	p.do(chromedp.Click(chromedp.CSS("[name=skip_duplicates]")))
	p.upload(account, longer)
	p.hasStatus("Finished")
	p.sees("1 repeated payment left out")
	s.Balance(account, 8500, 0)
}
