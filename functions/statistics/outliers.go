package statistics

import (
	"context"
	"time"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/stats"
	"sluice/shared/store"
	"sluice/shared/tracing"
)

// slowStep is far above any healthy check or hold.
const slowStep = 5 * time.Second

// report exports the traces of a batch's newly final transfers, and logs one line if any was slow on Sluice's side.
func report(ctx context.Context, s *store.Store, facts []stats.Fact) {
	var spans []port.Span
	var slowest struct {
		*saga.Transfer
		step saga.Step
		took time.Duration
	}
	slow := 0
	for _, f := range facts {
		if f.Outcome == "" || f.Funds > saga.Frozen { // a return or a release comes long after
			continue
		}
		if s.Traces != nil {
			spans = append(spans, tracing.Spans(f.Transfer)...)
		}
		periods := f.Periods()
		for step, period := range periods[:saga.Gateway] {
			if took := period.To.Sub(period.From); took > slowStep {
				if slow++; took > slowest.took {
					slowest.Transfer, slowest.step, slowest.took = f.Transfer, saga.Step(step), took
				}
				break
			}
		}
	}
	if len(spans) > 0 {
		s.Traces.Export(ctx, spans)
	}
	if slow > 0 {
		s.Logger.WarnContext(ctx, "slow transfers", "count", slow, "tenant", slowest.Tenant, "slowest", slowest.ID,
			"step", slowest.step.String(), "seconds", slowest.took.Seconds(), "traceparent", slowest.Trace)
	}
}
