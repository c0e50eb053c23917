package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/platform/aws"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

type smokeCommand struct {
	remote
	Stage    string        `placeholder:"NAME" help:"A stage on AWS. Its address is looked up, and a key is issued that soon expires."`
	Currency string        `default:"EUR" help:"One that the tenant's limits allow."`
	Timeout  time.Duration `default:"5m" help:"New mappings can take minutes to start."`
}

func (c *smokeCommand) Run(t *terminal) error {
	ctx, cancel := context.WithTimeout(t, c.Timeout)
	defer cancel()
	if c.Stage != "" {
		if err := c.useStage(ctx); err != nil {
			return err
		}
	}
	if !strings.HasPrefix(c.Key, "sk_test_") {
		return errors.New("smoke sends a payment, so it needs a sandbox's key: set SLUICE_KEY, or use --stage")
	}
	const amount = 100
	client, account := c.client(), "smoke-"+strings.ToLower(rand.Text()[:10])
	if err := client.Fund(ctx, account, "Smoke Test", c.Currency, amount); err != nil {
		return err
	}
	var rows [][]string
	for _, sample := range []sample{settledSample(), unknownAccountSample(), cancelledSample(client)} {
		transfer, err := sample.play(ctx, client, sampleRequest(account, c.Currency, amount))
		if err != nil {
			return err
		}
		rows = append(rows, []string{"ok", transfer.ID, string(transfer.Status), sample.title})
	}
	// Only an empty account closes, so this checks the books too.
	var closed api.Account
	if err := client.Post(ctx, apiclient.AccountPath(account)+"/close", "", nil, &closed); err != nil {
		return fmt.Errorf("the account's balance does not agree with its transfers: %w", err)
	}
	return t.show(map[string]bool{"ok": true}, rows...)
}

// useStage points the command at a sandbox of the stage: the one named by --tenant, or the first with no outside system.
func (c *smokeCommand) useStage(ctx context.Context) error {
	found, err := aws.Find(ctx, c.Stage)
	if err != nil {
		return err
	}
	if c.URL, err = aws.APIURL(ctx, found); err != nil {
		return err
	}
	s := store.New(aws.Platform(found))
	tenants, err := s.Tenants.List(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(tenants, func(t *tenant.Settings) bool {
		return t.Mode == tenant.Sandbox && (t.ID == c.Tenant || c.Tenant == "" && t.Gateway == nil && t.Ledger == nil && len(t.Checks) == 0)
	})
	if i < 0 {
		return errors.New("the stage has no such sandbox: add a tenant with mode: sandbox and no gateway, ledger or checks")
	}
	c.Key, _, err = access.Issue(ctx, s, tenants[i], access.Key{
		Holder: "smoke", Person: "smoke", Roles: []access.Role{access.Payments, access.Admin}, ExpiresAt: s.Now().Add(c.Timeout),
	})
	return err
}
