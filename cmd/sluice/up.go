package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"sluice/cmd/sluice/server"
	"sluice/shared/platform/embedded"
)

type upCommand struct {
	Listen    string `default:"127.0.0.1:8080" help:"The address to listen on."`
	Data      string `default:"sluice-data" placeholder:"DIR" help:"The data folder. It is made if it is missing. Default: ${default}."`
	Tenants   string `default:"tenants" placeholder:"DIR" help:"A folder with one YAML file for each tenant. Changes apply without a restart. Default: ${default}."`
	Sanctions string `placeholder:"DIR" help:"A folder tree of sanctions lists as published, plain or gzipped. A live tenant pays nothing without lists."`

	TLSCert     string `name:"tls-cert" placeholder:"FILE" help:"A PEM certificate chain, to serve HTTPS. Required off loopback."`
	TLSKey      string `name:"tls-key" placeholder:"FILE" help:"Its PEM private key."`
	BehindProxy bool   `help:"Serve plain HTTP off loopback, because a proxy in front ends TLS."`
}

// gcPercent trades memory for speed: the live heap is small, and garbage is made fast.
const gcPercent = 200

func (c *upCommand) Run(t *terminal) error {
	preferHugePages()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	s, err := server.Start(t, server.Options{
		Options: embedded.Options{Dir: c.Data, Logger: t.logger()},
		Listen:  c.Listen, TenantsDir: c.Tenants, SanctionsDir: c.Sanctions,
		TLSCert: c.TLSCert, TLSKey: c.TLSKey, BehindProxy: c.BehindProxy,
	})
	if err != nil {
		return err
	}
	settings, _ := s.Store.Tenants.List(t) // they are in memory
	fmt.Fprintf(t.out, "Serving at %s, with the console at %[1]s/console. Tenants: %[2]d. Keys are in %[3]s.\n",
		s.URL, len(settings), filepath.Join(c.Data, server.CredentialsFile))
	return errors.Join(s.Wait(t), s.Stop())
}
