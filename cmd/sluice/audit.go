package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/user"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/audit"
	"sluice/shared/store"
)

// recorded is with, for a command that writes to storage.
func (d *deployment) recorded(t *terminal, command string, use func(*store.Store) error) error {
	return d.with(t, func(s *store.Store) error { return record(t, s, command, func() error { return use(s) }) })
}

// record puts a command in the platform's audit trail, under the name of the machine's user.
func record(t *terminal, s *store.Store, command string, do func() error) error {
	who := fmt.Sprint("uid ", os.Getuid())
	if account, err := user.Current(); err == nil {
		who = account.Username
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	act := audit.Act{Holder: who + "@" + host, Action: "sluice " + command}
	return audit.Around(t, s, store.PlatformTenant, act, func(*audit.Act) error { return do() })
}

type auditCommand struct {
	Export auditExportCommand `cmd:"" default:"withargs" help:"Print a trail as JSON lines, oldest first."`
}

type auditExportCommand struct {
	whose
	deployment
	After int64 `placeholder:"N" help:"Start after the entry with this sequence number."`
}

func (c *auditExportCommand) Run(t *terminal) error {
	if !c.named() {
		return eachOf(t, c.client(), c.path("audit"), fmt.Sprint(c.After), jsonLines[api.AuditEntry](t.out))
	}
	if c.Operator {
		c.Tenant = store.PlatformTenant
	} else if c.Tenant == "" {
		return errors.New("say whose trail with --tenant ID or --operator")
	}
	return c.with(t, func(s *store.Store) error {
		write := jsonLines[*audit.Entry](t.out)
		for entry, err := range audit.Entries(t, s, c.Tenant, c.After) {
			if err != nil {
				return err
			} else if err := write(entry); err != nil {
				return err
			}
		}
		return nil
	})
}

func jsonLines[T any](out io.Writer) func(T) error {
	encoder := json.NewEncoder(out)
	return func(item T) error { return encoder.Encode(item) }
}

// eachOf visits a list of any length a page at a time, from a cursor if one is given.
func eachOf[T any](t *terminal, client *apiclient.Client, path, cursor string, visit func(T) error) error {
	return apiclient.Each(t, client, path, url.Values{"limit": {"1000"}, "cursor": {cursor}}, visit)
}
