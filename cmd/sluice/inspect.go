package main

import (
	"os"

	"sluice/shared/payfile"
)

type inspectCommand struct {
	File *os.File `arg:"" help:"A CSV, pain.001 or NACHA file; - for standard input."`
}

// Run succeeds whenever the file could be read: its faults are the output.
func (c *inspectCommand) Run(t *terminal) error {
	defer c.File.Close()
	info, err := c.File.Stat()
	if err != nil {
		return err
	}
	summary, err := payfile.Read(c.File, payfile.Options{Size: info.Size()}, nil)
	if err != nil {
		return err
	}
	t.json = true
	return t.show(summary)
}
