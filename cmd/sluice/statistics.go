package main

import (
	"fmt"
	"net/url"
	"strings"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/money"
)

type statsCommand struct {
	remote
	By   []string `default:"status" help:"Any of status, reason, channel, rail; and minute, hour or day. Currencies are always apart."`
	From string   `placeholder:"YYYY-MM-DD" help:"The first day."`
	To   string   `placeholder:"YYYY-MM-DD" help:"The last day."`
}

func (c *statsCommand) Run(t *terminal) error {
	query := url.Values{"group_by": {strings.Join(c.By, ",")}, "from": {c.From}, "to": {c.To}}
	rows, err := apiclient.All[api.Statistic](t, c.client(), "/v1/statistics", query, 0)
	if err != nil {
		return err
	}
	return showList(t, rows, "GROUP COUNT AMOUNT P50 P99", func(s api.Statistic) []string {
		group := fmt.Sprint(s.Status, " ", s.Reason, " ", s.Channel, " ", s.Rail)
		if s.Start != nil {
			group = when(*s.Start) + " " + group
		}
		amount := s.Amount.String() + " minor units of " + s.Currency
		if s.Amount.IsInt64() {
			amount = money.Format(s.Amount.Int64(), s.Currency)
		}
		row := []string{strings.Join(strings.Fields(group), " "), fmt.Sprint(s.Count), amount, "", ""}
		if latency, ok := s.Latency["end_to_end"]; ok {
			row[3], row[4] = fmt.Sprintf("%.1f ms", latency.P50), fmt.Sprintf("%.1f ms", latency.P99)
		}
		return row
	})
}
