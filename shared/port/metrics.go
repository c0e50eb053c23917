package port

import (
	"context"
	"time"
)

// Metric names a measurement.
type Metric string

// The custom metrics. Each is reported by tenant, or with no tenant where it concerns the platform.
const (
	Accepted         Metric = "TransfersAccepted"
	Finished         Metric = "TransfersFinished"
	Stalled          Metric = "TransfersStalled"
	Contradictions   Metric = "GatewayContradictions"
	Quarantined      Metric = "RecordsQuarantined"
	DeadLettered     Metric = "CommandsDeadLettered"
	Throttled        Metric = "RequestsThrottled"
	Errors           Metric = "HandlerErrors"
	Backlog          Metric = "Backlog"
	OldestUnfinished Metric = "OldestUnfinishedSeconds"
	ListAge          Metric = "SanctionsListAgeSeconds"
	ListUnusable     Metric = "SanctionsListUnusable"
)

// Alarmed are the metrics that an alarm may watch. A test brings about each one.
var Alarmed = []Metric{Stalled, Contradictions, Quarantined, Throttled, Errors, OldestUnfinished, ListAge, ListUnusable}

// Span is a finished part of a trace.
type Span struct {
	Trace      [16]byte
	ID, Parent [8]byte
	Name       string
	Start, End time.Time
	Attributes map[string]string
}

// Traces takes spans. It may drop them, and never fails.
type Traces interface {
	Export(ctx context.Context, spans []Span)
}

// Metrics takes measurements. It never blocks or fails.
type Metrics interface {
	Count(metric Metric, tenant string, n int)
	Gauge(metric Metric, tenant string, value float64)
}

// NoMetrics discards every measurement.
type NoMetrics struct{}

// Count implements Metrics.
func (NoMetrics) Count(Metric, string, int) {}

// Gauge implements Metrics.
func (NoMetrics) Gauge(Metric, string, float64) {}
