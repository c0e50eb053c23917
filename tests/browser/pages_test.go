//go:build browser

package browser

import (
	"slices"
	"strings"
	"testing"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/saga"
	"sluice/shared/screening"
	"sluice/tests/e2e"
)

func issue(s *e2e.Session, role access.Role) (key api.IssuedKey) {
	s.Must(s.Post(s.Context(), "/v1/keys", "", api.NewKey{KeyHolder: api.KeyHolder{Holder: "auditor"}, Roles: []access.Role{role}}, &key))
	return key
}

func sendBatch(s *e2e.Session, account, payee string) string {
	var batch struct{ ID string }
	file := strings.NewReader("payee_name,iban,amount,currency,reference\n" + payee + "," + exampleIBAN + ",1.00,EUR,\n")
	s.Must(s.Post(s.Context(), "/v1/batches?account="+account, e2e.Unique("batch"), file, &batch))
	return batch.ID
}

// Each mark names its field, so that a page must show that very field.
func markup(field string) string { return "<img src=x onerror=alert(1)><b>" + field + "</b>" }

func TestMarkupStaysTextOnEveryPage(t *testing.T) {
	s, p := start(t)
	s.Must(s.Fund(s.Context(), "marked", markup("holder"), "EUR", 10_000))
	held := s.Ends(e2e.Request("marked", 100, e2e.Listed(), e2e.Reference(markup("held"))), saga.InReview, saga.CodeSanctions).ID
	batch := sendBatch(s, "marked", markup("line"))
	showsAsText := func(fields ...string) {
		t.Helper()
		for _, field := range fields {
			p.sees(markup(field))
		}
		if made := p.texts("b, img[src=x], [role=alert]"); len(made) > 0 {
			t.Errorf("%s has markup or an error: %q", call[string](p, `() => location.hash`), made)
		}
	}

	p.signIn(keyOf(s, 1))
	p.fillTransfer("marked", "5", markup("payee"), markup("reference"))
	showsAsText("payee", "reference")
	p.confirm("Send")
	p.hasStatus("Settled")
	showsAsText("payee", "reference")
	p.open("#/reviews")
	p.press("Approve")
	p.enter("note", markup("note"))
	p.confirm("Approve")

	for _, page := range [][]string{
		{"overview"}, {"overview?range=1h"}, {"overview?range=24h"}, {"overview?range=30d"},
		{"transfers", "payee", "reference", "held"}, {"transfers?q=" + markup("query"), "query"}, {"transfers/" + held, "held", "note"},
		{"reviews", "held", "note"}, {"exceptions"}, {"queues?step=gateway"}, {"accounts", "holder"}, {"accounts/marked", "holder"},
		{"batches"}, {"batches/" + batch, "line"}, {"upload"}, {"send"},
	} {
		p.open("#/" + page[0])
		showsAsText(page[1:]...)
	}
	p.open("#/transfers/" + held)
	p.sees(screening.SandboxListedName)

	p.signIn(s.Credentials.Operator)
	for _, page := range [][2]string{
		{"tenants", "Globex Payments"}, {"quarantine", "Nothing is in quarantine"}, {"overview?tenant=acme", held},
		{"exceptions?tenant=initech", "Pauses"}, {"queues?tenant=initech&step=fraud", "no dead letters"}, {"transfers?tenant=acme", "cannot open this page"},
	} {
		p.open("#/" + page[0])
		p.sees(page[1])
		showsAsText()
	}
}

func TestAReadOnlyKeySeesNoActions(t *testing.T) {
	s, p := start(t)
	account := s.Account(1000)
	scheduled := s.Ends(e2e.Request(account, 100, e2e.NextWeek), saga.Scheduled, "").ID
	held := s.Ends(e2e.Request(account, 100, e2e.Listed()), saga.InReview, saga.CodeSanctions).ID
	batch := sendBatch(s, account, screening.SandboxListedName)
	p.signIn(issue(s, access.Read).Key)
	if menu := p.texts("aside a"); !slices.Equal(menu, []string{"Overview", "Transfers", "Accounts", "Batches"}) {
		t.Errorf("the menu is %q", menu)
	}

	reading := []string{"Filter", "Find", "Transfers", "Download CSV", "Download pain.002"}
	for _, page := range []string{
		"overview", "transfers", "transfers/" + scheduled, "transfers/" + held, "accounts", "accounts/" + account, "batches", "batches/" + batch,
		"send", "upload", "reviews", "exceptions", "queues", "tenants",
	} {
		p.open("#/" + page)
		for _, label := range p.texts("main button, main .button") {
			if !slices.Contains(reading, label) {
				t.Errorf("%s offers %q", page, label)
			}
		}
		if text := p.text(); strings.Contains(text, saga.CodeSanctions) || strings.Contains(text, "BLOKHADIN") {
			t.Errorf("%s says why compliance stopped a transfer:\n%s", page, text)
		}
	}
}

func TestAmountsAreExactAndHaveISODigits(t *testing.T) {
	s, p := start(t)
	initech := s.WithKey(s.Credentials.Tenants["initech"][0])
	// CLDR gives IQD no decimals, and a float loses the last cent of the largest amount.
	for currency, amount := range map[string]int64{"JPY": 1234, "IQD": 1234, "EUR": 1<<53 - 1} {
		s.Must(initech.Fund(s.Context(), currency, "Example Ltd", currency, amount))
	}
	s.Must(initech.Fund(s.Context(), "more", "Example Ltd", "EUR", 2))
	initech.Ends(e2e.Request("EUR", 1<<53-1, e2e.Listed()), saga.InReview, saga.CodeSanctions)
	initech.Ends(e2e.Request("more", 2, e2e.Listed()), saga.InReview, saga.CodeSanctions)

	p.signIn(initech.Key)
	p.sees("€90,071,992,547,409.93") // held: 2^53 + 1, which no float holds
	p.open("#/accounts")
	p.sees("¥1,234", "IQD\u00a01.234", "€90,071,992,547,409.91")
}

func TestAHiddenTabDoesNotPoll(t *testing.T) {
	s, p := start(t)
	p.signIn(keyOf(s, 0))
	// The page's timers are collected and fired by hand, so that the test need not wait for them.
	call[bool](p, `() => {
		const realFetch = fetch;
		Object.assign(window, { timers: [], fetches: 0, setTimeout: (run) => timers.push(run), clearTimeout() {} });
		window.fetch = (...args) => { fetches++; return realFetch(...args); };
		window.hide = (hidden) => {
			Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
			document.dispatchEvent(new Event('visibilitychange'));
		};
		return true;
	}`)
	p.open("#/accounts")
	requests := call[[]int](p, `() => {
		const count = (step) => { fetches = 0; step(); return fetches; };
		return [count(() => { hide(true); timers.splice(0).forEach((run) => run()); }), count(() => hide(false))];
	}`)
	if !slices.Equal(requests, []int{0, 1}) {
		t.Errorf("requests while hidden, and on coming back: %v", requests)
	}
}
