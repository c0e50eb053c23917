package main

import (
	"errors"

	"sluice/shared/apiclient"
	"sluice/shared/platform/aws"
	"sluice/shared/platform/embedded"
	"sluice/shared/store"
	"sluice/tenants"
)

// remote is the flags of a command that calls the API.
type remote struct {
	URL    string `env:"SLUICE_URL" default:"http://127.0.0.1:8080" help:"The API's address."`
	Key    string `env:"SLUICE_KEY" help:"An API key. Prefer the variable: other users can see flags."`
	Tenant string `env:"SLUICE_TENANT" help:"The tenant that an operator's key acts on."`
}

func (r *remote) client() *apiclient.Client {
	return &apiclient.Client{URL: r.URL, Key: r.Key, Tenant: r.Tenant}
}

// deployment is the flags of a command that works on storage itself, without the API.
type deployment struct {
	Data    string `xor:"where" placeholder:"DIR" help:"The data folder of a stopped server."`
	Stage   string `xor:"where" placeholder:"NAME" help:"A stage on AWS, reached with your AWS credentials."`
	Tenants string `placeholder:"DIR" help:"With --data, the tenants' files, for a command that needs their settings."`
}

// with runs use on the deployment's store.
func (d *deployment) with(t *terminal, use func(*store.Store) error) (err error) {
	if d.Stage != "" {
		platform, err := aws.Open(t, d.Stage)
		if err != nil {
			return err
		}
		return use(store.New(platform))
	} else if d.Data == "" {
		return errors.New("say where with --data DIR or --stage NAME")
	}
	options := embedded.Options{Dir: d.Data, MustExist: true, Logger: t.logger()}
	if d.Tenants != "" {
		if options.Tenants, err = tenants.LoadDir(d.Tenants); err != nil {
			return err
		}
	}
	engine, err := embedded.Open(options)
	if err != nil {
		return err
	}
	return errors.Join(use(store.New(engine.Platform)), engine.Close())
}
