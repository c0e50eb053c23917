package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"sluice/shared/bank/conformance"
	"sluice/shared/outbound"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

type tenantCheckCommand struct {
	deployment
	Which    string            `arg:"" name:"tenant" help:"A tenant's file, or the id of one in --tenants (default: ./tenants)."`
	Secret   map[string]string `placeholder:"NAME=FILE" help:"Read a secret from a file, rather than from --data or --stage."`
	Account  string            `default:"conformance" help:"A test account with funds at the bank."`
	Currency string            `default:"EUR" help:"The test account's."`
	IBAN     string            `name:"iban" help:"A test payee's, in place of the invented one."`
}

func (c *tenantCheckCommand) Run(t *terminal) error {
	settings, err := loadTenant(c.Which, c.Tenants)
	if err != nil {
		return err
	}
	if !c.named() {
		return c.check(t, settings, func(context.Context, string) (string, error) { return "", port.ErrNotFound })
	}
	return c.with(t, func(s *store.Store) error { return c.check(t, settings, outbound.StoredSecrets(s, settings.ID)) })
}

func (c *tenantCheckCommand) check(t *terminal, settings *tenant.Settings, stored outbound.Secrets) error {
	given := map[string]string{}
	for name, file := range c.Secret {
		value, err := os.ReadFile(file)
		if err != nil { // not wrapped: what stands for the file's name may be the secret itself
			return fmt.Errorf("--secret %s: its file cannot be read", name)
		}
		given[name] = strings.TrimSpace(string(value))
	}
	secrets := func(ctx context.Context, name string) (string, error) {
		if value, ok := given[name]; ok {
			return value, nil
		}
		return stored(ctx, name)
	}
	if err := cmp.Or(payment.NormalizeCurrency("--currency", &c.Currency), payment.NormalizeIBAN("--iban", &c.IBAN)); err != nil {
		return err
	}
	sample := conformance.Sample(c.Account, c.Currency)
	sample.Payee.IBAN = cmp.Or(c.IBAN, sample.Payee.IBAN)
	findings := conformance.Run(t, settings, outbound.Environment{Secrets: secrets}, sample)
	if len(findings) == 0 {
		return t.show([]conformance.Finding{}, []string{settings.ID + " names no gateway, ledger or check, so there is nothing to test."})
	}
	err := showList(t, findings, "SERVICE RESULT RULE", findingRow)
	if err == nil && slices.ContainsFunc(findings, func(f conformance.Finding) bool { return f.Problem != "" }) {
		return errors.New("a service does not do what Sluice relies on: see docs/connecting.md")
	}
	return err
}

func findingRow(f conformance.Finding) []string {
	if f.Problem == "" {
		return []string{f.Service, "ok", f.Rule}
	} else if strings.HasSuffix(f.Problem, "is not set") {
		f.Problem += " (give --secret NAME=FILE, --data or --stage)"
	}
	return []string{f.Service, "FAILED", f.Rule + ": " + f.Problem}
}
