package load

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/tests/harness"
)

func options(t *testing.T, tenants ...string) Options {
	o := Options{Rate: 100, Duration: 200 * time.Millisecond, Accounts: 2, Currency: "EUR", Plain: true, Connections: 8, Patience: time.Minute}
	server := harness.Start(t, harness.Options(t))
	for _, id := range tenants {
		o.Keys = append(o.Keys, server.Target.Credentials.Tenants[id][0])
	}
	o.URL = server.Target.URL
	return o
}

// through puts a handler between a run and its server.
func through(t *testing.T, o *Options, meddle func(w http.ResponseWriter, r *http.Request, server http.Handler)) {
	target, err := url.Parse(o.URL)
	harness.Must(t, err)
	server := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, server) }))
	t.Cleanup(front.Close)
	o.URL = front.URL
}

func sends(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Path == "/v1/transfers" }

func TestAMixedRunWithABurstEndsWithTheBooksInOrder(t *testing.T) {
	t.Parallel()
	o := options(t, "acme", "globex")
	o.Plain, o.Rate, o.Duration, o.Burst, o.Connections = false, 200, 500*time.Millisecond, 100*time.Millisecond, 32
	report, err := Run(t.Context(), o)
	harness.Must(t, err)
	if len(report.Differences) > 0 || report.Overall.Accepted.Count != report.Overall.Due || report.Overall.Settled.Count == 0 {
		t.Errorf("%q in %+v", report.Differences, report.Overall)
	}
	if before, burst := report.Phases[0].Due, report.Phases[1].Due; before != 50 || burst != 200 {
		t.Errorf("%d were due before the burst, and %d in it", before, burst)
	}
	for _, outcome := range []string{"settled", "rejected AG01", "rejected AM04", "rejected AM02", "rejected AM14", "rejected AC04", "rejected RR04", "cancelled CUST"} {
		if report.Outcomes[outcome] == 0 {
			t.Errorf("none was %s: %v", outcome, report.Outcomes)
		}
	}
}

func TestRefusalsAndLostRepliesAreCountedAndSentAgainUnderTheSameKey(t *testing.T) {
	t.Parallel()
	o := options(t, "acme")
	var calls atomic.Int64
	through(t, &o, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !sends(r) {
			server.ServeHTTP(w, r)
			return
		}
		switch calls.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2, 3:
			server.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		default:
			server.ServeHTTP(w, r)
		}
	})
	report, err := Run(t.Context(), o)
	harness.Must(t, err)
	if got := report.Tenants[0]; got.Throttled != 1 || got.Errors != 2 || report.Outcomes["settled"] != 20 || len(report.Differences) > 0 {
		t.Errorf("%+v", report)
	}
	if report.Overall.Accepted.Max < 1000 {
		t.Errorf("the second spent on a 429 is not in %+v", report.Overall.Accepted)
	}
}

func TestTheAuditFindsWhatAServerGetsWrong(t *testing.T) {
	t.Parallel()
	for want, fault := range map[string]func(http.ResponseWriter, *http.Request, []byte, http.Handler){
		"did not end": func(w http.ResponseWriter, _ *http.Request, _ []byte, _ http.Handler) {
			w.WriteHeader(http.StatusAccepted)
		},
		"was never sent": func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler) {
			server.ServeHTTP(w, withBody(r, body))
			r.Header.Set("Idempotency-Key", "twice")
			server.ServeHTTP(httptest.NewRecorder(), withBody(r, body))
		},
		"its transfers leave": func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler) {
			server.ServeHTTP(w, withBody(r, bytes.Replace(body, []byte(`"amount":`), []byte(`"amount":1`), 1)))
		},
	} {
		t.Run(want, func(t *testing.T) {
			o := options(t, "acme")
			var once sync.Once
			through(t, &o, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				faulted := false
				if sends(r) {
					once.Do(func() {
						body, _ := io.ReadAll(r.Body)
						fault(w, r, body, server)
						faulted = true
					})
				}
				if !faulted {
					server.ServeHTTP(w, r)
				}
			})
			report, err := Run(t.Context(), o)
			harness.Must(t, err)
			if !strings.Contains(strings.Join(report.Differences, "\n"), want) {
				t.Errorf("the differences are %q", report.Differences)
			}
		})
	}
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return r
}

func TestALiveKeyIsRefusedBeforeAnyRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was made") }))
	defer server.Close()
	o := Options{URL: server.URL, Keys: []string{"sk_test_a_1", "sk_live_b_1"}, Rate: 1, Duration: time.Second, Accounts: 1, Connections: 8, Patience: time.Second}
	if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "only sandboxes") {
		t.Errorf("got %v", err)
	}
}
