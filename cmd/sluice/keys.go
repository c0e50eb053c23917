package main

import (
	"sluice/shared/access"
	"sluice/shared/store"
)

type keysCommand struct {
	Bootstrap keysBootstrapCommand `cmd:"" help:"Issue an operator's key, and three keys for each sandbox, straight into storage."`
}

type keysBootstrapCommand struct{ deployment }

func (c *keysBootstrapCommand) Run(t *terminal) error {
	return c.with(t, func(s *store.Store) error {
		var credentials access.Credentials
		if err := access.Bootstrap(t, s, &credentials); err != nil {
			return err
		}
		t.json = true // the form of credentials.json, which other commands read
		return t.show(credentials)
	})
}
