package main

import (
	"fmt"
	"net/url"
	"strings"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/store"
)

type keysCommand struct {
	List      keysListCommand      `cmd:"" default:"withargs" help:"List keys."`
	Create    keysCreateCommand    `cmd:"" help:"Issue a key. Its secret is shown once."`
	Rotate    keysRotateCommand    `cmd:"" help:"Replace a key. The old one works until the overlap ends."`
	Revoke    keysRevokeCommand    `cmd:"" help:"End a key now."`
	Me        keysMeCommand        `cmd:"" help:"Say whose key you are using."`
	Bootstrap keysBootstrapCommand `cmd:"" help:"Issue an operator's key, and three keys for each sandbox, straight into storage."`
}

// whose is the flags of a command that works on a tenant's records, or on the platform's own.
type whose struct {
	remote
	Operator bool `help:"The operators' own, rather than a tenant's."`
}

func (w *whose) path(records string) string {
	if w.Operator {
		return "/v1/operator/" + records
	}
	return "/v1/" + records
}

func rolesText(roles []access.Role) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(roles), "[]"), " ", ",")
}

// postKey makes a call that answers with a key.
func (r *remote) postKey(t *terminal, path string, body any) error {
	var key api.IssuedKey
	if err := r.client().Post(t, path, "", body, &key); err != nil {
		return err
	}
	return t.show(key, filled([][]string{
		{"Id", key.ID}, {"Holder", key.Holder}, {"Answers as", key.Person}, {"Roles", rolesText(key.Roles)}, {"Status", key.Status}, {"Key (shown once)", key.Key},
	})...)
}

type keysListCommand struct{ whose }

func (c *keysListCommand) Run(t *terminal) error {
	keys, err := apiclient.All[api.IssuedKey](t, c.client(), c.path("keys"), nil, 0)
	if err != nil {
		return err
	}
	return showList(t, keys, "ID HOLDER ANSWERS_AS ROLES ISSUED STATUS", func(key api.IssuedKey) []string {
		if !key.ExpiresAt.IsZero() {
			key.Status += " " + when(key.ExpiresAt)
		}
		return []string{key.ID, key.Holder, key.Person, rolesText(key.Roles), when(key.CreatedAt), key.Status}
	})
}

type keysCreateCommand struct {
	whose
	Holder string        `required:"" placeholder:"NAME" help:"The person or system that will hold it."`
	Roles  []access.Role `default:"read" help:"Of a tenant's key: any of read, payments, review and admin, joined by commas."`
}

func (c *keysCreateCommand) Run(t *terminal) error {
	holder := api.KeyHolder{Holder: c.Holder}
	if c.Operator {
		return c.postKey(t, c.path("keys"), holder)
	}
	return c.postKey(t, c.path("keys"), api.NewKey{KeyHolder: holder, Roles: c.Roles})
}

type keysRotateCommand struct {
	remote
	ID      string `arg:"" optional:"" help:"The key's id. Default: the key that you are using."`
	Overlap string `default:"24h" help:"How long the old key goes on working."`
}

func (c *keysRotateCommand) Run(t *terminal) error {
	path := "/v1/me/rotate"
	if c.ID != "" {
		path = "/v1/keys/" + url.PathEscape(c.ID) + "/rotate"
	}
	return c.postKey(t, path, api.KeyRotation{Overlap: c.Overlap})
}

type keysRevokeCommand struct {
	whose
	ID string `arg:"" help:"The key's id, as keys list shows it."`
}

func (c *keysRevokeCommand) Run(t *terminal) error {
	return c.postKey(t, c.path("keys/"+url.PathEscape(c.ID)+"/revoke"), nil)
}

type keysMeCommand struct{ remote }

func (c *keysMeCommand) Run(t *terminal) error {
	var me api.Me
	if err := c.client().Get(t, "/v1/me", &me); err != nil {
		return err
	}
	return t.show(me, filled([][]string{
		{"Id", me.KeyID}, {"Holder", me.Holder}, {"Answers as", me.Person}, {"Roles", rolesText(me.Roles)}, {"Tenant", me.Tenant}, {"Mode", string(me.Mode)},
	})...)
}

type keysBootstrapCommand struct{ deployment }

func (c *keysBootstrapCommand) Run(t *terminal) error {
	return c.recorded(t, "keys bootstrap", func(s *store.Store) error {
		var credentials access.Credentials
		if err := access.Bootstrap(t, s, &credentials); err != nil {
			return err
		}
		t.json = true // the form of credentials.json, which other commands read
		return t.show(credentials)
	})
}
