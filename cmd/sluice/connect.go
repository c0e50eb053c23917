package main

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"sluice/shared/apiclient"
	"sluice/shared/platform/aws"
	"sluice/shared/platform/embedded"
	"sluice/shared/store"
	"sluice/tenants"
)

// remote is the flags of a command that calls the API.
type remote struct {
	URL    string `group:"API" env:"SLUICE_URL" default:"http://127.0.0.1:8080" help:"The API's address."`
	Key    string `group:"API" env:"SLUICE_KEY" placeholder:"KEY" help:"An API key. Prefer the variable: other users can see flags."`
	Tenant string `group:"API" env:"SLUICE_TENANT" placeholder:"ID" help:"The tenant that an operator's key acts on."`
}

// Validate runs before the command. With --data, --stage or --credentials, the address and key may be left from other work.
func (r *remote) Validate(parsed *kong.Context) error {
	r.Key = strings.TrimSpace(r.Key)
	if slices.ContainsFunc(parsed.Flags(), func(f *kong.Flag) bool {
		return f.Set && slices.Contains([]string{"data", "stage", "credentials"}, f.Name)
	}) {
		return nil
	}
	if address, err := url.Parse(r.URL); err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return errors.New("--url or SLUICE_URL must be a whole address, such as http://127.0.0.1:8080")
	}
	return nil
}

func (r *remote) client() *apiclient.Client {
	return &apiclient.Client{URL: r.URL, Key: r.Key, Tenant: r.Tenant}
}

// deployment is the flags of a command that works on storage itself, without the API.
type deployment struct {
	Data    string `group:"Storage" xor:"where" placeholder:"DIR" help:"The data folder of a stopped server."`
	Stage   string `group:"Storage" xor:"where" placeholder:"NAME" help:"A stage on AWS, reached with your AWS credentials."`
	Tenants string `group:"Storage" placeholder:"DIR" help:"The folder of tenants' files, for a command that needs their settings."`
}

var errNowhere = errors.New("say where with --data DIR or --stage NAME")

// named reports whether the flags name a deployment.
func (d *deployment) named() bool { return d.Data != "" || d.Stage != "" }

// with runs use on the deployment's store.
func (d *deployment) with(t *terminal, use func(*store.Store) error) (err error) {
	if d.Stage != "" {
		platform, err := aws.Open(t, d.Stage)
		if err != nil {
			return err
		}
		return use(store.New(platform))
	} else if d.Data == "" {
		return errNowhere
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
