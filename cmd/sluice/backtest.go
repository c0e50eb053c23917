package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sluice/shared/fraud/backtest"
	"sluice/shared/fraud/rules"
	"sluice/shared/money"
	"sluice/shared/platform/aws"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/tenants"
)

type backtestCommand struct {
	File  string `arg:"" type:"existingfile" help:"A copy of the tenant's file, with the proposed rules."`
	Data  string `xor:"where" type:"existingdir" placeholder:"DIR" help:"A data folder. The server may be running."`
	Stage string `xor:"where" placeholder:"NAME" help:"A stage on AWS, reached with your AWS credentials."`
	Days  int    `default:"30" help:"How far back to judge. As many days before that set each account's habits."`
}

func (c *backtestCommand) Run(t *terminal) error {
	if c.Data == "" && c.Stage == "" {
		return errNowhere
	} else if c.Days < 1 {
		return errors.New("--days must be at least 1")
	}
	settings, err := tenants.LoadFile(c.File)
	if err != nil {
		return err
	}
	set, err := rules.Compile(settings.Fraud.Rules)
	if err != nil {
		return err
	}
	var archive port.Blobs = embedded.Folder(filepath.Join(c.Data, embedded.ArchiveDir))
	if c.Stage != "" {
		platform, err := aws.Open(t, c.Stage)
		if err != nil {
			return err
		}
		archive = platform.Archive
	}
	report, err := backtest.Run(t, archive, settings.ID, set, time.Now().AddDate(0, 0, -2*c.Days), time.Now().AddDate(0, 0, -c.Days))
	if err != nil {
		return err
	} else if report.Payments.Count == 0 { // a table of zeros would pass for rules that stop nothing
		return fmt.Errorf("the archive of %s has no transfer of tenant %s from the last %d days", cmp.Or(c.Stage, c.Data), settings.ID, c.Days)
	}
	rows := [][]string{
		strings.Fields("WOULD TRANSFERS AMOUNT REALLY EXAMPLE"),
		tallyRow("pass", report.Passed), tallyRow("review", report.Reviewed), tallyRow("reject", report.Rejected), tallyRow("stall", report.Stalled),
	}
	for _, rule := range report.Rules {
		rows = append(rows, tallyRow(fmt.Sprintf("match %s (%s)", rule.Name, rule.Action), rule.Matched))
		if rule.Failed.Count > 0 {
			rows = append(rows, tallyRow("fail in "+rule.Name, rule.Failed))
		}
	}
	return t.show(report, rows...)
}

func tallyRow(name string, tally rules.Tally) []string {
	var amounts, outcomes []string
	for _, currency := range slices.Sorted(maps.Keys(tally.Amounts)) {
		amounts = append(amounts, money.Format(tally.Amounts[currency], currency))
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally.Outcomes)) {
		outcomes = append(outcomes, fmt.Sprint(tally.Outcomes[outcome], " ", outcome))
	}
	return []string{name, fmt.Sprint(tally.Count), cmp.Or(strings.Join(amounts, "; "), "-"), cmp.Or(strings.Join(outcomes, ", "), "-"), cmp.Or(append(tally.Samples, "-")...)}
}
