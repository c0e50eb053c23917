package main

import (
	"errors"
	"fmt"
	"strings"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/money"
)

type accountsCommand struct {
	List      accountsListCommand `cmd:"" default:"withargs" help:"List accounts with their balances."`
	Open      accountsOpenCommand `cmd:"" help:"Open an account."`
	Deposit   depositCommand      `cmd:"" help:"Put money into an account."`
	Withdraw  withdrawCommand     `cmd:"" help:"Take money out of an account."`
	Statement statementCommand    `cmd:"" help:"List an account's postings, newest first."`
	Erase     eraseCommand        `cmd:"" help:"Close an empty account, and erase its customer's personal data for good."`
}

const accountHeading = "ID HOLDER STATUS AVAILABLE HELD"

func accountRow(a api.Account) []string {
	if !a.HasBalances() {
		return []string{a.ID, a.Name, string(a.Status), "in the tenant's ledger"}
	}
	return []string{a.ID, a.Name, string(a.Status), money.Format(a.Available, a.Currency), money.Format(a.Held, a.Currency)}
}

type accountsListCommand struct {
	remote
	period
}

func (c *accountsListCommand) Run(t *terminal) error {
	accounts, err := apiclient.All[api.Account](t, c.client(), "/v1/accounts", c.query(), c.Limit)
	if err != nil {
		return err
	}
	return showList(t, accounts, accountHeading, accountRow)
}

type accountsOpenCommand struct {
	remote
	ID       string `arg:"" help:"An id of your choice."`
	Name     string `required:"" placeholder:"NAME" help:"The holder."`
	Currency string `required:"" placeholder:"CODE" help:"Such as EUR. It never changes."`
	IBAN     string `name:"iban" placeholder:"IBAN" help:"The account's own."`
}

func (c *accountsOpenCommand) Run(t *terminal) error {
	var account api.Account
	if err := c.client().Post(t, "/v1/accounts", "", api.NewAccount{ID: c.ID, Name: c.Name, Currency: c.Currency, IBAN: c.IBAN}, &account); err != nil {
		return err
	}
	return t.show(account, strings.Fields(accountHeading), accountRow(account))
}

type movementFlags struct {
	remote
	ID             string `arg:"" help:"The account."`
	Amount         string `arg:"" help:"In major units, such as 12.50."`
	IdempotencyKey string `help:"Give the same one to try again safely. Default: a new one."`
}

func (c *movementFlags) move(t *terminal, route string) error {
	var account api.Account
	if err := c.client().Get(t, apiclient.AccountPath(c.ID), &account); err != nil {
		return fmt.Errorf("account %s: %w", c.ID, err)
	}
	amount, err := money.ParseTyped(c.Amount, account.Currency)
	if err != nil {
		return fmt.Errorf("amount: %w", err)
	}
	var m api.Movement
	if err := postOnce(t, c.client(), apiclient.AccountPath(c.ID)+route, c.IdempotencyKey, api.NewMovement{Amount: amount}, &m); err != nil {
		return err
	}
	return t.show(m, []string{m.ID, m.Type, money.Format(m.Amount, m.Currency), "balance " + money.Format(m.Balance, m.Currency)})
}

type (
	depositCommand  struct{ movementFlags }
	withdrawCommand struct{ movementFlags }
)

func (c *depositCommand) Run(t *terminal) error  { return c.move(t, "/deposits") }
func (c *withdrawCommand) Run(t *terminal) error { return c.move(t, "/withdrawals") }

type statementCommand struct {
	remote
	period
	ID string `arg:"" help:"The account."`
}

func (c *statementCommand) Run(t *terminal) error {
	lines, err := apiclient.All[api.StatementLine](t, c.client(), apiclient.AccountPath(c.ID)+"/statement", c.query(), c.Limit)
	if err != nil {
		return err
	}
	return showList(t, lines, "BOOKED TYPE AMOUNT BALANCE SOURCE", func(l api.StatementLine) []string {
		return []string{when(l.At), l.Type, money.Format(l.Amount, l.Currency), money.Format(l.Balance, l.Currency), l.Source}
	})
}

type eraseCommand struct {
	remote
	ID  string `arg:"" help:"The account."`
	Yes bool   `help:"Confirm that the customer's personal data will be unreadable for good."`
}

func (c *eraseCommand) Run(t *terminal) error {
	if !c.Yes {
		return errors.New("an erasure cannot be undone: add --yes to go ahead")
	}
	var erasure api.Erasure
	if err := c.client().Post(t, apiclient.AccountPath(c.ID)+"/erase", "", nil, &erasure); err != nil {
		return err
	}
	return t.show(erasure, []string{"The key of account " + erasure.Account + " is destroyed."})
}
