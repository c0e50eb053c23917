package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice/shared/access"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// discardingLog drops what is appended.
type discardingLog struct{ port.Log }

func (discardingLog) Append(context.Context, ...port.Record) error { return nil }

// statusWriter keeps only a reply's status.
type statusWriter struct {
	header http.Header
	status int
}

func (w *statusWriter) Header() http.Header         { return w.header }
func (w *statusWriter) WriteHeader(status int)      { w.status = status }
func (w *statusWriter) Write(p []byte) (int, error) { return len(p), nil }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkSendAndAwait is the API's own work for one transfer: no network, no write to storage and no step.
func BenchmarkSendAndAwait(b *testing.B) {
	settings := &tenant.Settings{ID: "acme", Mode: tenant.Sandbox}
	must(b, settings.Complete())
	engine, err := embedded.Open(embedded.Options{Dir: b.TempDir(), Tenants: []*tenant.Settings{settings}})
	must(b, err)
	defer engine.Close()
	s := store.New(engine.Platform)
	key, _, err := access.Issue(b.Context(), s, settings, access.Key{Holder: "clerk", Person: "clerk", Roles: access.TenantRoles})
	must(b, err)

	handler, w := New(s), &statusWriter{header: http.Header{}}
	call := func(method, path, text string, want int) func() {
		body := strings.NewReader(text)
		r := httptest.NewRequestWithContext(b.Context(), method, path, body)
		r.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}, "Idempotency-Key": {"invoice-1"}}
		return func() {
			body.Reset(text)
			clear(w.header)
			handler.ServeHTTP(w, r)
			if w.status != want {
				b.Fatalf("%s %s answered %d", method, path, w.status)
			}
		}
	}
	path := "/v1/transfers/" + store.TransferID("acme", "invoice-1")
	send := call(http.MethodPost, "/v1/transfers", `{"account":"bakery","amount":1250,"currency":"EUR","channel":"api","rail":"instant",`+
		`"payee":{"name":"Example Bicycles GmbH","iban":"DE89370400440532013000"}}`, http.StatusAccepted)
	await := call(http.MethodGet, path+"?wait=30s", "", http.StatusOK)
	send()
	call(http.MethodPost, path+"/cancel", "", http.StatusOK)() // so that the wait finds it final
	s.Table, s.Log = unwritable{s.Table}, discardingLog{}      // so that every send is new

	b.ReportAllocs()
	before := cpuTime(b)
	for b.Loop() {
		send()
		await()
	}
	b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N), "cpu-ns/op")
}
