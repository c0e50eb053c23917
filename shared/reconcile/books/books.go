// Package books reconciles a bank statement with a tenant's stored transfers.
package books

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"sluice/shared/index"
	"sluice/shared/iso20022"
	"sluice/shared/iso20022/isoxml"
	"sluice/shared/listing"
	"sluice/shared/port"
	"sluice/shared/reconcile"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

// A bank may book a payment after a long weekend, and a gateway may confirm one after the bank has booked it.
const (
	daysBefore = 5
	daysAfter  = 3

	loadAtOnce = 1000
)

// Limits bound a reconciliation, which is held in memory.
type Limits struct{ Lines, Movements int }

// The limits of one process with a few gigabytes, and of one call to a Lambda, whose reply has 6 MB.
var (
	ProcessLimits = Limits{Lines: 500_000, Movements: 1_000_000}
	LambdaLimits  = Limits{Lines: 8000, Movements: 20_000}
)

// Reconciliation is how a statement and the books compare.
type Reconciliation struct {
	Reconciled bool                 `json:"reconciled" doc:"Nothing is missing, no amount differs, and the entries explain each statement's balances."`
	Statements []iso20022.Statement `json:"statements"`
	reconcile.Report
}

// Refusal says why a statement cannot be reconciled.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Request is one reconciliation.
type Request struct {
	Store    *store.Store
	Settings *tenant.Settings
	Account  string // empty: all of the tenant's
	Limits   Limits
}

// Reconcile reads a camt.053, and matches it with the transfers that were settled or returned on its days.
// It stores nothing.
func (r *Request) Reconcile(ctx context.Context, statement io.Reader) (*Reconciliation, error) {
	if r.Account != "" {
		if _, err := r.Store.Account(ctx, r.Settings.ID, r.Account); errors.Is(err, port.ErrNotFound) {
			return nil, Refusal(fmt.Sprintf("there is no account %.64q", r.Account))
		} else if err != nil {
			return nil, err
		}
	}
	var entries []iso20022.Entry
	lines := 0
	statements, err := iso20022.ReadStatements(statement, func(e iso20022.Entry) error {
		if lines += max(1, len(e.Details)); lines > r.Limits.Lines {
			return r.tooMany("the statement has more than %d transactions", r.Limits.Lines)
		}
		entries = append(entries, e)
		return nil
	})
	if unreadable, ok := errors.AsType[*isoxml.Error](err); ok {
		return nil, Refusal("the statement cannot be read: " + unreadable.Error())
	} else if err != nil {
		return nil, err
	}
	period := reconcile.PeriodOf(statements)
	movements, err := r.movements(ctx, period)
	if err != nil {
		return nil, err
	}
	report, err := reconcile.Match(entries, movements, period)
	if err != nil {
		return nil, Refusal(err.Error())
	}
	unexplained := slices.ContainsFunc(statements, func(s iso20022.Statement) bool { return s.Unexplained != 0 })
	return &Reconciliation{report.Reconciled() && !unexplained, statements, report}, nil
}

func (r *Request) tooMany(format string, limit int) error {
	advice := "; take fewer days, or one account"
	if r.Limits == LambdaLimits {
		advice += ", or have an operator run sluice reconcile --stage"
	}
	return Refusal(fmt.Sprintf(format, limit) + advice)
}

// movements goes by when the money was booked, which for a scheduled or reviewed transfer is long after it was made.
func (r *Request) movements(ctx context.Context, period reconcile.Period) (movements []reconcile.Movement, err error) {
	first, firstErr := time.ParseInLocation(time.DateOnly, period.From, r.Settings.Zone())
	last, lastErr := time.ParseInLocation(time.DateOnly, period.To, r.Settings.Zone())
	if firstErr != nil || lastErr != nil {
		return nil, Refusal("the statement names no day: it has no period, closing balance or booked entry")
	}
	q := index.Query{
		Tenant: r.Settings.ID, Term: index.AllTransfers, Lines: true, Since: max(1, saga.At(first.AddDate(0, 0, -daysBefore))),
		After: index.Entry{At: min(saga.At(last.AddDate(0, 0, 1+daysAfter)), 1<<55)},
	}
	if r.Account != "" {
		q.Term = index.OfAccount(r.Account)
	}
	if q.After.At <= q.Since {
		return nil, nil
	}
	var lines []index.Entry
	for line, err := range listing.Indexed(ctx, r.Store, q) {
		if err != nil {
			return nil, err
		} else if lines = append(lines, line); len(lines) > r.Limits.Movements {
			return nil, r.tooMany("the books have more than %d bookings around the statement's days", r.Limits.Movements)
		}
	}
	slices.Reverse(lines)
	for some := range slices.Chunk(lines, loadAtOnce) {
		if movements, err = r.load(ctx, movements, some); err != nil {
			return nil, err
		}
	}
	return movements, nil
}

func (r *Request) load(ctx context.Context, movements []reconcile.Movement, lines []index.Entry) ([]reconcile.Movement, error) {
	// A deposit or a withdrawal is no transfer, and comes back as nil.
	transfers, err := listing.LoadTransfers(ctx, r.Store, r.Settings.ID, func(*saga.Transfer) bool { return true })(lines)
	if err == nil {
		err = r.Store.PreloadKeys(ctx, slices.DeleteFunc(slices.Clone(transfers), func(t *saga.Transfer) bool { return t == nil }))
	}
	if err != nil {
		return nil, err
	}
	for i, t := range transfers {
		if t == nil {
			continue
		}
		n := slices.IndexFunc(t.Entries, func(e saga.Entry) bool { return e.At == lines[i].At })
		if n < 0 || t.Entries[n].Funds != saga.Captured && t.Entries[n].Funds != saga.Refunded {
			continue
		}
		details, err := r.Store.Details(ctx, t)
		if err != nil && !errors.Is(err, vault.ErrErased) {
			return nil, err
		}
		m := reconcile.Movement{
			ID: t.ID, Reference: details.Reference, GatewayReference: t.Reference, Amount: t.Amount, Currency: t.Currency,
			Direction: iso20022.Debit, Day: lines[i].At.UTC().In(r.Settings.Zone()).Format(time.DateOnly),
		}
		if t.Entries[n].Funds == saga.Refunded {
			m.Direction, m.Amount = iso20022.Credit, t.ReturnedAmount
		}
		movements = append(movements, m)
	}
	return movements, nil
}
