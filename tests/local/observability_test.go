package local

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"sluice/functions/lists"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/platform/prom"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestEveryAlarmedMetricIsEmitted(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server := harness.Start(t, harness.Options(t, `{id: acme, mode: sandbox}`, `{id: tiny, mode: sandbox, throttle: {rate: 1, burst: 1}}`,
		`{id: bank, mode: live, gateway: {url: "http://127.0.0.1:1"}}`))
	s := server.Session(t, "acme")
	account := s.Account(1000)

	_, err := s.Send(ctx, e2e.Request(account, 100, e2e.Reference("simulate:stall")))
	s.Must(err)
	rejected := s.Ends(e2e.Request(account, 100, e2e.Reference("simulate:reject")), saga.Rejected, "AC04")
	_, err = server.Store.ApplyOne(ctx, "acme", saga.Input{Transfer: rejected.ID, Kind: saga.Paid})
	s.Must(err)

	s.Eventually("a request is throttled", func() bool { return server.Session(t, "tiny").Get(ctx, "/v1/accounts", nil) != nil })
	s.Must(server.Store.Log.Append(ctx, port.Record{Key: "acme/0", Data: []byte("not a record")}))
	s.Must(server.Store.Table.Commit(ctx, port.Tx{port.Overwrite(store.KeyOf(store.KindTransfer, "acme", "tr_damaged"), []byte("?"))})[0])
	s.Refused(s.Get(ctx, apiclient.TransferPath("tr_damaged"), nil), http.StatusInternalServerError)

	// A live tenant with no lists cannot screen, so its transfer waits.
	live, err := server.Store.Tenants.Get(ctx, "bank")
	s.Must(err)
	key, _, err := access.Issue(ctx, server.Store, live, access.Key{Holder: "clerk", Person: "clerk", Roles: access.TenantRoles})
	s.Must(err)
	_, err = s.WithKey(key).Send(ctx, e2e.Request(s.WithKey(key).Account(100), 100))
	s.Must(err)
	s.Must(lists.New(server.Store)(ctx))

	s.Refused(s.Get(ctx, "/metrics", nil), http.StatusUnauthorized)
	for _, metric := range port.Alarmed {
		above := regexp.MustCompile(`(?m)^` + prom.Name(metric) + `(_total)?\{.*\} [0.]*[1-9]`)
		s.Eventually(fmt.Sprint(metric, " is above zero"), func() bool {
			var text strings.Builder
			s.Must(s.WithKey(s.Credentials.Operator).Get(ctx, "/metrics", &text))
			return above.MatchString(text.String())
		})
	}
}

type addingHeader struct{ name, value string }

func (h addingHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set(h.name, h.value)
	return http.DefaultTransport.RoundTrip(r)
}

func TestATraceReachesTheGatewayAndTheCollector(t *testing.T) {
	const traceID, caller = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	var spans sync.Map // by name
	otel := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request collector.ExportTraceServiceRequest
		if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &request) != nil {
			t.Error("the collector was sent something else")
			return
		}
		for _, span := range request.ResourceSpans[0].ScopeSpans[0].Spans {
			spans.Store(span.Name, span)
		}
	}))
	defer otel.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", otel.URL)
	atGateway := make(chan string, 1)
	gateway := harness.NewGateway(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		atGateway <- r.Header.Get("Traceparent")
		next.ServeHTTP(w, r)
	})
	server := harness.Start(t, harness.Options(t, fmt.Sprintf("{id: acme, mode: sandbox, gateway: {url: %q}}", gateway.URL)))
	s := server.Session(t, "acme")
	s.HTTP = &http.Client{Transport: addingHeader{"Traceparent", "00-" + traceID + "-" + caller + "-01"}}
	s.Ends(e2e.Request(s.Account(100), 100), saga.Settled, "")
	server.Stop(t)

	span := func(name string) (id, parent string) {
		found, ok := spans.Load(name)
		if !ok || hex.EncodeToString(found.(*traces.Span).TraceId) != traceID {
			t.Fatalf("the trace has no span %s", name)
		}
		return hex.EncodeToString(found.(*traces.Span).SpanId), hex.EncodeToString(found.(*traces.Span).ParentSpanId)
	}
	whole, parent := span("transfer")
	if parent != caller {
		t.Errorf("the transfer's parent is %s, not the caller's span", parent)
	}
	for step := range saga.Gateway + 1 {
		if _, parent := span(step.String()); parent != whole {
			t.Errorf("%s is not under the transfer", step)
		}
	}
	if id, _ := span("gateway"); <-atGateway != "00-"+traceID+"-"+id+"-01" {
		t.Error("the call to the gateway did not name the gateway step's span")
	}
}
