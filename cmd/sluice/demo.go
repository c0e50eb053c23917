package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"sluice/cmd/sluice/server"
	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/money"
	"sluice/shared/payment"
	"sluice/shared/platform/embedded"
	"sluice/shared/saga"
	"sluice/shared/screening"
	"sluice/tenants"
)

type demoCommand struct {
	Exit   bool   `help:"Stop after the sample transfers."`
	Listen string `default:"127.0.0.1:0" help:"The address to listen on. Port 0 is any free one."`
}

const (
	demoTenant  = "acme"
	demoAccount = "demo"
)

func (c *demoCommand) Run(t *terminal) (err error) {
	settings, err := tenants.LoadFS(tenants.Samples())
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sluice-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	// The traffic stalls transfers on purpose, and the warnings would push the console's link off the screen.
	errorsOnly := slog.New(slog.NewJSONHandler(t.err, &slog.HandlerOptions{Level: slog.LevelError}))
	s, err := server.Start(t, server.Options{Options: embedded.Options{Dir: dir, Tenants: settings, Logger: errorsOnly}, Listen: c.Listen})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()

	keys := s.Credentials.Tenants[demoTenant]
	if err := playDemo(t, &apiclient.Client{URL: s.URL, Key: keys[0]}, &apiclient.Client{URL: s.URL, Key: keys[1]}); err != nil || c.Exit {
		return err
	}
	stopTraffic, err := startTraffic(t, s.URL, s.Credentials, t.logger())
	if err != nil {
		return err
	}
	defer stopTraffic()
	fmt.Fprintf(t.out, `Still serving, with invented background traffic, until Ctrl-C; nothing is kept. The console:

  %[1]s/console#key=%[2]s

A review needs two approvals, and the operator sees every tenant. To sign in as them:

  second person  %[3]s
  third person   %[4]s
  operator       %[5]s

In another terminal:

  export SLUICE_URL=%[1]s SLUICE_KEY=%[2]s
  sluice send --account %[6]s --amount 12.50 --payee "Example Bicycles GmbH" --iban "DE89 3704 0044 0532 0130 00"
  sluice list
`, s.URL, keys[0], keys[1], keys[2], s.Credentials.Operator, demoAccount)
	return s.Wait(t)
}

func demoSamples(client, reviewer *apiclient.Client) []sample {
	return []sample{
		settledSample(),
		unknownAccountSample(),
		{title: "Limits: too much for one instant payment from a phone", status: saga.Rejected, code: saga.CodeOverTransfer,
			change: func(r *payment.Request) { r.Channel, r.Amount = "mobile", 150_000 }},
		{title: "Balance: more than the account holds", status: saga.Rejected, code: saga.CodeNoFunds,
			change: func(r *payment.Request) { r.Amount = 1_000_000 }},
		{title: "Sanctions: a payee on the sandbox's invented list, rejected by a reviewer", status: saga.Rejected, code: saga.CodeSanctions,
			change: func(r *payment.Request) {
				r.Payee = payment.Payee{Name: screening.SandboxListedName, IBAN: "FR14 2004 1010 0505 0001 3M02 606"}
			},
			then: func(ctx context.Context, id string) error {
				return reviewer.Post(ctx, apiclient.TransferPath(id)+"/review", "", api.Decision{Decision: "reject", Note: "A true match."}, nil)
			}},
		{title: "Fraud: a large wire from a phone to a new payee", status: saga.Rejected, code: saga.CodeFraud,
			change: func(r *payment.Request) {
				r.Channel, r.Rail, r.Amount = "mobile", "wire", 250_000
				r.Payee = payment.Payee{Name: "Example Holdings Ltd", IBAN: "GB29 NWBK 6016 1331 9268 19"}
			}},
		{title: "Gateway: the payee's account is closed", status: saga.Rejected, code: "AC04",
			change: func(r *payment.Request) { r.Reference = "simulate:reject:AC04" }},
		cancelledSample(client),
	}
}

func playDemo(t *terminal, client, reviewer *apiclient.Client) error {
	const deposit = 500_000
	if err := client.Fund(t, demoAccount, "Example Bakery", "EUR", deposit); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "Tenant %s opened the account %q with %s.\n\n", demoTenant, demoAccount, money.Format(deposit, "EUR"))
	t.json = false
	for _, sample := range demoSamples(client, reviewer) {
		transfer, err := sample.play(t, client, sampleRequest(demoAccount, "EUR", 12_550))
		if err != nil {
			return err
		}
		events, err := client.Timeline(t, transfer.ID)
		if err != nil {
			return err
		}
		fmt.Fprintf(t.out, "%s\n  %s  %s  %s\n", sample.title, transfer.ID, money.Format(transfer.Amount, transfer.Currency),
			strings.TrimSpace(string(transfer.Status)+"  "+reasonText(transfer.Reason)))
		if err := t.show(nil, append(timelineRows(events), nil)...); err != nil {
			return err
		}
	}
	var account api.Account
	if err := client.Get(t, apiclient.AccountPath(demoAccount), &account); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "One payment left the account: %s available, %s held.\n\n", money.Format(account.Available, "EUR"), money.Format(account.Held, "EUR"))
	return nil
}
