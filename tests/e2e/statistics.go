package e2e

import (
	"net/url"
	"time"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

var _ = add("statistics count each outcome once, by currency", func(s *Session) {
	// No other case pays by this channel and rail.
	atTheCounter := func(r *payment.Request) { r.Channel, r.Rail = "branch", "wire" }
	query := url.Values{"group_by": {"status,reason"}, "channel": {"branch"}, "rail": {"wire"}, "from": {time.Now().Add(-time.Minute).Format(time.RFC3339)}}
	account := s.Account(1000)
	s.Ends(Request(account, 300, atTheCounter), saga.Settled, "")
	s.Ends(Request(account, 400, atTheCounter), saga.Settled, "")
	s.Ends(Request(account, 500, atTheCounter), saga.Rejected, saga.CodeNoFunds)
	s.Eventually("the statistics agree", func() bool {
		rows, err := apiclient.All[api.Statistic](s.Context(), s.Client, "/v1/statistics", query, 0)
		s.Must(err)
		return len(rows) == 2 && rows[0].Reason == saga.CodeNoFunds && rows[0].Amount.Int64() == 500 &&
			rows[1].Status == saga.Settled && rows[1].Count == 2 && rows[1].Amount.Int64() == 700 && rows[1].Currency == "EUR" && rows[1].Latency["gateway"].Count == 2
	})
})
