package main

import (
	"sluice/shared/tenant"
	"sluice/tenants"
)

type tenantCommand struct {
	Validate tenantValidateCommand `cmd:"" help:"Check a folder of tenants' files."`
}

type tenantValidateCommand struct {
	Dir string `arg:"" default:"tenants"`
}

func (c *tenantValidateCommand) Run(t *terminal) error {
	all, err := tenants.LoadDir(c.Dir)
	if err != nil {
		return err
	}
	return showList(t, all, "ID MODE ISOLATION", func(s *tenant.Settings) []string { return []string{s.ID, string(s.Mode), s.Isolation} })
}
