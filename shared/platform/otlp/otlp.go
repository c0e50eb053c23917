// Package otlp sends spans to an OpenTelemetry collector, over HTTP.
package otlp

import (
	"context"
	"os"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"sluice/shared/port"
)

// flushWithin keeps a dead collector from holding up a function.
const flushWithin = time.Second

// Exporter is port.Traces.
type Exporter struct {
	provider *sdk.TracerProvider
	// frozen says that the process stops between invocations, so spans cannot be left for later.
	frozen bool
}

// Attach gives the platform an exporter if the standard OTEL_EXPORTER_OTLP variables name a collector.
// The function that it returns sends what is left.
func Attach(p *port.Platform) (stop func()) {
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return func() {}
	}
	e := &Exporter{frozen: !p.OneProcess}
	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		p.Logger.Error("traces are off", "error", err)
		return func() {}
	}
	e.provider = sdk.NewTracerProvider(sdk.WithBatcher(exporter, sdk.WithBatchTimeout(time.Second)), sdk.WithIDGenerator(givenIDs{}),
		sdk.WithSampler(sdk.AlwaysSample()), sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", "sluice"))))
	p.Traces = e
	return func() { e.flush(context.Background(), e.provider.Shutdown) }
}

func (e *Exporter) flush(ctx context.Context, flush func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, flushWithin)
	defer cancel()
	_ = flush(ctx) // the SDK logs what it could not send
}

// givenIDs hands the SDK the ids that a span already has.
type givenIDs struct{}

func (givenIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	span := ctx.Value(givenIDs{}).(port.Span)
	return span.Trace, span.ID
}

func (g givenIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}

func (e *Exporter) Export(ctx context.Context, spans []port.Span) {
	tracer := e.provider.Tracer("sluice")
	for _, span := range spans {
		parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: span.Trace, SpanID: span.Parent})
		_, started := tracer.Start(trace.ContextWithSpanContext(context.WithValue(ctx, givenIDs{}, span), parent), span.Name, trace.WithTimestamp(span.Start))
		for name, value := range span.Attributes {
			started.SetAttributes(attribute.String(name, value))
		}
		started.End(trace.WithTimestamp(span.End))
	}
	if e.frozen && len(spans) > 0 {
		e.flush(ctx, e.provider.ForceFlush)
	}
}
