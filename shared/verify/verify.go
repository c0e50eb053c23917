// Package verify audits the books: the table against itself, and against the log.
//
// It only reads, and it may run beside live traffic. The table is scanned before the log is read, and whatever
// looks wrong is read again, so what was merely in flight is not reported.
package verify

import (
	"context"
	"errors"
	"fmt"

	"sluice/shared/audit"
	"sluice/shared/port"
	"sluice/shared/rebuild"
	"sluice/shared/store"
)

// Kind names a kind of discrepancy.
type Kind string

// The kinds.
const (
	Unreadable   Kind = "unreadable"   // an item that cannot be decoded, or whose status and money disagree
	Posting      Kind = "posting"      // a transfer's statement lines are not those of its postings
	Balance      Kind = "balance"      // an account is not the sum of its transfers and movements
	Overdrawn    Kind = "overdrawn"    // an account's available funds are below zero
	OrphanHold   Kind = "orphan-hold"  // held funds that no transfer holds, or the reverse
	LimitUsage   Kind = "limit-usage"  // used allowance is not the sum of the period's transfers
	Statement    Kind = "statement"    // the lines' balances do not chain
	Shelf        Kind = "shelf"        // a transfer is not where the sweeper and the lists look for it
	NotInLog     Kind = "not-in-log"   // the table holds what the log lacks, so an archive file may be missing
	NotInTable   Kind = "not-in-table" // the log holds what the table lacks
	DiffersInLog Kind = "differs"      // the table and the log's newest fact disagree
	ArchiveFile  Kind = "archive-file" // damaged
	NotArchived  Kind = "not-archived" // a batch that the archiver failed, and that nobody has redriven
	AuditTrail   Kind = "audit-trail"  // rewritten, cut short or damaged
)

// Discrepancy is one thing that is wrong.
type Discrepancy struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// maxListed keeps the report of a ruined table in memory.
const maxListed = 1000

// Report is what an audit found.
type Report struct {
	Accounts     int `json:"accounts"`
	Transfers    int `json:"transfers"`
	Facts        int `json:"facts"`
	ArchiveFiles int `json:"archive_files"`
	// Busy accounts changed during the audit. Their statements were checked, but not their holds or limit usage.
	Busy          int           `json:"busy_accounts"`
	Total         int           `json:"total_discrepancies"`
	Discrepancies []Discrepancy `json:"discrepancies"` // the first 1,000
}

// Audit is a run in progress.
type Audit struct {
	Store *store.Store
	Report
	// Tail replays what the stream still holds.
	Tail func(ctx context.Context, visit func(records [][]byte) error) error
	// Progress, if set, hears of each piece of work. Total is zero where it is not known.
	Progress func(step string, done, total int)
}

func (a *Audit) found(kind Kind, subject, format string, args ...any) {
	if a.Total++; a.Total <= maxListed {
		a.Discrepancies = append(a.Discrepancies, Discrepancy{kind, subject, fmt.Sprintf(format, args...)})
	}
}

func (a *Audit) progress(step string, done, total int) {
	if a.Progress != nil {
		a.Progress(step, done, total)
	}
}

// check is a part of the audit. Either function may be nil.
type check struct {
	// Item sees every item of the one scan that all checks share.
	Item func(*scanned)
	// Finish runs after the scan. Its error means that the check could not be made.
	Finish func(context.Context) error
}

// Run makes every check. Its error means that it could not finish; what it found is in the report.
func (a *Audit) Run(ctx context.Context) error {
	if items, err := a.Store.Table.Get(ctx, port.Consistent, rebuild.MarkerKey); err != nil {
		return err
	} else if items[0].Version > 0 {
		return errors.New("a rebuild of this table is unfinished: run it again first")
	}
	a.Discrepancies = []Discrepancy{}
	all := []check{checkTransfers(a), checkAccounts(a), checkLog(a), checkTrails(a)}
	err := a.scan(ctx, func(item *scanned) {
		for _, check := range all {
			if check.Item != nil {
				check.Item(item)
			}
		}
	})
	for _, check := range all {
		if err == nil && check.Finish != nil {
			err = check.Finish(ctx)
		}
	}
	return err
}

func checkTrails(a *Audit) check {
	return check{Finish: func(ctx context.Context) error {
		report, err := audit.Verify(ctx, a.Store)
		for _, problem := range report.Problems {
			a.found(AuditTrail, "audit trail", "%v", problem)
		}
		return err
	}}
}
