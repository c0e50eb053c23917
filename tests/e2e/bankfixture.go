package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/bank"
	"sluice/shared/bank/reference"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Bank is the reference bank on loopback, as the gateway, the ledger and the four checks of one tenant.
type Bank struct {
	*reference.Bank
	Tenant, Protocol string
	URL              string

	secret, token string
	sluiceURL     atomic.Value
	faults        sync.Map // by transfer id, or "" for every other call
	stop          func()
}

// Fault stands between Sluice and the bank. It may pass a request on, and may then lose the reply.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// NewBank serves until Close.
func NewBank(tenantID, protocol string) *Bank {
	b := &Bank{Tenant: tenantID, Protocol: protocol, secret: store.NewSigningSecret(), token: Unique("token")}
	b.Bank = reference.New(reference.Options{
		Delay: 50 * time.Millisecond, Tenant: tenantID, Secret: b.secret,
		Send: func(r *http.Request) (int, error) { return reference.SendTo(b.sluiceURL.Load().(string))(r) },
	})
	server := httptest.NewServer(http.HandlerFunc(b.serve))
	ctx, cancel := context.WithCancel(context.Background())
	go b.Run(ctx)
	b.URL, b.stop = server.URL, func() {
		cancel()
		server.Close()
	}
	return b
}

// Close stops the bank.
func (b *Bank) Close() { b.stop() }

var transferID = regexp.MustCompile(`tr_[a-z2-7]{26}`)

func (b *Bank) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Header.Get("Authorization") != "Bearer "+b.token {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	next := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(bytes.NewReader(body))
		b.ServeHTTP(w, r)
	})
	for _, id := range []string{transferID.FindString(r.URL.Path + string(body)), ""} {
		if fault, found := b.faults.Load(id); found {
			fault.(Fault)(w, r, next)
			return
		}
	}
	next(w, r)
}

// Intercept puts a fault before the calls about one transfer or, with no id, about all others.
func (b *Bank) Intercept(id string, fault Fault) { b.faults.Store(id, fault) }

// TenantFile has the limits and the fraud rule that the suite expects of acme.
func (b *Bank) TenantFile() string {
	at := func(path string) string { return fmt.Sprintf("url: %q, auth: {bearer: bank-token}", b.URL+path) }
	gatewayPath := reference.GatewayPath
	if b.Protocol == tenant.ISO20022 {
		gatewayPath = reference.ISOPath
	}
	file := fmt.Sprintf(`id: %s
mode: sandbox
throttle: {rate: 2000}
limits:
  - {currency: EUR}
  - {currency: EUR, channel: mobile, rail: instant, per_transfer: 100000}
fraud:
  rules:
    - {name: mobile-wire, when: 'channel == "mobile" && rail == "wire" && amount > 200000', action: reject}
gateway: {%s, protocol: %s, bic: EXMPDEFFXXX}
ledger: {%s}
checks:
`, b.Tenant, at(gatewayPath), b.Protocol, at(reference.LedgerPath))
	for step := range saga.Step(saga.NumChecks) {
		file += fmt.Sprintf("  %s: {%s}\n", step, at(reference.ChecksPath+step.String()))
	}
	return file
}

// Connect stores the bank's secrets in a deployment that has its tenant, and returns a session of that tenant.
func (b *Bank) Connect(t *testing.T, target Target) *Session {
	t.Helper()
	target.Bank = b
	s := target.Session(t, b.Tenant)
	s.Must(b.StoreSecrets(t.Context(), s.Client))
	return s
}

// StoreSecrets is Connect for a caller that is no test.
func (b *Bank) StoreSecrets(ctx context.Context, client *apiclient.Client) error {
	b.sluiceURL.Store(client.URL)
	for name, value := range map[string]string{"bank-token": b.token, tenant.DefaultCallbackSecret: b.secret} {
		if _, err := client.Do(ctx, apiclient.Request{Method: http.MethodPut, Path: "/v1/secrets/" + name, Body: api.NewSecret{Value: value}}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Fund opens an account, and puts money in whichever ledger the tenant has.
func (s *Session) Fund(ctx context.Context, id, holder, currency string, deposit int64) error {
	if s.Bank == nil {
		return s.Client.Fund(ctx, id, holder, currency, deposit)
	}
	s.Bank.Deposit(id, deposit)
	return s.Post(ctx, "/v1/accounts", "", api.NewAccount{ID: id, Name: holder, Currency: currency}, nil)
}

func (s *Session) transfer(id string) (transfer payment.Transfer) {
	s.Helper()
	s.Must(s.Get(s.Context(), apiclient.TransferPath(id)+"?wait=1ms", &transfer))
	return transfer
}

// balanceAtBank reads the bank's books, where a blocked transfer's funds are still a hold.
func (s *Session) balanceAtBank(id string) api.Account {
	books := s.Bank.Books()
	account := api.Account{Available: books.Accounts[id].Available, Held: books.Accounts[id].Held}
	for transfer, hold := range books.Holds {
		if hold.Account == id && hold.Status == bank.Held && s.transfer(transfer).Status == saga.Blocked {
			account.Held, account.Blocked = account.Held-hold.Amount, account.Blocked+hold.Amount
		}
	}
	return account
}

// BooksAgree checks every hold and payment that the bank has against its transfer, and every transfer against the bank.
func (s *Session) BooksAgree() {
	s.Helper()
	books := s.Bank.Books()
	transfers, err := apiclient.All[payment.Transfer](s.Context(), s.Client, "/v1/transfers", nil, 0)
	s.Must(err)
	ours := map[string]payment.Transfer{}
	for _, t := range transfers {
		ours[t.ID] = t
	}
	for _, id := range slices.Concat(slices.Collect(maps.Keys(books.Holds)), slices.Collect(maps.Keys(books.Payments))) {
		if _, listed := ours[id]; !listed || s.Emulated { // the list may lag
			ours[id] = s.transfer(id)
		}
	}
	for id, t := range ours {
		hold, paid := books.Holds[id], books.Payments[id]
		unpaid := paid.Received == 0 || paid.Status.Status == "rejected"
		var agrees bool
		switch {
		case t.Status == saga.Settled || t.Status == saga.Returned:
			agrees = paid.Status.Status == string(t.Status) && paid.Amount == t.Amount && hold.Amount == t.Amount && hold.Returned == t.ReturnedAmount &&
				hold.Status == map[saga.Status]bank.HoldState{saga.Settled: bank.Captured, saga.Returned: bank.Returned}[t.Status]
		case t.Status == saga.InReview || t.Status == saga.Blocked && !t.FundsReleased:
			agrees = unpaid && hold.Status == bank.Held
		default:
			agrees = unpaid && slices.Contains([]bank.HoldState{"", bank.Released, bank.Refused}, hold.Status)
		}
		if !agrees || paid.Received > 1 {
			s.Errorf("%s is %s, and the bank has the hold %+v and the payment %+v", id, t.Status, hold, paid)
		}
	}
	if len(books.Payments) == 0 {
		s.Error("the bank was sent no payment")
	}
}
