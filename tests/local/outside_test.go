package local

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/bank"
	"sluice/shared/saga"
	"sluice/shared/tenant"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// withBank starts a server whose one tenant is connected to a new bank, after replacing pairs of strings in its file.
func withBank(t *testing.T, replace ...string) (*e2e.Bank, *e2e.Session) {
	t.Parallel()
	b := e2e.NewBank("bank", "json")
	t.Cleanup(b.Close)
	server := harness.Start(t, harness.Options(t, strings.NewReplacer(replace...).Replace(b.TenantFile())))
	return b, b.Connect(t, server.Target)
}

func passOn(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

func putSecret(s *e2e.Session, name string, secret api.NewSecret) (stored api.Secret, err error) {
	_, err = s.Do(s.Context(), apiclient.Request{Method: http.MethodPut, Path: "/v1/secrets/" + name, Body: secret}, &stored)
	return stored, err
}

func TestTheFourChecksOverlap(t *testing.T) {
	_, s := withBank(t)
	var arrived atomic.Int32
	all := make(chan struct{})
	id := s.SendThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/checks") && arrived.Add(1) == saga.NumChecks {
			close(all)
		}
		select {
		case <-all:
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
			t.Error(r.URL.Path, "gave up before the other checks were called")
		}
	}, e2e.Request(s.Account(1), 1))
	s.Rests(id, saga.Settled, "")
}

// gauge counts the calls in hand at each service.
type gauge struct {
	sync.Mutex
	now, peak map[string]int
}

func newGauge() *gauge { return &gauge{now: map[string]int{}, peak: map[string]int{}} }

func serviceOf(r *http.Request) string {
	if strings.HasPrefix(r.URL.Path, "/checks") {
		return r.URL.Path
	}
	return strings.Split(r.URL.Path, "/")[1]
}

// add returns the service's peak.
func (g *gauge) add(r *http.Request, n int) int {
	g.Lock()
	defer g.Unlock()
	service := serviceOf(r)
	g.now[service] += n
	g.peak[service] = max(g.peak[service], g.now[service])
	return g.peak[service]
}

func TestCallsReachTheCapAndNeverPassIt(t *testing.T) {
	for _, limit := range []int{1, 3, 12} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			b, s := withBank(t, "mode:", fmt.Sprintf("concurrency: {default: %d}\nmode:", limit), "auth:", "timeout: 20s, auth:")
			g, sent := newGauge(), make(chan struct{})
			// Each service answers nothing until it has had a full cap of calls, with more transfers waiting behind them.
			b.Intercept("", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				g.add(r, 1)
				<-sent
				for g.add(r, 0) < limit && r.Context().Err() == nil {
					time.Sleep(time.Millisecond)
				}
				g.add(r, -1)
				next.ServeHTTP(w, r)
			})
			account, ids := s.Account(1000), make([]string, 3*limit)
			for i := range ids {
				transfer, err := s.Send(t.Context(), e2e.Request(account, 1))
				ids[i] = transfer.ID
				if err != nil {
					t.Error(err)
				}
			}
			close(sent)
			for _, id := range ids {
				s.Rests(id, saga.Settled, "")
			}
			g.Lock()
			defer g.Unlock()
			for service, peak := range g.peak {
				if peak != limit || len(g.peak) != saga.NumChecks+2 {
					t.Errorf("%s had %d calls at once, of %v", service, peak, g.peak)
				}
			}
		})
	}
}

func TestASlowCallKeepsNoOtherTransferWaiting(t *testing.T) {
	_, s := withBank(t, "auth:", "timeout: 20s, auth:")
	account, release := s.Account(1000), make(chan struct{})
	slow := s.SendThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		select {
		case <-release:
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
			t.Error("the others waited until the slow call timed out")
		}
	}, e2e.Request(account, 1))
	for range 5 {
		s.Ends(e2e.Request(account, 1), saga.Settled, "")
	}
	close(release)
	s.Rests(slow, saga.Settled, "")
}

func TestACheckThatNeverCallsBackStalls(t *testing.T) {
	_, s := withBank(t, "  fraud: {", "  fraud: {deadline: 1s, ")
	account := s.Account(1000)
	id := s.Ends(e2e.Request(account, 100, e2e.Reference("simulate:fraud:pending")), saga.Stalled, saga.CauseSilent).ID
	late := fmt.Appendf(nil, `{"id": %q, "step": "fraud", "round": 1, "verdict": "pass"}`, id)
	secret, err := putSecret(s, "callback", api.NewSecret{Generate: true})
	s.Must(err)
	s.CallBack(bank.CheckCallbackPath("bank"), secret.Value, time.Now(), late, late, http.StatusOK)
	s.Rests(id, saga.Stalled, saga.CauseSilent)
	s.Balance(account, 1000, 0)
}

func TestABrokenCheckPassesNothingAndItsBreakerParks(t *testing.T) {
	b, s := withBank(t, "mode:", "concurrency: {default: 1}\nmode:")
	b.Intercept("", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/checks/fraud" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		next.ServeHTTP(w, r) // the body says pass
	})
	account, ids := s.Account(1000), make([]string, 8)
	for i := range ids {
		sent, err := s.Send(t.Context(), e2e.Request(account, 1))
		s.Must(err)
		ids[i] = sent.ID
	}
	s.Sees(ids[len(ids)-1], "parked")
	unknown := s.SendThrough(passOn, e2e.Request(account, 1, e2e.Reference("simulate:limits:approved")))
	s.Sees(unknown, "attempt_failed", "parked")
	if holds := b.Books().Holds; len(holds) > 0 {
		t.Fatal("funds were held:", holds)
	}
	b.Intercept("", passOn)
	for _, id := range ids {
		s.Rests(id, saga.Settled, "")
	}
	s.Must(s.Act(unknown, "cancel", nil))
	s.Balance(account, 992, 0)
}

func TestInsteadReplacesTheBuiltInCheckAndItsCodeStaysConfidential(t *testing.T) {
	_, s := withBank(t, "  sanctions: {", "  sanctions: {instead: true, ")
	account := s.Account(1000)
	s.Ends(e2e.Request(account, 100, e2e.Listed()), saga.Settled, "")
	id := s.Ends(e2e.Request(account, 100, e2e.Reference("simulate:sanctions:refuse:SDN-HIT")), saga.Rejected, "SDN-HIT").ID

	var key api.IssuedKey
	s.Must(s.Post(t.Context(), "/v1/keys", "", map[string]any{"holder": "Checkout", "roles": []access.Role{access.Payments}}, &key))
	payer := s.WithKey(key.Key)
	payer.Rests(id, saga.Rejected, saga.CodeNeutral)
	if events, err := payer.Timeline(t.Context(), id); err != nil || strings.Contains(fmt.Sprint(events), "SDN") {
		t.Error(events, err)
	}
	var counts strings.Builder
	s.Must(payer.Get(t.Context(), "/v1/statistics?group_by=reason", &counts))
	if text := counts.String(); strings.Contains(text, "SDN") || !strings.Contains(text, saga.CodeNeutral) {
		t.Error("a payer's statistics read", text)
	}
}

func TestALedgerTakenOutOfTheFileStrandsNothing(t *testing.T) {
	t.Parallel()
	b := e2e.NewBank("bank", "json")
	t.Cleanup(b.Close)
	with := harness.Options(t, b.TenantFile())
	server := harness.Start(t, with)
	s := b.Connect(t, server.Target)
	account := s.Account(1000)
	id := s.Ends(e2e.Request(account, 100, e2e.Listed()), saga.InReview, saga.CodeSanctions).ID

	without := *with.Tenants[0]
	without.Ledger = nil
	server.Engine.SetTenants([]*tenant.Settings{&without})
	s.Must(s.Person(1).Decide(id, "reject"))
	s.Sees(id, "attempt_failed")
	s.Balance(account, 900, 100)
	server.Engine.SetTenants(with.Tenants)
	s.Rests(id, saga.Rejected, saga.CodeSanctions)
	s.Balance(account, 1000, 0)
}

func TestSecretsAreNeverShownAndRotateWithAnOverlap(t *testing.T) {
	_, s := withBank(t)
	generate := func(overlap string) string {
		stored, err := putSecret(s, "callback", api.NewSecret{Generate: true, Overlap: overlap})
		s.Must(err)
		return stored.Value
	}
	body := []byte(`{"id": "tr_none", "status": "settled"}`)
	opens := func(secret string, status int) {
		s.CallBack(bank.GatewayCallbackPath("bank"), secret, time.Now(), body, body, status)
	}
	first, second := generate(""), generate("")
	opens(first, http.StatusNotFound)
	opens(second, http.StatusNotFound)
	third := generate("0s")
	opens(second, http.StatusUnauthorized)
	opens(third, http.StatusNotFound)

	_, err := putSecret(s, "callback", api.NewSecret{Value: "password"})
	s.Refused(err, http.StatusUnprocessableEntity, "24 random bytes")
	_, err = putSecret(s, "empty", api.NewSecret{Value: " \n"})
	s.Refused(err, http.StatusUnprocessableEntity, "empty")
	var shown strings.Builder
	s.Must(s.Get(t.Context(), "/v1/secrets", &shown))
	s.Must(s.Get(t.Context(), "/v1/audit", &shown))
	if text := shown.String(); strings.Contains(text, "whsec_") || strings.Contains(text, "token-") || !strings.Contains(text, "ledger.auth.bearer") {
		t.Error("the list and the audit trail read", text)
	}
	_, err = s.Do(t.Context(), apiclient.Request{Method: http.MethodDelete, Path: "/v1/secrets/callback"}, nil)
	s.Must(err)
	opens(third, http.StatusUnauthorized)
}

// BenchmarkSlowBank gives the figures of docs/performance.md: every call to the bank takes 200 ms.
func BenchmarkSlowBank(b *testing.B) {
	for _, limit := range []int{4, 16, 64} {
		b.Run(fmt.Sprint("cap=", limit), func(b *testing.B) {
			slow, g := e2e.NewBank("bank", "json"), newGauge()
			b.Cleanup(slow.Close)
			slow.Intercept("", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				g.add(r, 1)
				time.Sleep(200 * time.Millisecond)
				g.add(r, -1)
				next.ServeHTTP(w, r)
			})
			server := harness.Start(b, harness.Options(b, slow.TenantFile()+fmt.Sprintf("concurrency: {default: %d}\n", limit)))
			client := &apiclient.Client{URL: server.Target.URL, Key: server.Target.Credentials.Tenants["bank"][0]}
			harness.Must(b, slow.StoreSecrets(b.Context(), client))
			harness.Must(b, client.Post(b.Context(), "/v1/accounts", "", api.NewAccount{ID: "a", Name: "Example Bakery", Currency: "EUR"}, nil))
			slow.Deposit("a", 1<<40)
			pay := func(count int) time.Duration {
				began := time.Now()
				var payers sync.WaitGroup
				for range count {
					payers.Go(func() {
						if paid, err := client.Pay(b.Context(), e2e.Request("a", 1)); err != nil || paid.Status != saga.Settled {
							b.Error(paid.Status, err)
						}
					})
				}
				payers.Wait()
				return time.Since(began)
			}
			for b.Loop() {
				b.ReportMetric(float64(pay(1).Milliseconds()), "ms-alone")
				b.ReportMetric(float64(25*limit)/pay(25*limit).Seconds(), "transfers/s")
			}
			b.ReportMetric(float64(slices.Max(slices.Collect(maps.Values(g.peak)))), "peak-calls")
		})
	}
}
