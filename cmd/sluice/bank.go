package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sluice/shared/bank"
	"sluice/shared/bank/reference"
)

type bankCommand struct {
	Listen         string        `default:"127.0.0.1:9000" help:"The address to listen on."`
	Opening        int64         `default:"1000000" help:"What each account starts with, in minor units."`
	Delay          time.Duration `default:"1s" help:"How long a pending verdict or payment takes."`
	TLS            string        `name:"tls" placeholder:"DIR" help:"Demand mutual TLS under a new private CA, and write ca.pem and client.pem here."`
	Sluice         string        `env:"SLUICE_URL" default:"http://127.0.0.1:8080" help:"Where callbacks go."`
	Tenant         string        `and:"callbacks" placeholder:"ID" help:"Send callbacks for this tenant."`
	CallbackSecret string        `and:"callbacks" type:"existingfile" placeholder:"FILE" help:"Sign them with the secret in this file."`
}

func (c *bankCommand) Run(t *terminal) error {
	options := reference.Options{Opening: c.Opening, Delay: c.Delay, Tenant: c.Tenant}
	if c.CallbackSecret != "" {
		secret, err := os.ReadFile(c.CallbackSecret)
		options.Secret, options.Send = strings.TrimSpace(string(secret)), reference.SendTo(c.Sluice)
		if err = errors.Join(err, bank.CheckSigningSecret(options.Secret)); err != nil {
			return fmt.Errorf("--callback-secret: %w", err)
		}
	}
	listener, err := new(net.ListenConfig).Listen(t, "tcp", c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	scheme := "http"
	if c.TLS != "" {
		config, err := c.writeCertificates()
		if err != nil {
			return err
		}
		scheme, listener = "https", tls.NewListener(listener, config)
	}
	b := reference.New(options)
	go b.Run(t)
	server := &http.Server{Handler: b, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(t, func() { _ = server.Close() })() // Serve reports how it ended
	fmt.Fprintf(t.out, "The reference bank is at %s://%s. It keeps its books in memory, and shows them at /books.\n", scheme, listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (c *bankCommand) writeCertificates() (*tls.Config, error) {
	certificates, err := reference.NewCertificates()
	if err != nil {
		return nil, err
	}
	return certificates.Server, errors.Join(os.MkdirAll(c.TLS, 0o700),
		os.WriteFile(filepath.Join(c.TLS, "ca.pem"), certificates.CA, 0o600),
		os.WriteFile(filepath.Join(c.TLS, "client.pem"), certificates.Client, 0o600))
}
