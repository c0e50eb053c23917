package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"sluice/cmd/sluice/server"
	"sluice/shared/platform/embedded"
	"sluice/tenants"
)

type upCommand struct {
	Listen    string `default:"127.0.0.1:8080" help:"The address to listen on."`
	Data      string `default:"sluice-data" placeholder:"DIR" help:"The data folder. It is made if it is missing."`
	Tenants   string `default:"tenants" placeholder:"DIR" help:"A folder with one YAML file for each tenant."`
	Sanctions string `placeholder:"DIR" help:"A folder tree of sanctions lists as published, plain or gzipped."`
}

// gcPercent trades memory for speed: the live heap is small, and garbage is made fast.
const gcPercent = 200

func (c *upCommand) Run(t *terminal) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	settings, err := tenants.LoadDir(c.Tenants)
	if err != nil {
		return err
	}
	s, err := server.Start(t, server.Options{
		Options: embedded.Options{Dir: c.Data, Tenants: settings, Logger: t.logger()},
		Listen:  c.Listen, SanctionsDir: c.Sanctions,
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "Serving %d tenants at %s. Keys are in %s.\n", len(settings), s.URL, filepath.Join(c.Data, server.CredentialsFile))
	return errors.Join(s.Wait(t), s.Stop())
}
