package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"sluice/functions/api"
	"sluice/shared/apiclient"
)

type secretCommand struct {
	List   secretListCommand   `cmd:"" default:"withargs" help:"List the secrets that are set or needed, without their values."`
	Set    secretSetCommand    `cmd:"" help:"Store a secret from a file or standard input, or generate one."`
	Delete secretDeleteCommand `cmd:"" help:"Delete a secret."`
}

type secretListCommand struct{ remote }

func secretRow(s api.Secret) []string {
	set := "NOT SET"
	if s.SetAt != nil {
		set = when(*s.SetAt)
	}
	return []string{s.Name, set, strings.Join(s.UsedBy, ", ")}
}

func (c *secretListCommand) Run(t *terminal) error {
	var list api.List[api.Secret]
	if err := c.client().Get(t, "/v1/secrets", &list); err != nil {
		return err
	}
	return showList(t, list.Data, "NAME SET USED_BY", secretRow)
}

// namedSecret is the arguments of a command about one secret.
type namedSecret struct {
	remote
	Name string `arg:"" help:"The secret's name, as in the tenant's file."`
}

func (c *namedSecret) call(t *terminal, method string, body, out any) error {
	_, err := c.client().Do(t, apiclient.Request{Method: method, Path: "/v1/secrets/" + url.PathEscape(c.Name), Body: body}, out)
	return err
}

type secretSetCommand struct {
	namedSecret
	File     kong.FileContentFlag `xor:"source" placeholder:"FILE" help:"Read the value from this file. Default: standard input."`
	Generate bool                 `xor:"source" help:"Make a secret that signs callbacks, and print it this once."`
	Overlap  string               `default:"24h" help:"How long callbacks signed with the old value are still taken."`
}

func (c *secretSetCommand) Run(t *terminal) (err error) {
	if c.File == nil && !c.Generate {
		if isTerminal(os.Stdin) {
			fmt.Fprintln(t.err, "Paste the secret, then press Enter and Ctrl-D.")
		}
		if c.File, err = io.ReadAll(io.LimitReader(os.Stdin, api.MaxBodyBytes)); err != nil {
			return err
		}
	}
	var stored api.Secret
	if err := c.call(t, http.MethodPut, api.NewSecret{Value: string(c.File), Generate: c.Generate, Overlap: c.Overlap}, &stored); err != nil {
		return err
	} else if c.Generate { // alone, so that it can be redirected to a file
		return t.show(stored, []string{stored.Value})
	}
	return t.show(stored, secretRow(stored))
}

type secretDeleteCommand struct{ namedSecret }

func (c *secretDeleteCommand) Run(t *terminal) error {
	if err := c.call(t, http.MethodDelete, nil, nil); err != nil {
		return err
	}
	return t.show(map[string]string{"deleted": c.Name}, []string{"The secret " + c.Name + " is deleted."})
}
