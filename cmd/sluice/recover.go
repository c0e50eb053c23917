package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"sluice/cmd/sluice/server"
	"sluice/functions/statistics"
	"sluice/shared/archive"
	"sluice/shared/platform/aws/stream"
	"sluice/shared/platform/embedded"
	"sluice/shared/rebuild"
	"sluice/shared/store"
	"sluice/shared/verify"
	"sluice/tenants"
)

// milestones prints how a long command is getting on, once it has taken long enough to wonder.
func (t *terminal) milestones() func(step string, done, total int) {
	const every = 2 * time.Second
	began, next := time.Now(), every
	return func(step string, done, total int) {
		elapsed := time.Since(began)
		if elapsed < next {
			return
		}
		next = elapsed + every
		if total > 0 {
			step += fmt.Sprintf(": %d of %d files", done, max(done, total))
		} else if done > 0 {
			step += fmt.Sprint(": ", done)
		}
		fmt.Fprintf(t.err, "%6s  %s\n", elapsed.Round(time.Second), step)
	}
}

// wholeLog is the flags of a command that reads the archive and the stream.
type wholeLog struct {
	deployment
	StreamSince time.Duration `placeholder:"6h" help:"With --stage, read only this much of the stream's seven days. The archive must hold all that is older."`
}

func (l *wholeLog) tail(s *store.Store) func(context.Context, func([][]byte) error) error {
	if kinesis, ok := s.Log.(*stream.Log); ok && l.StreamSince > 0 {
		return kinesis.Since(time.Now().Add(-l.StreamSince)).Replay
	}
	return s.Log.Replay
}

type verifyCommand struct{ wholeLog }

func (c *verifyCommand) Run(t *terminal) error {
	return c.with(t, func(s *store.Store) error {
		audit := verify.Audit{Store: s, Tail: c.tail(s), Progress: t.milestones()}
		if err := audit.Run(t); err != nil {
			return err
		}
		var rows [][]string
		for _, d := range audit.Discrepancies {
			rows = append(rows, []string{string(d.Kind), d.Subject, d.Detail})
		}
		summary := fmt.Sprintf("Checked %d accounts and %d transfers against %d facts and %d archive files.", audit.Accounts, audit.Transfers, audit.Facts, audit.ArchiveFiles)
		if audit.Busy > 0 {
			summary += fmt.Sprintf(" %d accounts were in use, so their holds and limit usage were not checked.", audit.Busy)
		}
		if audit.Total == 0 {
			summary += " All agree."
		}
		if err := t.show(audit.Report, append(rows, []string{summary})...); err != nil || audit.Total == 0 {
			return err
		}
		return fmt.Errorf("discrepancies: %d (%d listed)", audit.Total, len(audit.Discrepancies))
	})
}

type rebuildCommand struct {
	wholeLog
	Into        string `placeholder:"NEWDIR" help:"With --data, the new folder. The old one is left as it is."`
	Replace     bool   `help:"With --stage, first delete everything in a table that is not empty. Stop the functions before."`
	SkipDamaged bool   `help:"Go on without archive files that are damaged or missing, and lose what only they held."`
}

func (c *rebuildCommand) rebuild(t *terminal) (report rebuild.Report, err error) {
	options := rebuild.Options{Replace: c.Replace, SkipDamaged: c.SkipDamaged, Progress: t.milestones()}
	if (c.Data == "") != (c.Into == "") {
		return report, errors.New("give --data DIR with --into NEWDIR, or --stage NAME alone")
	} else if c.Data == "" {
		err = c.with(t, func(s *store.Store) (err error) {
			options.Tail, options.TailKeepsArchived, options.ReadModels = c.tail(s), true, statistics.Rebuilding
			options.ResendRecent = true // functions that ran on the empty table found no endpoints, and sent nothing
			if report, err = rebuild.Run(t, s.Platform, options); err != nil {
				return err
			}
			return record(t, s, "rebuild", func() error { return nil }) // the trail is itself rebuilt, so this cannot come first
		})
		return report, err
	}
	into := embedded.Options{Dir: c.Into, Logger: t.logger()}
	if c.Tenants != "" {
		if into.Tenants, err = tenants.LoadDir(c.Tenants); err != nil {
			return report, err
		}
	}
	if report, err = server.Rebuild(t, c.Data, into, options); err != nil {
		return report, err
	}
	rebuilt := deployment{Data: c.Into}
	return report, rebuilt.recorded(t, "rebuild", func(*store.Store) error { return nil })
}

func (c *rebuildCommand) Run(t *terminal) error {
	report, err := c.rebuild(t)
	switch {
	case errors.Is(err, rebuild.ErrNotEmpty):
		return fmt.Errorf("%w, and may be in use: see docs/runbook.md before you add --replace", err)
	case errors.Is(err, archive.ErrDamaged):
		return fmt.Errorf("%w\nPut back a good copy and start again, or add --skip-damaged", err)
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted: the same command goes on from here")
	case err != nil:
		return err
	}
	rows := [][]string{
		{"Accounts", strconv.Itoa(report.Accounts)},
		{"Transfers", fmt.Sprintf("%d, of which %d unfinished", report.Transfers, report.Unfinished)},
	}
	if report.Undelivered > 0 {
		rows = append(rows, []string{"Webhooks", fmt.Sprint(report.Undelivered, " to send")})
	}
	if report.Unreadable > 0 {
		rows = append(rows, []string{"Passed over", fmt.Sprint(report.Unreadable, " unreadable records")})
	}
	for _, gap := range report.Gaps {
		rows = append(rows, []string{"Missing", gap})
	}
	if len(report.Gaps) > 0 {
		rows = append(rows,
			[]string{"", "Transfers, deposits, cancels, reviews and keys from that part of the log are not here."},
			[]string{"", "The gateway will be asked before any unfinished transfer is paid. Reconcile with the bank's statement."})
	}
	return t.show(report, rows...)
}
