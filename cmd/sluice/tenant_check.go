package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/shared/bank/conformance"
	"sluice/shared/outbound"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/tenants"
)

type tenantCheckCommand struct {
	deployment
	Which    string            `arg:"" name:"tenant" help:"A tenant's file, or the id of one in --tenants (default: tenants)."`
	Secret   map[string]string `placeholder:"NAME=FILE" help:"Read a secret from a file, rather than from --data or --stage."`
	Account  string            `default:"conformance" help:"A test account with funds at the bank."`
	Currency string            `default:"EUR" help:"The account's."`
	IBAN     string            `name:"iban" help:"A test payee's, in place of the invented one."`
}

func (c *tenantCheckCommand) settings() (*tenant.Settings, error) {
	if filepath.Ext(c.Which) != "" {
		return tenants.LoadFile(c.Which)
	}
	dir := cmp.Or(c.Tenants, "tenants")
	all, err := tenants.LoadDir(dir)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(s *tenant.Settings) bool { return s.ID == c.Which }); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("%s has no tenant with the id %s", dir, c.Which)
}

func (c *tenantCheckCommand) Run(t *terminal) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	if c.Data == "" && c.Stage == "" {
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
	if err := payment.FirstError(payment.NormalizeCurrency("--currency", &c.Currency), payment.NormalizeIBAN("--iban", &c.IBAN)); err != nil {
		return err
	}
	sample := conformance.Sample(c.Account, c.Currency)
	sample.Payee.IBAN = cmp.Or(c.IBAN, sample.Payee.IBAN)
	findings := conformance.Run(t, settings, outbound.Environment{Secrets: secrets}, sample)
	if len(findings) == 0 {
		return t.show([]conformance.Finding{}, []string{settings.ID + " names no gateway, ledger or check, so there is nothing to test."})
	}
	var failed error
	err := showList(t, findings, "SERVICE RESULT RULE", func(f conformance.Finding) []string {
		if f.Problem == "" {
			return []string{f.Service, "ok", f.Rule}
		}
		if failed = errors.New("a service does not do what Sluice relies on: see docs/connecting.md"); strings.HasSuffix(f.Problem, "is not set") {
			f.Problem += " (give --secret NAME=FILE, --data or --stage)"
		}
		return []string{f.Service, "FAILED", f.Rule + ": " + f.Problem}
	})
	return errors.Join(err, failed)
}
