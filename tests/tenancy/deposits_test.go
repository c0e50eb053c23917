package tenancy

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/audit"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/tests/harness"
	"sluice/tests/sim/memory"
)

// The median latencies that docs/capacity.md assumes of AWS.
const (
	itemTakes        = 7600 * time.Microsecond
	transactionTakes = 25 * time.Millisecond
	appendTakes      = 20 * time.Millisecond
)

// distant is a table and a log that take about as long as DynamoDB and Kinesis.
type distant struct {
	*memory.Table
	memory.Log

	mu     sync.Mutex
	random *rand.Rand
}

// travel takes half of a call's time, and returns the way back.
func (d *distant) travel(median time.Duration) (back func()) {
	d.mu.Lock()
	half := time.Duration(float64(median) * (0.25 + d.random.Float64()/2))
	d.mu.Unlock()
	time.Sleep(half)
	return func() { time.Sleep(half) }
}

func (d *distant) Get(ctx context.Context, freshness port.Freshness, keys ...port.Key) ([]port.Item, error) {
	defer d.travel(itemTakes)()
	return d.Table.Get(ctx, freshness, keys...)
}

func (d *distant) Query(ctx context.Context, r port.Range) ([]port.Item, error) {
	defer d.travel(itemTakes)()
	return d.Table.Query(ctx, r)
}

func (d *distant) Commit(ctx context.Context, txs ...port.Tx) []error {
	takes := itemTakes
	if len(txs[0]) > 1 {
		takes = transactionTakes
	}
	defer d.travel(takes)()
	return d.Table.Commit(ctx, txs...)
}

func (d *distant) Append(ctx context.Context, records ...port.Record) error {
	defer d.travel(appendTakes)()
	return d.Log.Append(ctx, records...)
}

// The clock is virtual, so the rates that this logs are a model's.
func TestDepositsPastTheTrailsRateAreToldToComeBack(t *testing.T) {
	t.Parallel()
	for _, perSecond := range []int{8, 100} {
		synctest.Test(t, func(t *testing.T) { floodDeposits(t, perSecond) })
	}
}

func floodDeposits(t *testing.T, perSecond int) {
	const accounts, lasting = 100, 10 * time.Second
	ctx, clock, settings := t.Context(), port.SystemClock{}, &tenant.Settings{ID: "acme", Mode: tenant.Sandbox}
	harness.Must(t, settings.Complete())
	storage := &distant{Table: memory.NewTable(clock), random: rand.New(rand.NewPCG(1, 2))}
	s := store.New(port.Platform{
		Table: storage, Log: storage, Keys: memory.NewTable(clock), Master: memory.Master{}, Tenants: memory.Tenants{settings},
		Clock: clock, Metrics: port.NoMetrics{}, Logger: slog.New(slog.DiscardHandler),
	})
	token, _, err := access.Issue(ctx, s, settings, access.Key{Holder: "clerk", Person: "clerk", Roles: access.TenantRoles})
	harness.Must(t, err)
	for n := range accounts {
		harness.Must(t, s.OpenAccount(ctx, &ledger.Account{ID: fmt.Sprint(n), Tenant: "acme", Currency: "EUR"}, ledger.Holder{Name: "Example Bakery"}, nil))
	}

	handler := api.New(s)
	var mu sync.Mutex
	var slowest time.Duration
	answers := map[int]int{}
	post := func(path, idempotencyKey, body string) {
		w, r, began := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, path, strings.NewReader(body)), time.Now()
		r.Header = http.Header{"Authorization": {"Bearer " + token}, "Idempotency-Key": {idempotencyKey}}
		handler.ServeHTTP(w, r)
		mu.Lock()
		defer mu.Unlock()
		answers[w.Code]++
		slowest = max(slowest, time.Since(began))
		if w.Code == http.StatusTooManyRequests && (w.Header().Get("Retry-After") == "" || !strings.Contains(w.Body.String(), "nothing was done")) {
			t.Error("an unclear refusal:", w.Header(), w.Body)
		}
	}
	var requests sync.WaitGroup
	began, offered := time.Now(), perSecond*int(lasting.Seconds())
	for n := range offered {
		requests.Go(func() { post(fmt.Sprint("/v1/accounts/", n%accounts, "/deposits"), fmt.Sprint(n), `{"amount": 1}`) })
		time.Sleep(time.Second / time.Duration(perSecond))
		if n == offered/2 {
			requests.Go(func() { post("/v1/accounts/0/freeze", "", "") })
		}
	}
	requests.Wait()
	made, took := answers[http.StatusCreated], time.Since(began)
	t.Logf("offered %d a second: %.1f a second were made, and the slowest answer took %v", perSecond, float64(made)/took.Seconds(), slowest.Round(time.Millisecond))
	if answers[http.StatusOK] != 1 || made == 0 || made+answers[http.StatusTooManyRequests] != offered || slowest > api.MaxWait {
		t.Errorf("the answers were %v, want one 200 for the freeze, and otherwise 201 or 429, in good time", answers)
	}

	outcomes, deposited := map[string]int{}, 0
	for entry, err := range audit.Entries(ctx, s, "acme", 0) {
		harness.Must(t, err)
		if entry.Action == "deposit" {
			outcomes[entry.Outcome]++
		}
	}
	for n := range accounts {
		account, err := s.Account(ctx, "acme", fmt.Sprint(n))
		harness.Must(t, err)
		deposited += int(account.Position.Available)
	}
	if deposited != made || outcomes[audit.Begun] != made || outcomes[audit.Done] != made {
		t.Errorf("%d deposits were answered 201, the accounts hold %d, and the trail has %v", made, deposited, outcomes)
	}
}
