package load

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// Percentiles are milliseconds from when a transfer was due to be sent, so waiting for a connection or a retry counts.
type Percentiles struct {
	Count int     `json:"count"`
	P50   float64 `json:"p50"`
	P90   float64 `json:"p90"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

func percentiles(times []time.Duration) Percentiles {
	if len(times) == 0 {
		return Percentiles{}
	}
	slices.Sort(times)
	at := func(share float64) float64 {
		return float64(times[int(math.Ceil(share*float64(len(times))))-1].Microseconds()) / 1000
	}
	return Percentiles{len(times), at(0.5), at(0.9), at(0.99), at(1)}
}

// Span covers the transfers that were due in a stretch of the run.
type Span struct {
	Name     string      `json:"name"`
	Due      int         `json:"due"`
	Accepted Percentiles `json:"accepted_ms"`
	// Settled is of a sample of the ordinary transfers.
	Settled Percentiles `json:"settled_ms"`

	until             time.Duration
	accepted, settled []time.Duration
}

// TenantReport counts one tenant's transfers, and the replies that had to be tried again or were refusals.
type TenantReport struct {
	Tenant    string `json:"tenant"`
	Due       int    `json:"due"`
	Throttled int64  `json:"throttled"`
	Errors    int64  `json:"errors"`
}

// Report is what a run saw.
type Report struct {
	Overall Span `json:"overall"`
	// AcceptedPerSecond is over the time to the last acceptance. Below the rate asked for, the server did not keep up.
	AcceptedPerSecond float64        `json:"accepted_per_second"`
	Phases            []Span         `json:"phases"`
	Seconds           []Span         `json:"seconds"`
	Tenants           []TenantReport `json:"tenants"`
	Outcomes          map[string]int `json:"outcomes"`
	Differences       []string       `json:"differences"`
}

func (r *run) report(tenants []*tenant) *Report {
	report := &Report{Outcomes: map[string]int{}, Differences: []string{}}
	var end time.Duration
	for _, p := range r.phases() {
		end += p.length
		report.Phases = append(report.Phases, Span{Name: p.name, until: end})
	}
	for second := time.Duration(0); second < end; second += time.Second {
		report.Seconds = append(report.Seconds, Span{Name: strconv.Itoa(len(report.Seconds)), until: second + time.Second})
	}
	for _, t := range tenants {
		report.Tenants = append(report.Tenants, TenantReport{t.status.Tenant, len(t.transfers), t.throttled.Load(), t.errors.Load()})
		report.Differences = append(report.Differences, t.differences...)
		for outcome, count := range t.outcomes {
			report.Outcomes[outcome] += count
		}
		for _, tr := range t.transfers {
			end = max(end, tr.accepted)
		}
	}
	report.Overall = fill([]Span{{Name: "all", until: end}}, tenants)[0]
	report.Phases, report.Seconds = fill(report.Phases, tenants), fill(report.Seconds, tenants)
	report.AcceptedPerSecond = float64(report.Overall.Accepted.Count) / end.Seconds()
	return report
}

// fill counts each transfer into the span in which it was due.
func fill(spans []Span, tenants []*tenant) []Span {
	for _, t := range tenants {
		i := 0
		for _, tr := range t.transfers {
			for tr.due >= spans[i].until {
				i++
			}
			span := &spans[i]
			if span.Due++; tr.accepted != 0 {
				span.accepted = append(span.accepted, tr.accepted-tr.due)
			}
			if tr.ended != 0 {
				span.settled = append(span.settled, tr.ended-tr.due)
			}
		}
	}
	for i, span := range spans {
		spans[i] = Span{Name: span.Name, Due: span.Due, Accepted: percentiles(span.accepted), Settled: percentiles(span.settled)}
	}
	return spans
}
