// Package isolation measures what a flooding tenant does to a quiet one on the embedded server:
//
//	go test ./tests/bench/isolation -run '^$' -bench . -benchtime 1x
package isolation

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

var (
	backlog = flag.Int("backlog", 50_000, "transfers behind the stalled gateway")
	measure = flag.Duration("measure", 40*time.Second, "how long the quiet tenant is measured, alone and again under flood")
)

const (
	quietRate   = 25 // transfers a second, on a fixed schedule; each takes two requests
	connections = 64 // the flooder's
	accounts    = 16
	// One transfer in refusedEvery is rejected, which keeps events flowing to the dead webhook endpoint.
	refusedEvery = 10
	common       = "mode: sandbox\nfraud: {rules: []}\n"
)

type scenario struct {
	name         string
	flood, quiet string // the rest of each tenant's file
	offered      rate.Limit
}

func BenchmarkFlood(b *testing.B) {
	binary := harness.Build(b)
	const pooled = "isolation: pooled\ntier: medium\n"
	for _, s := range []scenario{
		{name: "dedicated", flood: "throttle: {rate: 500}\n", offered: 5000},
		{name: "pooled", flood: pooled, quiet: pooled, offered: 500},
		{name: "unthrottled", offered: rate.Inf},
	} {
		b.Run(s.name, func(b *testing.B) { s.run(b, binary) })
	}
}

func (s scenario) run(b *testing.B, binary string) {
	dead := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the caller giving up
		<-r.Context().Done()
	}))
	b.Cleanup(dead.Close)
	floodFile := fmt.Sprintf("id: flood\n%smax_backlog: 1000000\ngateway: {url: %q}\n", common, dead.URL)
	dir := harness.TenantsDir(b, floodFile, "id: quiet\n"+common+s.quiet)
	server := harness.Up(b, binary, b.TempDir(), dir)
	client := func(key string) *apiclient.Client {
		transport := &http.Transport{MaxIdleConnsPerHost: connections}
		return &apiclient.Client{URL: server.URL, Key: key, HTTP: &http.Client{Transport: transport}}
	}
	flood, quiet := client(server.Credentials.Tenants["flood"][0]), client(server.Credentials.Tenants["quiet"][0])
	for n := range accounts {
		harness.Must(b, flood.Fund(b.Context(), fmt.Sprint("a", n), "Example Bakery", "EUR", 1e9))
	}
	harness.Must(b, quiet.Fund(b.Context(), "a0", "Example Bakery", "EUR", 1e9))
	harness.Must(b, flood.Post(b.Context(), "/v1/webhook_endpoints", "", api.NewWebhookEndpoint{URL: dead.URL}, nil))
	alone := quietP99(b, quiet)

	// The backlog is built unthrottled; then the flooder's file gets its real capacity.
	offer(b.Context(), b, flood, rate.Inf, int64(*backlog*refusedEvery/(refusedEvery-1)+refusedEvery))
	harness.Must(b, os.WriteFile(filepath.Join(dir, "0.yaml"), []byte(floodFile+s.flood), 0o600))
	operator := client(server.Credentials.Operator)
	overview := func() []api.TenantStatus {
		all, err := apiclient.All[api.TenantStatus](b.Context(), operator, "/v1/operator/tenants", nil, 0)
		harness.Must(b, err)
		return all
	}
	for time.Sleep(2 * time.Second); overview()[0].Backlog < *backlog; {
		time.Sleep(time.Second)
	}

	flooding, stop := context.WithCancel(b.Context())
	var accepted, throttled int64
	var flooder sync.WaitGroup
	flooder.Go(func() { accepted, throttled = offer(flooding, b, flood, s.offered, 1<<62) })
	began := time.Now()
	under := quietP99(b, quiet)
	stop()
	flooder.Wait()
	took, deadLetters := time.Since(began).Seconds(), 0
	for _, tenant := range overview() {
		for _, queue := range tenant.Queues {
			deadLetters += queue.Dead
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(alone.Seconds()*1000, "alone-p99-ms")
	b.ReportMetric(under.Seconds()*1000, "flooded-p99-ms")
	b.ReportMetric(float64(accepted+throttled)/took, "offered/s")
	b.ReportMetric(float64(accepted)/took, "accepted/s")
	b.ReportMetric(float64(overview()[0].Backlog), "backlog")
	b.ReportMetric(float64(deadLetters), "dead-letters")
}

// offer sends transfers at a rate until it has sent most, or ctx ends.
func offer(ctx context.Context, b *testing.B, client *apiclient.Client, perSecond rate.Limit, most int64) (accepted, throttled int64) {
	pace := rate.NewLimiter(perSecond, connections)
	var sent, taken, refused atomic.Int64
	var senders sync.WaitGroup
	for range connections {
		senders.Go(func() {
			for n := sent.Add(1); n <= most && pace.Wait(ctx) == nil; n = sent.Add(1) {
				request := e2e.Request(fmt.Sprint("a", n%accounts), 1)
				if n%refusedEvery == 0 {
					request.Amount = 1e12
				}
				_, err := client.Send(ctx, request)
				if problem, ok := errors.AsType[*apiclient.Problem](err); ok && problem.Status == http.StatusTooManyRequests {
					refused.Add(1)
				} else if err == nil {
					taken.Add(1)
				} else if ctx.Err() == nil {
					b.Error(err)
					return
				}
			}
		})
	}
	senders.Wait()
	return taken.Load(), refused.Load()
}

// quietP99 times transfers from when each was due to be sent until it is seen settled.
func quietP99(b *testing.B, client *apiclient.Client) time.Duration {
	const interval = time.Second / quietRate
	took := make([]time.Duration, *measure/interval)
	var transfers sync.WaitGroup
	began := time.Now()
	for i := range took {
		due := began.Add(time.Duration(i) * interval)
		time.Sleep(time.Until(due))
		transfers.Go(func() {
			t, err := client.Pay(b.Context(), e2e.Request("a0", 1))
			took[i] = time.Since(due)
			if err != nil || t.Status != saga.Settled {
				b.Errorf("a quiet transfer is %s: %v", t.Status, err)
			}
		})
	}
	transfers.Wait()
	slices.Sort(took)
	b.Logf("quiet tenant, %d transfers: median %v, slowest %v", len(took), took[len(took)/2], took[len(took)-1])
	return took[len(took)*99/100]
}
