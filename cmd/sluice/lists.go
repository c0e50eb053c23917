package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	refresh "sluice/functions/lists"
	"sluice/shared/port"
	"sluice/shared/screening/lists"
	"sluice/shared/store"
	"sluice/shared/watchlist"
)

type listsCommand struct {
	Status  listsStatusCommand  `cmd:"" default:"withargs" help:"Show the lists in force."`
	Publish listsPublishCommand `cmd:"" help:"Put new lists in force, straight into storage."`
}

func showLists(t *terminal, current *store.Lists) error {
	if current.Version == "" {
		return t.show(current, []string{"No lists have been loaded. Only sandboxes can screen."})
	}
	rows := [][]string{{"Version", current.Version}, {"Checked", when(current.CheckedAt)}}
	for _, list := range slices.Sorted(maps.Keys(current.Counts)) {
		rows = append(rows, []string{list, fmt.Sprint(current.Counts[list], " entries")})
	}
	return t.show(current, rows...)
}

type listsStatusCommand struct{ remote }

func (c *listsStatusCommand) Run(t *terminal) error {
	var current store.Lists
	if err := c.client().Get(t, "/v1/sanctions_lists", &current); err != nil {
		return err
	}
	return showLists(t, &current)
}

type listsPublishCommand struct {
	deployment
	Sanctions    string `xor:"source" placeholder:"DIR" help:"A folder tree of lists as published."`
	Download     bool   `xor:"source" help:"Or fetch them from OFAC, the UN, the EU and the UK."`
	AllowSmaller bool   `help:"Take lists that are over a tenth smaller than those in force."`
}

func (c *listsPublishCommand) Run(t *terminal) error {
	if c.Sanctions == "" && !c.Download {
		return errors.New("say which lists with --sanctions DIR or --download")
	}
	return c.recorded(t, "lists publish", func(s *store.Store) error {
		current, err := s.Lists(t, port.Consistent)
		if err != nil {
			return err
		} else if c.AllowSmaller {
			current.Counts = nil
		}
		if err := c.publish(t, s, current.Counts); errors.Is(err, lists.ErrShrunk) {
			return fmt.Errorf("%w; if that is right, add --allow-smaller", err)
		} else if err != nil {
			return err
		}
		if current, err = s.Lists(t, port.Consistent); err != nil {
			return err
		}
		return showLists(t, current)
	})
}

func (c *listsPublishCommand) publish(t *terminal, s *store.Store, previous map[string]int) error {
	if c.Download {
		return refresh.Refresh(t, s, lists.DefaultSources(), previous)
	}
	index, _, err := lists.RefreshFromDir(c.Sanctions, previous)
	if err != nil {
		return err
	}
	return watchlist.Publish(t, s, index, s.Clock.Now())
}
