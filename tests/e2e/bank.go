package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/bank"
	"sluice/shared/bank/reference"
	"sluice/shared/gateway"
	"sluice/shared/iso20022"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// moneyPaths are the cases of the suite that a tenant with its own ledger, checks and gateway must pass too.
var moneyPaths = []string{
	"each step can stop a transfer, and the money stays",
	"concurrent transfers never overdraw",
	"concurrent transfers never pass a daily limit",
	"the timeline shows the four checks, the hold and the payment",
	"a sanctions match waits for two other people, and is then remembered as false",
	"a listed payer's funds are blocked until two people release them",
}

var bankCases = []testCase{
	{"the bank's checks refuse and flag, at once or by callback", outsideVerdicts},
	{"a callback that passes does not undo a built-in review", callbackKeepsReview},
	{"forged, stale, misdirected and repeated callbacks do nothing", badCallbacks},
	{"the gateway calls back with outcomes and returns", gatewayCallbacks},
	{"a lost reply to each call changes no outcome", lostReplies},
	{"a hold that lands after its release holds nothing", lateHold},
	{"a refused hold gives the allowance back, and no balance is shown", refusedHold},
}

// RunWithBank runs the money paths and the bank's own cases for the bank's tenant, and then compares the books.
func RunWithBank(t *testing.T, target Target, b *Bank) {
	s := b.Connect(t, target)
	all := slices.DeleteFunc(slices.Clone(cases), func(c testCase) bool { return !slices.Contains(moneyPaths, c.name) })
	if len(all) != len(moneyPaths) {
		t.Fatal("moneyPaths names a case that the suite does not have")
	}
	t.Run("suite", func(t *testing.T) {
		for _, c := range append(all, bankCases...) {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				c.run(s.Session(t, b.Tenant))
			})
		}
	})
	s.BooksAgree()
}

// SendThrough sends a transfer all of whose calls to the bank meet a fault.
func (s *Session) SendThrough(fault Fault, request payment.Request) (id string) {
	s.Helper()
	key := Unique("key")
	id = store.TransferID(s.tenant, key)
	s.Bank.Intercept(id, fault)
	s.Must(s.Post(s.Context(), "/v1/transfers", key, request, nil))
	return id
}

func (s *Session) becomes(id string, status saga.Status) {
	s.Helper()
	s.Eventually(id+" is "+string(status), func() bool { return s.transfer(id).Status == status })
}

func outsideVerdicts(s *Session) {
	account := s.Account(1000)
	wants := []struct {
		script string
		status saga.Status
		code   string
		id     string
	}{
		{script: "entitlements:refuse", status: saga.Rejected, code: saga.CodeNotEntitled},
		{script: "limits:pending-refuse:AM14", status: saga.Rejected, code: saga.CodeOverAllowance},
		{script: "sanctions:early-refuse", status: saga.Rejected, code: saga.CodeSanctions},
		{script: "fraud:review", status: saga.InReview, code: saga.CodeFraud},
		{script: "fraud:pending-pass simulate:sanctions:early-pass simulate:limits:pending-pass", status: saga.Settled},
	}
	for i, want := range wants {
		sent, err := s.Send(s.Context(), Request(account, 100, Reference("simulate:"+want.script)))
		s.Must(err)
		wants[i].id = sent.ID
	}
	for _, want := range wants {
		s.Rests(want.id, want.status, want.code)
	}
	s.Balance(account, 800, 100)
}

func callbackKeepsReview(s *Session) {
	account := s.Account(1000)
	for script, notes := range map[string]int{"early-pass": 1, "pending-pass": 1, "review:PEP": 2} {
		id := s.Ends(Request(account, 100, Listed(), Reference("simulate:sanctions:"+script)), saga.InReview, saga.CodeSanctions).ID
		var found api.Case
		s.Must(s.Get(s.Context(), apiclient.TransferPath(id)+"/review", &found))
		if len(found.Notes) != notes || len(found.Notes[0].Matches) == 0 || notes == 2 && found.Notes[1].Text != "review: PEP" {
			s.Errorf("with %s the evidence is %+v", script, found.Notes)
		}
	}
}

// CallBack posts a callback, signed at the given time, and checks the status.
func (s *Session) CallBack(path, secret string, at time.Time, signed, sent []byte, status int) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), http.MethodPost, path, bytes.NewReader(sent))
	s.Must(err)
	request.Header, err = bank.Sign(secret, Unique("msg"), at, signed)
	s.Must(err)
	got, err := reference.SendTo(s.Target.URL)(request)
	s.Must(err)
	if got != status {
		s.Fatalf("the callback %s got %d, want %d", sent, got, status)
	}
}

// Sees waits until the transfer's timeline has an event of one of the types.
func (s *Session) Sees(id string, types ...string) {
	s.Helper()
	s.Eventually(id+" is "+types[0], func() bool {
		events, err := s.Timeline(s.Context(), id)
		s.Must(err)
		return slices.ContainsFunc(events, func(e payment.Event) bool { return slices.Contains(types, e.Type) })
	})
}

func badCallbacks(s *Session) {
	account := s.Account(1000)
	sent, err := s.Send(s.Context(), Request(account, 100, Reference("simulate:fraud:pending")))
	s.Must(err)
	s.Sees(sent.ID, "deferred")
	ruling := func(id, step string, round int, verdict string) []byte {
		body, err := json.Marshal(bank.CheckCallback{ID: id, Step: step, Round: round, Verdict: verdict})
		s.Must(err)
		return body
	}
	path, secret, pass := bank.CheckCallbackPath(s.tenant), s.Bank.secret, ruling(sent.ID, "fraud", 1, bank.Pass)
	s.CallBack(path, store.NewSigningSecret(), time.Now(), pass, pass, http.StatusUnauthorized)
	s.CallBack(path, secret, time.Now().Add(-2*bank.MaxSkew), pass, pass, http.StatusUnauthorized)
	s.CallBack(path, secret, time.Now(), ruling(store.TransferID(s.tenant, "other"), "fraud", 1, bank.Pass), pass, http.StatusUnauthorized)
	s.CallBack(bank.CheckCallbackPath("acme"), secret, time.Now(), pass, pass, http.StatusUnauthorized)
	s.CallBack(bank.GatewayCallbackPath(s.tenant), secret, time.Now(), pass, pass, http.StatusUnprocessableEntity)
	for _, other := range [][]byte{ruling(sent.ID, "limits", 1, bank.Pass), ruling(sent.ID, "fraud", 999, bank.Pass)} {
		s.CallBack(path, secret, time.Now(), other, other, http.StatusOK)
	}
	// Had any of those passed it, this would come too late.
	for _, verdict := range []string{bank.Refuse, bank.Refuse, bank.Pass} {
		body := ruling(sent.ID, "fraud", 1, verdict)
		s.CallBack(path, secret, time.Now(), body, body, http.StatusOK)
	}
	s.Rests(sent.ID, saga.Rejected, saga.CodeFraud)
	s.Balance(account, 1000, 0)
}

// returnOf is the gateway's callback that returns part of a payment.
func (s *Session) returnOf(id string, amount int64) []byte {
	if s.Bank.Protocol == tenant.ISO20022 {
		var body bytes.Buffer
		s.Must(iso20022.WriteReturn(&body, time.Now(), iso20022.Return{ID: "r1", Original: iso20022.RefsOf(id), Amount: amount, Currency: "EUR", Reason: "AC04"}))
		return body.Bytes()
	}
	body, err := json.Marshal(bank.GatewayCallback{ID: id, Status: gateway.Status{Status: "returned", Reason: "AC04", ReturnedAmount: amount}})
	s.Must(err)
	return body
}

func gatewayCallbacks(s *Session) {
	account := s.Account(1000)
	noPolling := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
	paid := s.SendThrough(noPolling, Request(account, 100, Reference("simulate:pending")))
	rejected := s.SendThrough(noPolling, Request(account, 100, Reference("simulate:pending-reject:AC06")))
	returned := s.SendThrough(noPolling, Request(account, 100, Reference("simulate:return")))
	s.Rests(paid, saga.Settled, "")
	s.Rests(rejected, saga.Rejected, "AC06")
	s.becomes(returned, saga.Returned)

	path, part, tooMuch := bank.GatewayCallbackPath(s.tenant), s.returnOf(paid, 60), s.returnOf(paid, 101)
	s.CallBack(path, store.NewSigningSecret(), time.Now(), part, part, http.StatusUnauthorized)
	s.CallBack(path, s.Bank.secret, time.Now(), tooMuch, tooMuch, http.StatusUnprocessableEntity)
	s.Balance(account, 900, 0)
	s.Bank.Return(s.Context(), paid, 60, "AC04")
	s.CallBack(path, s.Bank.secret, time.Now(), part, part, http.StatusOK)
	s.becomes(paid, saga.Returned)
	s.CallBack(path, s.Bank.secret, time.Now(), part, part, http.StatusOK)
	s.Balance(account, 960, 0)
}

func lostReplies(s *Session) {
	account := s.Account(1000)
	var lost sync.Map
	loseFirst := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, again := lost.LoadOrStore(r.Method+r.URL.Path+r.Header.Get("Idempotency-Key"), true); again {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusGatewayTimeout)
	}
	returned := s.SendThrough(loseFirst, Request(account, 100))
	rejected := s.SendThrough(loseFirst, Request(account, 200, Reference("simulate:reject:AC06")))
	s.Rests(returned, saga.Settled, "")
	s.Rests(rejected, saga.Rejected, "AC06")
	s.Bank.Return(s.Context(), returned, 30, "AC04")
	s.becomes(returned, saga.Returned)
	s.Balance(account, 930, 0)
	for _, call := range []string{"/checks/fraud", "/holds" + returned, "/payments" + returned, "/capture", "/release", "/return"} {
		found := false
		lost.Range(func(key, _ any) bool {
			found = strings.Contains(key.(string), call)
			return !found
		})
		if !found {
			s.Error("no reply was lost to", call)
		}
	}
}

func lateHold(s *Session) {
	account := s.Account(1000)
	delayed := make(chan func(), saga.MaxAttempts)
	id := s.SendThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != reference.LedgerPath+"/holds" {
			next.ServeHTTP(w, r)
			return
		}
		delayed <- func() { next.ServeHTTP(httptest.NewRecorder(), r) }
		w.WriteHeader(http.StatusGatewayTimeout)
	}, Request(account, 100))
	s.Eventually("the hold is on its way", func() bool { return len(delayed) > 0 })
	s.Must(s.Act(id, "cancel", nil))
	s.Rests(id, saga.Cancelled, saga.CodeCancelled)
	(<-delayed)()
	s.Balance(account, 1000, 0)
}

func refusedHold(s *Session) {
	account := s.Account(100)
	s.Must(s.Patch(account, api.AccountRules{Limits: []api.Limit{{Monthly: new(int64(200))}}}))
	s.Ends(Request(account, 200), saga.Rejected, saga.CodeNoFunds)
	s.Bank.Deposit(account, 100)
	s.Ends(Request(account, 200), saga.Settled, "")

	var shown map[string]any
	s.Must(s.Get(s.Context(), apiclient.AccountPath(account), &shown))
	if shown["available"] != nil || shown["held"] != nil || shown["outside_ledger"] != true || shown["currency"] != "EUR" {
		s.Errorf("the account reads %v", shown)
	}
}
