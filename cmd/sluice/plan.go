package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"sluice/shared/capacity"
	"sluice/tenants"
)

type planCommand struct {
	Tenants     string        `arg:"" optional:"" placeholder:"DIR" help:"A folder of tenants' files. Each sends at its throttle, or shares --rate in that proportion."`
	Rate        *float64      `placeholder:"N" help:"Transfers a second, day and night. With 0, the cost of standing idle."`
	Count       int           `default:"10" help:"Without a folder: how many dedicated tenants share the rate evenly."`
	Latency     time.Duration `default:"100ms" help:"The median of tenants' gateways and webhook endpoints. It sizes their concurrency; the bill assumes 100ms."`
	Files       float64       `placeholder:"SHARE" help:"The share of transfers that come in files, from 0 to 1."`
	Polls       float64       `placeholder:"N" help:"Status requests for each transfer, on top of its webhook."`
	DAX         bool          `name:"dax" default:"true" negatable:"" help:"The stage has DAX, and so a network."`
	WAF         bool          `name:"waf" default:"true" negatable:"" help:"The stage has the firewall."`
	Provisioned bool          `help:"The stream and the table are provisioned, not on demand."`
	Prices      string        `placeholder:"FILE" help:"Prices to use in place of the built-in ones, as lines such as 'write_units: 0.625'."`
}

func (c *planCommand) Run(t *terminal) error {
	prices := capacity.ListPrices()
	if c.Prices != "" {
		table, err := os.ReadFile(c.Prices)
		if err != nil {
			return err
		} else if err := prices.Override(table); err != nil {
			return fmt.Errorf("%s: %w", c.Prices, err)
		}
	}
	senders, err := c.senders()
	if err != nil {
		return err
	}
	plan, err := prices.Plan(capacity.Request{
		Tenants: senders, Latency: c.Latency, FileShare: c.Files, Polls: c.Polls, DAX: c.DAX, Firewall: c.WAF, Provisioned: c.Provisioned,
	})
	if err != nil {
		return err
	}
	return t.show(plan, planRows(plan)...)
}

func (c *planCommand) senders() ([]capacity.Tenant, error) {
	switch {
	case c.Tenants != "":
		all, err := tenants.LoadDir(c.Tenants)
		return capacity.Share(c.Rate, all), err
	case c.Rate == nil:
		return nil, errors.New("give a folder of tenants' files, or --rate")
	case c.Count < 1 || c.Count > capacity.MaxTenants:
		return nil, fmt.Errorf("--count is from 1 to %d", capacity.MaxTenants)
	}
	return capacity.Invent(*c.Rate, c.Count), nil
}

func planRows(plan *capacity.Plan) [][]string {
	f := message.NewPrinter(language.English).Sprintf
	size, lambda := plan.Size, plan.Concurrency
	rows := [][]string{
		{"Transfers a second", f("%.1f", plan.Rate)},
		{"Shards, if provisioned", f("%d", size.Shards)},
		{"Table, if provisioned", f("%d write and %d read units; its index %d and %d", size.WriteUnits, size.ReadUnits, size.IndexWriteUnits, size.IndexReadUnits)},
		{"Lambda concurrency", f("%d: API %d, tenants' caps %d, shared functions %d", lambda.Total, lambda.API, lambda.Caps, lambda.Shared)},
	}
	if plan.DAX != "" {
		rows = append(rows, []string{"DAX", "three " + plan.DAX})
	}
	rows = append(rows, []string{"A month", f("$%.0f: $%.0f fixed, and $%.0f by use", plan.Fixed.USD+plan.ByUse.USD, plan.Fixed.USD, plan.ByUse.USD)})
	if plan.Rate > 0 {
		rows = append(rows, []string{"A million transfers", f("$%.2f in all; Step Functions' transitions alone would be $%.0f", plan.PerMillion, plan.StepFunctions)})
	}
	first := plan.Quotas[0]
	rows = append(rows, []string{"First quota", f("%s, at %.0f%% of its default", first.Name, 100*first.Share())},
		nil, []string{"TENANT", "RATE", "LANES", "CONCURRENCY"})
	for _, l := range plan.Tenants {
		var caps []string
		for _, step := range slices.Sorted(maps.Keys(l.Concurrency)) {
			caps = append(caps, fmt.Sprint(step, ": ", l.Concurrency[step]))
		}
		rows = append(rows, []string{l.Tenant, f("%.1f", l.Rate), f("%d", l.Lanes), "{" + strings.Join(caps, ", ") + "}"})
	}
	for i, bill := range []capacity.Bill{plan.Fixed, plan.ByUse} {
		rows = append(rows, nil, []string{[]string{"FIXED", "BY USE"}[i], "USD A MONTH"})
		for _, charge := range bill.Charges {
			rows = append(rows, []string{charge.Title, f("%.2f", charge.USD)})
		}
	}
	rows = append(rows, nil, []string{"QUOTA", "NEEDED", "DEFAULT", "IF PAST IT"})
	for _, q := range plan.Quotas {
		rows = append(rows, []string{q.Name, f("%.0f", q.Needed), f("%.0f", q.Limit), q.Remedy})
	}
	return append(rows, nil, []string{"Modelled from calls counted against stand-ins for AWS, at list prices. Nothing here was billed."})
}
