package main

import (
	"os"

	"sluice/shared/screening"
	"sluice/shared/screening/lists"
)

type screenCommand struct {
	Sanctions string   `required:"" placeholder:"DIR" help:"A folder tree of sanctions lists as published."`
	File      *os.File `arg:"" help:"A CSV file with the column query, and optionally birth_date and country; - for standard input."`
}

func (c *screenCommand) Run(t *terminal) error {
	defer c.File.Close()
	entries, err := lists.LoadDir(c.Sanctions)
	if err != nil {
		return err
	}
	return screening.ScreenCSV(screening.Build(entries), c.File, t.out)
}
