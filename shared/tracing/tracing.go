// Package tracing carries W3C trace context. A request's context is stored with its transfer, and so travels in
// every fact and command. Spans are not recorded as they happen: the timeline already holds their times, so they
// are made from it once the transfer rests, which costs the steps nothing.
package tracing

import (
	"context"
	"crypto/sha256"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"sluice/shared/port"
	"sluice/shared/saga"
)

const (
	header = "traceparent"
	// sampleOneIn of the transfers that came with no trace context get a trace of their own.
	sampleOneIn = 128
	wholeSaga   = "transfer"
)

func parse(traceparent string) trace.SpanContext {
	if traceparent == "" {
		return trace.SpanContext{}
	}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{header: traceparent}))
}

// Clean returns a request's traceparent header in its standard form, or nothing if it is not one.
func Clean(traceparent string) string {
	parent := parse(traceparent)
	if !parent.IsValid() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpanContext(context.Background(), parent), carrier)
	return carrier[header]
}

// spanID is derived, so that a call can name its parent span before that span is made.
func spanID(t *saga.Transfer, name string) trace.SpanID {
	sum := sha256.Sum256([]byte(t.ID + name))
	return trace.SpanID(sum[:8])
}

// Within marks the calls made under ctx as part of a transfer's step.
func Within(ctx context.Context, t *saga.Transfer, step saga.Step) context.Context {
	if t.Trace == "" {
		return ctx
	}
	return trace.ContextWithSpanContext(ctx, parse(t.Trace).WithSpanID(spanID(t, step.String())))
}

// Inject adds the trace context, if ctx has one, to an outgoing request.
func Inject(ctx context.Context, to http.Header) {
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(to))
}

// Spans makes the spans of a transfer that has just become final, if its trace is sampled.
func Spans(t *saga.Transfer) (spans []port.Span) {
	parent := parse(t.Trace)
	if !parent.IsValid() && t.Fingerprint>>1%sampleOneIn == 0 {
		sum := sha256.Sum256([]byte(t.ID))
		parent = parent.WithTraceID(trace.TraceID(sum[:16])).WithTraceFlags(trace.FlagsSampled)
	}
	if !parent.IsSampled() {
		return nil
	}
	periods := t.Periods()
	for i, period := range periods {
		span := port.Span{Trace: parent.TraceID(), Parent: parent.SpanID(), Name: wholeSaga, Start: period.From.UTC(), End: period.To.UTC()}
		if i == saga.EndToEnd {
			span.Attributes = map[string]string{"sluice.tenant": t.Tenant, "sluice.transfer": t.ID, "sluice.status": string(t.Status())}
		} else {
			span.Name, span.Parent = saga.Step(i).String(), spanID(t, wholeSaga)
		}
		span.ID = spanID(t, span.Name)
		if period.To != 0 {
			spans = append(spans, span)
		}
	}
	return spans
}
