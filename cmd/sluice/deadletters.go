package main

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/exception"
)

type queuesCommand struct{ remote }

func (c *queuesCommand) Run(t *terminal) error {
	depths, err := apiclient.All[api.QueueDepth](t, c.client(), "/v1/queues", nil, 0)
	if err != nil {
		return err
	}
	count := func(n *int) string {
		if n == nil {
			return "shared"
		}
		return strconv.Itoa(*n)
	}
	return showList(t, depths, "STEP WAITING IN-FLIGHT DEAD", func(d api.QueueDepth) []string {
		return []string{d.Step, count(d.Waiting), count(d.InFlight), count(&d.Dead)}
	})
}

type dlqCommand struct {
	List    dlqListCommand    `cmd:"" default:"withargs" help:"Show the oldest dead letters, and the transfers that they name."`
	Redrive dlqRedriveCommand `cmd:"" help:"Send dead letters to their queue again."`
	Discard dlqDiscardCommand `cmd:"" help:"Delete dead letters. Their transfers are retried or stall."`
}

// deadQueues is the flags that choose dead-letter queues.
type deadQueues struct {
	remote
	Step string `help:"Only this step's."`
}

// each shows the letters that visit returns for the chosen step, or for every step that has any.
func (c *deadQueues) each(t *terminal, visit func(path string) ([]api.DeadLetter, error)) (err error) {
	depths := []api.QueueDepth{{Step: c.Step}}
	if c.Step == "" {
		if depths, err = apiclient.All[api.QueueDepth](t, c.client(), "/v1/queues", nil, 0); err != nil {
			return err
		}
	}
	var all []api.DeadLetter
	for _, depth := range depths {
		if depth.Dead > 0 || c.Step != "" {
			letters, err := visit("/v1/queues/" + url.PathEscape(depth.Step) + "/dead-letters")
			if err != nil {
				return err
			}
			all = append(all, letters...)
		}
	}
	return showList(t, all, "STEP ID SENT TRANSFERS", func(l api.DeadLetter) []string {
		return []string{l.Step, l.ID, when(l.SentAt), transfersText(l.Transfers, l.Damaged)}
	})
}

func transfersText(ids []string, damaged bool) string {
	const shown = 3
	text := strings.Join(ids[:min(len(ids), shown)], " ")
	if len(ids) > shown {
		text += " and more (see --json)"
	}
	if damaged {
		text += " (damaged)"
	}
	return strings.TrimSpace(text)
}

type dlqListCommand struct {
	deadQueues
	Limit int `default:"100" help:"The most to show of each step, up to 1000."`
}

func (c *dlqListCommand) Run(t *terminal) error {
	return c.each(t, func(path string) ([]api.DeadLetter, error) {
		return apiclient.All[api.DeadLetter](t, c.client(), path, url.Values{"limit": {strconv.Itoa(c.Limit)}}, 0)
	})
}

type letterChoice struct {
	deadQueues
	IDs []string `arg:"" name:"id" optional:"" help:"Letters, as the list shows them."`
	All bool     `help:"Every letter."`
}

func (c *letterChoice) take(t *terminal, action string) error {
	if c.All == (len(c.IDs) > 0) {
		return errors.New("give either letters' ids or --all")
	}
	taken := 0
	err := c.each(t, func(path string) ([]api.DeadLetter, error) {
		letters, err := postPages[api.DeadLetter](t, c.client(), path+"/"+action, url.Values{}, api.LetterChoice{IDs: c.IDs, All: c.All},
			func(n int) { fmt.Fprintf(t.err, "%d so far.\n", taken+n) })
		taken += len(letters)
		return letters, err
	})
	if err == nil && taken < len(c.IDs) {
		return fmt.Errorf("%d of the %d ids name no dead letter", len(c.IDs)-taken, len(c.IDs))
	}
	return err
}

type dlqRedriveCommand struct{ letterChoice }

func (c *dlqRedriveCommand) Run(t *terminal) error { return c.take(t, "redrive") }

type dlqDiscardCommand struct{ letterChoice }

func (c *dlqDiscardCommand) Run(t *terminal) error { return c.take(t, "discard") }

type quarantineCommand struct {
	List    quarantineListCommand    `cmd:"" default:"withargs" help:"List quarantined records, and batches that the stream gave up on."`
	Redrive quarantineRedriveCommand `cmd:"" help:"Append them to the log again."`
	Discard quarantineDiscardCommand `cmd:"" help:"Delete quarantined records. The archive keeps its copy."`
}

func showSetAside(t *terminal, entries []exception.SetAside) error {
	return showList(t, entries, "NAME FUNCTION RECORDS TENANTS TRANSFERS", func(e exception.SetAside) []string {
		return []string{e.Name, e.Function, strconv.Itoa(e.Records), strings.Join(e.Tenants, " "), transfersText(e.Transfers, e.Damaged)}
	})
}

type quarantineListCommand struct {
	remote
	Limit int `default:"100" help:"The most to show; 0 for all."`
}

func (c *quarantineListCommand) Run(t *terminal) error {
	entries, err := apiclient.All[exception.SetAside](t, c.client(), "/v1/quarantine", nil, c.Limit)
	if err != nil {
		return err
	}
	return showSetAside(t, entries)
}

type quarantineChoice struct {
	remote
	Names []string `arg:"" name:"name" optional:"" help:"Entries, as the list shows them."`
	All   bool     `help:"Every entry."`
}

func (c *quarantineChoice) take(t *terminal, action string) error {
	if c.All == (len(c.Names) > 0) {
		return errors.New("give either entries' names or --all")
	} else if c.All {
		entries, err := apiclient.All[exception.SetAside](t, c.client(), "/v1/quarantine", nil, 0)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			c.Names = append(c.Names, entry.Name)
		}
	}
	var taken []exception.SetAside
	var failures []error
	for _, name := range c.Names {
		var entry exception.SetAside
		if err := c.client().Post(t, "/v1/quarantine/"+action, "", api.QuarantineChoice{Name: name}, &entry); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		} else {
			taken = append(taken, entry)
		}
	}
	return errors.Join(showSetAside(t, taken), errors.Join(failures...))
}

type quarantineRedriveCommand struct{ quarantineChoice }

func (c *quarantineRedriveCommand) Run(t *terminal) error { return c.take(t, "redrive") }

type quarantineDiscardCommand struct{ quarantineChoice }

func (c *quarantineDiscardCommand) Run(t *terminal) error { return c.take(t, "discard") }
