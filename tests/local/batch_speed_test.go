package local

import (
	"flag"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"sluice/shared/apiclient"
	"sluice/shared/batch"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

var benchPayments = flag.Int("payments", 100_000, "how many payments BenchmarkBatch sends")

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	harness.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBatch settles the same payments as a file and as single requests. The client shares the process.
func BenchmarkBatch(b *testing.B) {
	for name, send := range map[string]func(*testing.B, *apiclient.Client){"file": sendAsFile, "singles": sendSingly} {
		b.Run(name, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				b.StopTimer()
				options := harness.Options(b, "{id: acme, mode: sandbox, lanes: 4, max_backlog: 10000000}")
				options.Logger = slog.New(slog.DiscardHandler)
				server := harness.Start(b, options)
				client := &apiclient.Client{URL: server.Target.URL, Key: server.Target.Credentials.Tenants["acme"][0]}
				harness.Must(b, client.Fund(b.Context(), "payroll", "Example Bakery", "EUR", 100*int64(*benchPayments)))
				b.StartTimer()
				before := cpuTime(b)
				send(b, client)
				for balance := (struct{ Available, Held int64 }{1, 0}); balance.Available+balance.Held > 0; time.Sleep(20 * time.Millisecond) {
					harness.Must(b, client.Get(b.Context(), apiclient.AccountPath("payroll"), &balance))
				}
				cpu += cpuTime(b) - before
				b.StopTimer()
				server.Stop(b)
				b.StartTimer()
			}
			total := float64(b.N * *benchPayments)
			b.ReportMetric(total/b.Elapsed().Seconds(), "payments/s")
			b.ReportMetric(float64(cpu.Microseconds())/total, "cpu-µs/payment")
		})
	}
}

func sendAsFile(b *testing.B, client *apiclient.Client) {
	var view batch.View
	harness.Must(b, client.Post(b.Context(), "/v1/batches?account=payroll", "file", strings.NewReader(e2e.CSV(*benchPayments)), &view))
	for id := view.ID; !view.Done; time.Sleep(250 * time.Millisecond) {
		harness.Must(b, client.Get(b.Context(), apiclient.BatchPath(id), &view))
	}
	if view.ByStatus[saga.Settled] != *benchPayments {
		b.Fatal(view.ByStatus)
	}
}

func sendSingly(b *testing.B, client *apiclient.Client) {
	var sent atomic.Int64
	var clients sync.WaitGroup
	for range 64 {
		clients.Go(func() {
			for sent.Add(1) <= int64(*benchPayments) && !b.Failed() {
				if _, err := client.Send(b.Context(), e2e.Request("payroll", 100, e2e.Reference(e2e.Unique("Invoice")))); err != nil {
					b.Error(err)
				}
			}
		})
	}
	clients.Wait()
	if b.Failed() {
		b.FailNow()
	}
}
