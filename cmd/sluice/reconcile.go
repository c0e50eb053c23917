package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"

	"sluice/shared/money"
	"sluice/shared/reconcile"
	"sluice/shared/reconcile/books"
	"sluice/shared/store"
)

type reconcileCommand struct {
	remote
	deployment
	File    *os.File `arg:"" help:"A camt.053 statement; - for standard input."`
	Account string   `help:"Match only this account's transfers. Default: all of the tenant's."`
}

func (c *reconcileCommand) reconcile(t *terminal) (result *books.Reconciliation, err error) {
	if c.Data == "" && c.Stage == "" {
		path := "/v1/reconciliations"
		if c.Account != "" {
			path += "?account=" + url.QueryEscape(c.Account)
		}
		err = c.client().Post(t, path, "", c.File, &result)
		return result, err
	}
	err = c.with(t, func(s *store.Store) error {
		settings, err := s.Tenants.Get(t, c.Tenant)
		if err != nil {
			return fmt.Errorf("tenant %q (give --tenant, and with --data also --tenants): %w", c.Tenant, err)
		}
		request := books.Request{Store: s, Settings: settings, Account: c.Account, Limits: books.ProcessLimits}
		result, err = request.Reconcile(t, c.File)
		return err
	})
	return result, err
}

func (c *reconcileCommand) Run(t *terminal) error {
	defer c.File.Close()
	r, err := c.reconcile(t)
	if err != nil {
		return err
	}
	if t.json {
		err = t.show(r)
	} else {
		err = showReconciliation(t, r)
	}
	if err == nil && !r.Reconciled {
		return errors.New("the statement and the books differ")
	}
	return err
}

func showReconciliation(t *terminal, r *books.Reconciliation) error {
	fmt.Fprintf(t.out, "%s to %s: %d matched, %d differ in amount, %d missing from the books, %d missing from the statement, %d pending, %d reversed\n\n",
		r.Period.From, r.Period.To, len(r.Matched), len(r.AmountDiffers), len(r.MissingFromBooks), len(r.MissingFromStatement), len(r.Pending), len(r.Reversed))
	err := showList(t, r.Days, "DAY CURRENCY BANK_IN BANK_OUT BOOKS_IN BOOKS_OUT DIFFERENCE", func(d reconcile.DayTotal) []string {
		row := []string{d.Day, d.Currency}
		for _, amount := range []int64{d.BankIn, d.BankOut, d.BooksIn, d.BooksOut, d.Difference} {
			row = append(row, money.Decimal(amount, d.Currency))
		}
		return row
	})
	if err != nil || r.Reconciled {
		return err
	}
	rows := [][]string{{}, {"PROBLEM", "DAY", "BANK", "BOOKS", "WHICH"}}
	bank := func(l *reconcile.Line) string { return money.Format(l.Direction.Signed(l.Amount), l.Currency) }
	ours := func(m *reconcile.Movement) string { return money.Format(m.Direction.Signed(m.Amount), m.Currency) }
	for _, p := range r.AmountDiffers {
		rows = append(rows, []string{"amount differs", p.Bank.Day, bank(p.Bank), ours(p.Books), p.Books.ID})
	}
	for _, l := range r.MissingFromBooks {
		which := fmt.Sprintf("line %d %.60s", l.FileLine, cmp.Or(l.Note, l.Text, l.EndToEndID, l.BankReference))
		rows = append(rows, []string{"missing from the books", l.Day, bank(l), "", which})
	}
	for _, m := range r.MissingFromStatement {
		rows = append(rows, []string{"missing from the statement", m.Day, "", ours(m), m.ID})
	}
	for _, s := range r.Statements {
		if s.Unexplained != 0 {
			rows = append(rows, []string{"balances not explained", s.To, money.Format(s.Unexplained, s.Closing.Currency), "", "statement " + s.ID})
		}
	}
	return t.show(nil, rows...)
}
