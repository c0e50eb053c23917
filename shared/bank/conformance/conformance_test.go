package conformance_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/shared/bank/conformance"
	"sluice/shared/bank/reference"
	"sluice/shared/outbound"
	"sluice/tenants"
)

// flaw answers a request itself and reports true, or leaves it to the reference bank.
type flaw func(w http.ResponseWriter, r *http.Request, bank *reference.Bank) bool

func run(t *testing.T, mode, protocol string, f flaw) ([]conformance.Finding, reference.Books) {
	t.Helper()
	bank := reference.New(reference.Options{Opening: 100})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f == nil || !f(w, r, bank) {
			bank.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	path := map[string]string{"json": reference.GatewayPath, "iso20022": reference.ISOPath}[protocol]
	settings, err := tenants.Parse("bank.yaml", fmt.Appendf(nil, `{id: bank, mode: %s, gateway: {url: "%[2]s%s", protocol: %s},
		ledger: {url: "%[2]s/ledger"}, checks: {fraud: {url: "%[2]s/checks/fraud"}}}`, mode, server.URL, path, protocol))
	if err != nil {
		t.Fatal(err)
	}
	return conformance.Run(t.Context(), settings, outbound.Environment{}, conformance.Sample("acc-1", "EUR")), bank.Books()
}

func TestTheReferenceBankConforms(t *testing.T) {
	for _, protocol := range []string{"json", "iso20022"} {
		findings, books := run(t, "sandbox", protocol, nil)
		conformance.Require(t, findings)
		if len(books.Payments) != 2 || books.Accounts["acc-1"] != (reference.Account{Available: 100}) {
			t.Errorf("the suite left %+v", books)
		}
	}
}

func TestALiveTenantIsOnlyProbed(t *testing.T) {
	findings, _ := run(t, "live", "json", func(_ http.ResponseWriter, r *http.Request, _ *reference.Bank) bool {
		if r.Method != http.MethodGet {
			t.Error("a live service got", r.Method, r.URL)
		}
		return false
	})
	conformance.Require(t, findings)
}

// on applies a flaw to the requests whose method and path match.
func on(pattern string, f flaw) flaw {
	matches := regexp.MustCompile(pattern).MatchString
	return func(w http.ResponseWriter, r *http.Request, bank *reference.Bank) bool {
		return matches(r.Method+" "+r.URL.Path) && f(w, r, bank)
	}
}

func says(status int, body string) flaw {
	return func(w http.ResponseWriter, _ *http.Request, _ *reference.Bank) bool {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
}

// edits replaces part of the bank's reply.
func edits(pattern string, with func() string) flaw {
	return func(w http.ResponseWriter, r *http.Request, bank *reference.Bank) bool {
		reply := httptest.NewRecorder()
		bank.ServeHTTP(reply, r)
		return says(reply.Code, regexp.MustCompile(pattern).ReplaceAllString(reply.Body.String(), with()))(w, r, bank)
	}
}

func forgetsEarlyRelease(w http.ResponseWriter, r *http.Request, bank *reference.Bank) bool {
	_, known := bank.Books().Holds[strings.Split(r.URL.Path, "/")[3]]
	return !known && says(http.StatusOK, `{"status":"released"}`)(w, r, bank)
}

func rejectsRepeats(w http.ResponseWriter, r *http.Request, bank *reference.Bank) bool {
	_, known := bank.Books().Payments[r.Header.Get("Idempotency-Key")]
	return known && says(http.StatusOK, `{"status":"rejected","reason":"DUPL"}`)(w, r, bank)
}

func lendsWithoutLimit(_ http.ResponseWriter, _ *http.Request, bank *reference.Bank) bool {
	bank.Deposit("acc-1", 1<<53)
	return false
}

func TestBrokenBanksFail(t *testing.T) {
	var asked atomic.Int32
	wavers := func() string { return []string{"pass", "refuse"}[asked.Add(1)%2] }
	for _, c := range []struct {
		name, protocol string
		flaw           flaw
		rule, problem  string
	}{
		{"pays a repeat", "json", on("POST /gateway", edits(`bank-\w+`, rand.Text)), "answers a repeat", "two payments"},
		{"pays a repeat in XML", "iso20022", on("POST /iso", edits(`bank-\w+`, rand.Text)), "copies arrive together", "two payments"},
		{"rejects a repeat", "json", on("POST /gateway", rejectsRepeats), "answers a repeat", "settled and then rejected"},
		{"has no inquiry", "json", on("GET /gateway", says(404, "")), "finds a payment", "would send it again"},
		{"knows every payment", "json", on("GET /gateway", says(200, `{"status":"pending"}`)), "answers 404", "answered 200"},
		{"has its own words", "json", on("POST /gateway", says(200, `{"status":"OK"}`)), "answers a payment", "no status"},
		{"has one reference", "json", on(" /gateway", edits(`bank-\w+`, func() string { return "x" })), "reference of its own", "one payment from two"},
		{"quotes another payment", "iso20022", on("POST /iso", edits(`tr_\w+|<OrgnlUETR>.*</OrgnlUETR>`, func() string { return "" })), "answers a payment", "another payment"},
		{"answers JSON to XML", "iso20022", on("POST /iso", says(200, `{"status":"settled"}`)), "answers a payment", "pacs.002"},
		{"refuses our credentials", "json", on(" /ledger", says(401, "")), "credentials", "answered 401"},
		{"has no fence", "json", on("/release", forgetsEarlyRelease), "before its hold", "must say released"},
		{"holds again", "json", on("POST /ledger/holds$", edits("released", func() string { return "held" })), "after a release", "the reply is held"},
		{"has no returns", "json", on("/return", says(404, "")), "credits a return", "answered 404"},
		{"never refuses", "json", on("POST /ledger/holds$", lendsWithoutLimit), "refuses a hold", "must be refused"},
		{"has its own verdicts", "json", on("POST /checks", says(200, `{"verdict":"ok"}`)), "gives a verdict", "no verdict"},
		{"wavers", "json", on("POST /checks", edits("pass", wavers)), "same verdict", "and then"},
	} {
		t.Run(c.name, func(t *testing.T) {
			findings, _ := run(t, "sandbox", c.protocol, c.flaw)
			if !slices.ContainsFunc(findings, func(f conformance.Finding) bool {
				return strings.Contains(f.Rule, c.rule) && strings.Contains(f.Problem, c.problem)
			}) {
				t.Errorf("no finding on %q says %q: %+v", c.rule, c.problem, findings)
			}
		})
	}
}
