package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sluice/functions/api"
	"sluice/shared/apiclient"
)

type tenantExportCommand struct {
	remote
	Into string `required:"" placeholder:"DIR" help:"A new folder. It will hold personal data in the clear."`
}

// accountLine is a statement's line with its account.
type accountLine struct {
	Account string `json:"account"`
	api.StatementLine
}

func (c *tenantExportCommand) Run(t *terminal) error {
	client := c.client()
	// The trail needs the admin role, so a weaker key fails here and leaves no folder.
	if err := client.Get(t, "/v1/audit?limit=1", nil); err != nil {
		return err
	} else if err := os.Mkdir(c.Into, 0o700); err != nil {
		return fmt.Errorf("--into must name a new folder: %w", err)
	}
	list := func(path string) func(write func(any) error) error {
		return func(write func(any) error) error {
			return eachOf(t, client, path, "", func(item json.RawMessage) error { return write(item) })
		}
	}
	sources := map[string]func(write func(any) error) error{
		"accounts": list("/v1/accounts"), "transfers": list("/v1/transfers"), "keys": list("/v1/keys"), "audit": list("/v1/audit"),
		"statements": func(write func(any) error) error {
			return eachOf(t, client, "/v1/accounts", "", func(account api.Account) error {
				return eachOf(t, client, apiclient.AccountPath(account.ID)+"/statement", "", func(line api.StatementLine) error {
					return write(accountLine{account.ID, line})
				})
			})
		},
	}
	counts, rows := map[string]int{}, [][]string{{"FILE", "LINES"}}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		file := filepath.Join(c.Into, name+".jsonl")
		count, err := writeLines(file, sources[name])
		if err != nil {
			return fmt.Errorf("the export in %s is incomplete: %w", c.Into, err)
		}
		counts[name], rows = count, append(rows, []string{file, fmt.Sprint(count)})
	}
	return t.show(counts, rows...)
}

func writeLines(name string, source func(write func(any) error) error) (count int, err error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	buffer := bufio.NewWriter(file)
	write := jsonLines[any](buffer)
	err = source(func(item any) error { count++; return write(item) })
	return count, errors.Join(err, buffer.Flush(), file.Close())
}
