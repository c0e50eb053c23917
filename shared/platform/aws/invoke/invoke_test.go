package invoke

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"

	"sluice/shared/port"
	"sluice/shared/topology"
)

func newFunction(t *testing.T, out io.Writer) *Function {
	t.Helper()
	for _, variable := range []string{"AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "SLUICE_STAGE", "SLUICE_ACCOUNT"} {
		t.Setenv(variable, "test")
	}
	f, err := fromEnvironment(topology.Orchestrator, out, nil)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestOnlyABusyShardWithNoBacklogLingers(t *testing.T) {
	entry := topology.Named(topology.Orchestrator)
	for _, c := range []struct {
		records int
		want    time.Duration
	}{{1, 0}, {20, entry.Linger}, {entry.Batch, 0}} {
		handler := newFunction(t, io.Discard).OnStream(func(_ context.Context, records [][]byte) (int, error) { return len(records), nil })
		event := StreamEvent{Records: make([]StreamRecord, c.records)}
		for i := range event.Records {
			event.Records[i].Kinesis.Data = strings.Repeat("A", 600)
		}
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			if _, err := handler(t.Context(), event); err != nil || time.Since(began) != c.want {
				t.Errorf("%d records took %s, %v", c.records, time.Since(began), err)
			}
		})
	}
}

func TestAMissingVariableIsNamed(t *testing.T) {
	t.Setenv("SLUICE_STAGE", "")
	if _, err := fromEnvironment(topology.API, io.Discard, nil); err == nil || !strings.Contains(err.Error(), "SLUICE_STAGE is not set") {
		t.Errorf("got %v", err)
	}
}

func TestAStreamBatchReportsItsFirstUnfinishedRecord(t *testing.T) {
	const event = `{"Records": [
		{"kinesis": {"sequenceNumber": "10", "data": "AAE="}},
		{"kinesis": {"sequenceNumber": "11", "data": "not base64!"}},
		{"kinesis": {"sequenceNumber": "12", "data": "Ag=="}}]}`
	failure := errors.New("failure")
	for _, c := range []struct {
		done int
		err  error
		want string
	}{
		{0, nil, `[]`},
		{0, failure, `[{"itemIdentifier":"10"}]`},
		{2, failure, `[{"itemIdentifier":"12"}]`},
		{3, failure, `[]`},
	} {
		handler := newFunction(t, io.Discard).OnStream(func(_ context.Context, records [][]byte) (int, error) {
			if got := string(bytes.Join(records, []byte("|"))); got != "\x00\x01|not base64!|\x02" {
				t.Errorf("the handler got %q", got)
			}
			return c.done, c.err
		})
		got, err := lambda.NewHandler(handler).Invoke(t.Context(), []byte(event))
		if err != nil || string(got) != `{"batchItemFailures":`+c.want+`}` {
			t.Errorf("%d done and %v: answered %s, %v", c.done, c.err, got, err)
		}
	}
}

func TestAHandlerStopsInTimeToAnswer(t *testing.T) {
	f := newFunction(t, io.Discard)
	synctest.Test(t, func(t *testing.T) {
		lambdaCtx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		start := time.Now()
		took, _ := Invocation(f, func(ctx context.Context, _ struct{}) (time.Duration, error) {
			<-ctx.Done()
			return time.Since(start), nil
		})(lambdaCtx, struct{}{})
		if took != 28*time.Second {
			t.Errorf("the handler was stopped after %v", took)
		}
	})
}

func TestMetricsAreWrittenOncePerInvocation(t *testing.T) {
	var out bytes.Buffer
	f := newFunction(t, &out)
	synctest.Test(t, func(t *testing.T) {
		m := f.Platform.Metrics
		for _, c := range []struct {
			measure func()
			want    string
		}{
			{
				func() { m.Count(port.Accepted, "acme", 2); m.Count(port.Accepted, "acme", 3) },
				`{"Stage":"test","Tenant":"acme","TransfersAccepted":5,"_aws":{"CloudWatchMetrics":[{"Dimensions":[["Stage"],["Stage","Tenant"]],` +
					`"Metrics":[{"Name":"TransfersAccepted"}],"Namespace":"Sluice"}],"Timestamp":946684800000}}`,
			},
			{
				func() { m.Gauge(port.ListAge, "", 9); m.Gauge(port.ListAge, "", 0) },
				`{"SanctionsListAgeSeconds":0,"Stage":"test","_aws":{"CloudWatchMetrics":[{"Dimensions":[["Stage"]],` +
					`"Metrics":[{"Name":"SanctionsListAgeSeconds"}],"Namespace":"Sluice"}],"Timestamp":946684800000}}`,
			},
			{func() { m.Count(port.Stalled, "acme", 0) }, ""},
		} {
			out.Reset()
			_, err := Invocation(f, func(context.Context, struct{}) (any, error) { c.measure(); return nil, io.EOF })(t.Context(), struct{}{})
			if got := strings.TrimSpace(out.String()); got != c.want || !errors.Is(err, io.EOF) {
				t.Errorf("wrote %s and returned %v\nwant  %s", got, err, c.want)
			}
		}
	})
}

func TestRequestsCarryBinaryBodiesBothWays(t *testing.T) {
	echo := OnRequest(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/quiet" {
			return
		}
		w.Header().Set("Seen", r.Method+" "+r.URL.Path+" "+r.URL.Query().Get("account")+" "+r.Header.Get("Idempotency-Key"))
		w.WriteHeader(http.StatusAccepted)
		_, _ = io.Copy(w, r.Body)
	}))
	got, err := echo(t.Context(), events.APIGatewayProxyRequest{
		HTTPMethod: "POST", Path: "/v1/batches", Body: "//4AQQ==", IsBase64Encoded: true,
		MultiValueQueryStringParameters: map[string][]string{"account": {"a&b"}},
		MultiValueHeaders:               map[string][]string{"idempotency-key": {"k"}},
	})
	if err != nil || got.StatusCode != http.StatusAccepted || got.Body != "//4AQQ==" || !got.IsBase64Encoded ||
		got.MultiValueHeaders["Seen"][0] != "POST /v1/batches a&b k" {
		t.Errorf("got %+v, %v", got, err)
	}

	if got, err := echo(t.Context(), events.APIGatewayProxyRequest{HTTPMethod: "GET", Path: "/quiet"}); err != nil || got.StatusCode != http.StatusOK {
		t.Errorf("a handler that wrote nothing gave %+v, %v", got, err)
	}
	got, err = echo(t.Context(), events.APIGatewayProxyRequest{HTTPMethod: "GET", Path: "/v1/transfers/100%"})
	if err != nil || got.StatusCode != http.StatusBadRequest || !json.Valid([]byte(got.Body)) {
		t.Errorf("a malformed path gave %+v, %v", got, err)
	}
}
