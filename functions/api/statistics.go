package api

import (
	"cmp"
	"context"
	"errors"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/saga"
	"sluice/shared/stats"
)

func (s *server) statisticsRoutes() {
	route(s, spec{id: "get-statistics", route: "GET /v1/statistics", roles: everyone,
		summary: "Count and sum transfers by when they were accepted, with latencies"}, s.statistics)
}

// Sum is an exact total, which can pass 2^63.
type Sum struct{ big.Int }

// Schema implements huma.SchemaProvider.
func (*Sum) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeInteger, Format: "int64"}
}

// Latency summarises durations in milliseconds, each within 6%.
type Latency struct {
	Count int64   `json:"count"`
	P50   float64 `json:"p50"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
}

// Statistic is a group of transfers. It has the fields that were grouped by.
type Statistic struct {
	Start    *time.Time         `json:"start,omitempty" doc:"Of the minute, hour or day."`
	Status   saga.Status        `json:"status,omitempty"`
	Reason   string             `json:"reason,omitempty"`
	Channel  string             `json:"channel,omitempty"`
	Rail     string             `json:"rail,omitempty"`
	Currency string             `json:"currency,omitempty"`
	Count    int64              `json:"count"`
	Amount   *Sum               `json:"amount,omitempty" doc:"In minor units of the currency."`
	Latency  map[string]Latency `json:"latency_ms,omitempty" doc:"Of final transfers: end_to_end, and each step."`
}

// StatisticsQuery is the input of GET /v1/statistics.
type StatisticsQuery struct {
	GroupBy       []string `query:"group_by" enum:"status,reason,channel,rail,currency,minute,hour,day" doc:"Separated by commas. Rows are split by currency too."`
	AllCurrencies bool     `query:"all_currencies" doc:"Put currencies together, and so leave out amounts."`
	From          string   `query:"from" doc:"A day or an RFC 3339 time. Default: all time, or for a series the last 60 intervals."`
	To            string   `query:"to" doc:"The last day, which is included, or an RFC 3339 time. Default: now."`
	Status        string   `query:"status" enum:"scheduled,pending,review,submitted,stalled,settled,rejected,cancelled,blocked,returned"`
	Channel       string   `query:"channel" enum:"api,mobile,web,branch,file"`
	Rail          string   `query:"rail" enum:"instant,standard,wire"`
	Currency      string   `query:"currency" maxLength:"3"`
}

const defaultIntervals = 60

func (s *server) statistics(ctx context.Context, c *caller, in *StatisticsQuery) (*reply[List[Statistic]], error) {
	q := stats.Query{
		Tenant: c.tenant(), Zone: c.settings.Zone(), By: in.GroupBy, Neutral: !c.reviewer(),
		Where: stats.Group{Status: saga.Status(in.Status), Channel: in.Channel, Rail: in.Rail, Currency: strings.ToUpper(in.Currency)},
	}
	if !in.AllCurrencies {
		q.By = append(slices.Clone(q.By), "currency")
	}
	from, fromErr := moment(c, "from", in.From, 0)
	to, toErr := moment(c, "to", in.To, 1)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	// A second on, for the clock of whichever machine accepted the last transfer.
	q.From, q.To = from, cmp.Or(to, s.Now().Add(time.Second))
	if from == 0 && q.Series() > 0 {
		q.From = max(0, q.To.Add(-defaultIntervals*q.Series()))
	}
	if s.CatchUp != nil {
		if err := s.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
	rows, err := q.Run(ctx, s.Table)
	if errors.Is(err, stats.ErrTooManyIntervals) {
		return nil, fieldProblem(http.StatusUnprocessableEntity, "query.from", err.Error())
	}
	statistics := make([]Statistic, len(rows))
	for i, row := range rows {
		statistics[i] = statisticOf(row)
	}
	return whole(statistics), err
}

func statisticOf(row *stats.Row) Statistic {
	view := Statistic{
		Status: row.Status, Reason: row.Reason, Channel: row.Channel, Rail: row.Rail, Currency: row.Currency,
		Count: row.Count, Latency: map[string]Latency{},
	}
	if row.Start != 0 {
		view.Start = new(row.Start.UTC())
	}
	if row.Currency != "" {
		view.Amount = &Sum{*row.Amount()}
	}
	for i := range row.Latencies {
		h, name := &row.Latencies[i], "end_to_end"
		if i != saga.EndToEnd {
			name = saga.Step(i).String()
		}
		percentile := func(p int64) float64 { return float64(h.Percentile(p).Microseconds()) / 1000 }
		if h.Count() > 0 {
			view.Latency[name] = Latency{h.Count(), percentile(50), percentile(95), percentile(99)}
		}
	}
	return view
}
