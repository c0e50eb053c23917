package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"sluice/cmd/sluice/load"
	"sluice/shared/access"
)

type benchCommand struct {
	remote
	Credentials string        `placeholder:"FILE" help:"A credentials.json. Every sandbox in it sends, or the one named by --tenant."`
	Rate        float64       `default:"200" help:"Transfers a second, over all tenants."`
	Duration    time.Duration `default:"10s" help:"How long to send at that rate."`
	Burst       time.Duration `placeholder:"10s" help:"Also send ten times the rate for this long, half-way through."`
	Accounts    int           `default:"100" help:"Accounts to open and pay from, over all tenants."`
	Currency    string        `default:"EUR" help:"One that the tenants' limits allow."`
	Plain       bool          `help:"Send only transfers that settle. A sandbox with a gateway of its own needs this."`
	Connections int           `default:"256" help:"The most to keep open."`
	Patience    time.Duration `default:"3m" help:"How long to wait for the last outcome."`
	Seconds     bool          `help:"Show every second. A run with a burst always does."`
}

func (c *benchCommand) Run(t *terminal) error {
	keys, err := c.keys()
	if err != nil {
		return err
	}
	report, err := load.Run(t, load.Options{
		URL: c.URL, Keys: keys, Rate: c.Rate, Duration: c.Duration, Burst: c.Burst, Accounts: c.Accounts,
		Currency: c.Currency, Plain: c.Plain, Connections: c.Connections, Patience: c.Patience,
	})
	if err != nil {
		return err
	} else if err := t.show(report, c.rows(report)...); err != nil || len(report.Differences) == 0 {
		return err
	}
	const shown = 10
	return fmt.Errorf("the books differ from what was sent, in %d places:\n  %s", len(report.Differences),
		strings.Join(report.Differences[:min(shown, len(report.Differences))], "\n  "))
}

func (c *benchCommand) keys() (keys []string, err error) {
	if c.Credentials == "" {
		return strings.Fields(c.Key), nil
	}
	data, err := os.ReadFile(c.Credentials)
	if err != nil {
		return nil, err
	}
	var credentials access.Credentials
	if err := json.Unmarshal(data, &credentials); err != nil {
		return nil, fmt.Errorf("%s is not a credentials file: %w", c.Credentials, err)
	}
	for _, id := range slices.Sorted(maps.Keys(credentials.Tenants)) {
		if own := credentials.Tenants[id]; len(own) > 0 && (c.Tenant == "" || c.Tenant == id) {
			keys = append(keys, own[0])
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s has no key for the sandbox %q", c.Credentials, c.Tenant)
	}
	return keys, nil
}

func (c *benchCommand) rows(report *load.Report) [][]string {
	var spans []load.Span
	if c.Seconds || c.Burst > 0 {
		spans = report.Seconds
	}
	if c.Burst > 0 {
		spans = slices.Concat(spans, report.Phases)
	}
	rows := [][]string{{"WHEN", "DUE", "ACCEPTED", "P50", "P90", "P99", "MAX", "TIMED TO SETTLED", "P50", "P90", "P99", "MAX"}}
	for _, span := range append(spans, report.Overall) {
		row := []string{span.Name, fmt.Sprint(span.Due)}
		for _, p := range []load.Percentiles{span.Accepted, span.Settled} {
			row = append(row, strings.Fields(fmt.Sprintf("%d %.1f %.1f %.1f %.1f", p.Count, p.P50, p.P90, p.P99, p.Max))...)
		}
		rows = append(rows, row)
	}
	rows = append(rows, []string{fmt.Sprintf("Milliseconds from when each was due. %.0f accepted a second.", report.AcceptedPerSecond)},
		nil, []string{"TENANT", "DUE", "429s", "ERRORS"})
	for _, tenant := range report.Tenants {
		rows = append(rows, strings.Fields(fmt.Sprintln(tenant.Tenant, tenant.Due, tenant.Throttled, tenant.Errors)))
	}
	rows = append(rows, nil, []string{"OUTCOME", "TRANSFERS"})
	for _, outcome := range slices.Sorted(maps.Keys(report.Outcomes)) {
		rows = append(rows, []string{outcome, fmt.Sprint(report.Outcomes[outcome])})
	}
	if len(report.Differences) == 0 {
		rows = append(rows, nil, []string{"The books agree with what was sent."})
	}
	return rows
}
