package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

// NextWeek is a change that schedules the transfer.
func NextWeek(r *payment.Request) { r.ExecuteOn = time.Now().AddDate(0, 0, 7).Format(time.DateOnly) }

var _ = add("two tenants settle, reject and cancel, and see nothing of each other", func(acme *Session) {
	globex := acme.Session(acme.T, "globex")
	for _, pair := range [][2]*Session{{acme, globex}, {globex, acme}} {
		s, other := pair[0], pair[1]
		account := s.Account(1000)
		settled := s.Ends(Request(account, 600, func(r *payment.Request) { r.Payee.IBAN = "de89 3704 0044 0532 0130 00" }), saga.Settled, "")
		if settled.Payee.IBAN != "DE89370400440532013000" || settled.GatewayReference == "" {
			s.Errorf("settled as %+v", settled)
		}
		s.Refused(s.Act(settled.ID, "cancel", nil), http.StatusConflict)
		s.Ends(Request(account, 600), saga.Rejected, saga.CodeNoFunds)
		scheduled := s.Ends(Request(account, 100, NextWeek), saga.Scheduled, "")
		other.Refused(other.Act(scheduled.ID, "cancel", nil), http.StatusNotFound)
		s.Must(s.Act(scheduled.ID, "cancel", nil))
		s.Must(s.Act(scheduled.ID, "cancel", nil))
		s.Rests(scheduled.ID, saga.Cancelled, saga.CodeCancelled)
		s.Balance(account, 400, 0)
		other.Refused(other.Get(s.Context(), apiclient.TransferPath(settled.ID), nil), http.StatusNotFound)
		other.Refused(other.Get(s.Context(), apiclient.AccountPath(account), nil), http.StatusNotFound)
	}
})

var _ = add("each step can stop a transfer, and the money stays", func(s *Session) {
	account := s.Account(500_000)
	type stop struct{ id, code string }
	var stops []stop
	for code, change := range map[string]func(*payment.Request){
		saga.CodeNotEntitled:  func(r *payment.Request) { r.Account = Unique("missing") },
		saga.CodeOverTransfer: func(r *payment.Request) { r.Channel, r.Amount = "mobile", 100_001 },
		saga.CodeFraud:        func(r *payment.Request) { r.Channel, r.Rail, r.Amount = "mobile", "wire", 200_001 },
		"AC06":                Reference("simulate:reject:AC06"),
	} {
		sent, err := s.Send(s.Context(), Request(account, 100, change))
		s.Must(err)
		stops = append(stops, stop{sent.ID, code})
	}
	for _, stop := range stops {
		s.Rests(stop.id, saga.Rejected, stop.code)
	}
	s.Balance(account, 500_000, 0)

	francs := Unique("chf")
	s.Must(s.Fund(s.Context(), francs, "Example Bakery", "CHF", 100))
	s.Ends(Request(francs, 100, func(r *payment.Request) { r.Currency = "chf" }), saga.Rejected, saga.CodeCurrency)
})

var _ = add("a repeated request gets the same transfer, and another under its key is refused", func(s *Session) {
	account, key := s.Account(1000), Unique("key")
	post := func(key string, amount int64) (t payment.Transfer, reply apiclient.Reply, err error) {
		reply, err = s.Do(s.Context(), apiclient.Request{Method: http.MethodPost, Path: "/v1/transfers", IdempotencyKey: key, Body: Request(account, amount)}, &t)
		return t, reply, err
	}
	first, reply, err := post(key, 100)
	s.Must(err)
	if reply.Header.Get("Idempotent-Replayed") != "" {
		s.Error("the first answer is marked as a replay")
	}
	for range 2 { // during the saga, and after it
		again, reply, err := post(key, 100)
		s.Must(err)
		if again.ID != first.ID || reply.Status != http.StatusAccepted || reply.Header.Get("Idempotent-Replayed") != "true" {
			s.Fatalf("the repeat got %s, %+v", again.ID, reply)
		}
		s.Rests(first.ID, saga.Settled, "")
	}
	_, _, err = post(key, 101)
	s.Refused(err, http.StatusUnprocessableEntity, "Idempotency-Key")
	_, _, err = post("", 100)
	s.Refused(err, http.StatusBadRequest, "Idempotency-Key")
	s.Ends(Request(account, 100), saga.Settled, "") // equal, but under its own key
	s.Balance(account, 800, 0)

	deposits := apiclient.AccountPath(account) + "/deposits"
	s.Must(s.Post(s.Context(), deposits, key, api.NewMovement{Amount: 5}, nil))
	s.Must(s.Post(s.Context(), deposits, key, api.NewMovement{Amount: 5}, nil))
	s.Refused(s.Post(s.Context(), deposits, key, api.NewMovement{Amount: 6}, nil), http.StatusUnprocessableEntity)
	s.Balance(account, 805, 0)
})

// race sends four times as many transfers of 100 at once as there is room for.
func race(s *Session, code string, makeRoom func(amount int64) (account string, left int64)) {
	room := 50
	if s.Emulated {
		room = 3
	}
	account, left := makeRoom(int64(room) * 100)
	outcomes := make([]string, 4*room)
	var senders sync.WaitGroup
	for i := range outcomes {
		senders.Go(func() {
			switch t, err := s.Pay(s.Context(), Request(account, 100)); {
			case err != nil:
				outcomes[i] = err.Error()
			case t.Reason != nil:
				outcomes[i] = t.Reason.Code
			default:
				outcomes[i] = string(t.Status)
			}
		})
	}
	senders.Wait()
	slices.Sort(outcomes)
	if want := slices.Concat(slices.Repeat([]string{code}, 3*room), slices.Repeat([]string{"settled"}, room)); !slices.Equal(outcomes, want) {
		s.Fatalf("got %v, want %d settled and the rest %s", outcomes, room, code)
	}
	s.Balance(account, left, 0)
}

var _ = add("concurrent transfers never overdraw", func(s *Session) {
	race(s, saga.CodeNoFunds, func(amount int64) (string, int64) { return s.Account(amount), 0 })
})

var _ = add("concurrent transfers never pass a daily limit", func(s *Session) {
	// The limit must not reopen in mid-test.
	berlin, err := time.LoadLocation("Europe/Berlin")
	s.Must(err)
	s.Eventually("midnight is past", func() bool { return !strings.HasPrefix(time.Now().In(berlin).Format(time.TimeOnly), "23:59") })
	race(s, saga.CodeOverAllowance, func(amount int64) (string, int64) {
		account := s.Account(10 * amount)
		s.Must(s.Patch(account, api.AccountRules{Limits: []api.Limit{{Daily: &amount}}}))
		return account, 9 * amount
	})
})

var _ = add("the timeline shows the four checks, the hold and the payment", func(s *Session) {
	settled := s.Ends(Request(s.Account(100), 100), saga.Settled, "")
	events, err := s.Timeline(s.Context(), settled.ID)
	s.Must(err)
	var got []string
	for _, e := range events {
		// An emulator can be slower than a deadline, and an outside ledger books after the outcome is decided.
		if e.Type != "retried" && (e.Type != "decided" || s.Bank == nil) {
			got = append(got, strings.TrimSpace(e.Step+" "+e.Type))
		}
	}
	slices.Sort(got[1:min(5, len(got))])
	want := []string{"accepted", "entitlements passed", "fraud passed", "limits passed", "sanctions passed", "balance held", "gateway submitted", "settled"}
	if !slices.Equal(slices.Compact(got), want) {
		s.Errorf("got %v, want %v", got, want)
	}
})
