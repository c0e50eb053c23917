package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/shared/lifecycle"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/tenants"
)

type tenantAddCommand struct {
	ID      string `arg:"" help:"Up to 32 of a-z, 0-9 and -."`
	Mode    string `default:"sandbox" enum:"sandbox,live" help:"sandbox or live. It never changes."`
	Name    string `help:"Shown to people."`
	Gateway string `placeholder:"URL" help:"A live tenant needs one."`
	Pooled  bool   `help:"Share a pool's queues, rather than have its own."`
	Tenants string `default:"tenants" placeholder:"DIR" help:"The folder of tenants' files. Default: ${default}."`
}

func (c *tenantAddCommand) file() string {
	var text strings.Builder
	fmt.Fprintf(&text, "id: %q\nmode: %s\n", c.ID, c.Mode)
	if c.Name != "" {
		fmt.Fprintf(&text, "name: %q\n", c.Name)
	}
	if c.Pooled {
		text.WriteString("isolation: pooled\n")
	}
	if c.Gateway != "" {
		fmt.Fprintf(&text, "gateway: {url: %q}\n", c.Gateway)
	}
	return text.String()
}

func (c *tenantAddCommand) Run(t *terminal) error {
	name, text := filepath.Join(c.Tenants, c.ID+".yaml"), c.file()
	added, err := tenants.Parse(name, []byte(text))
	if err != nil {
		return err
	}
	others, err := tenants.LoadDir(c.Tenants)
	if err != nil && !errors.Is(err, tenants.ErrNone) {
		return err
	} else if slices.ContainsFunc(others, func(other *tenant.Settings) bool { return other.ID == added.ID }) {
		return fmt.Errorf("%s has a tenant with the id %s already", c.Tenants, added.ID)
	} else if err := os.MkdirAll(c.Tenants, 0o750); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // it holds no secret, and the server's user must read it
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return t.show(map[string]string{"file": name}, []string{"Wrote " + name + ". A running sluice up serves it at once; on AWS, deploy it."})
}

const defaultTenantsDir = "tenants"

// loadTenant takes a tenant's file, or the id of a tenant in dir.
func loadTenant(which, dir string) (*tenant.Settings, error) {
	if filepath.Ext(which) != "" || filepath.Base(which) != which {
		return tenants.LoadFile(which)
	}
	dir = cmp.Or(dir, defaultTenantsDir)
	all, err := tenants.LoadDir(dir)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(s *tenant.Settings) bool { return s.ID == which }); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("the folder %s has no tenant with the id %s", dir, which)
}

type tenantValidateCommand struct {
	Which string `arg:"" name:"tenant" optional:"" help:"A tenant's file or id, or the folder of them all. Default: --tenants, or else ./tenants."`
	deployment
}

func (c *tenantValidateCommand) load() ([]*tenant.Settings, error) {
	if c.Which == "" {
		return tenants.LoadDir(cmp.Or(c.Tenants, defaultTenantsDir))
	} else if info, err := os.Stat(c.Which); err == nil && info.IsDir() {
		return tenants.LoadDir(c.Which)
	} else if c.named() {
		return nil, fmt.Errorf("%s is no folder: with --data or --stage, give the whole folder of tenants", c.Which)
	}
	settings, err := loadTenant(c.Which, c.Tenants)
	return []*tenant.Settings{settings}, err
}

func (c *tenantValidateCommand) Run(t *terminal) error {
	all, err := c.load()
	if err == nil && c.named() {
		err = c.with(t, func(s *store.Store) error {
			problems := []error{lifecycle.Check(t, s, all)}
			for _, settings := range all {
				if settings.Ledger == nil {
					problems = append(problems, lifecycle.NeedsLedger(t, s, settings.ID))
				}
			}
			return errors.Join(problems...)
		})
	}
	if err != nil {
		return err
	}
	return showList(t, all, "ID MODE ISOLATION", func(s *tenant.Settings) []string { return []string{s.ID, string(s.Mode), s.Isolation} })
}
