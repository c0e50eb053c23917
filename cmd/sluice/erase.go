package main

import (
	"errors"

	"sluice/functions/api"
	"sluice/shared/apiclient"
)

type eraseCommand struct {
	remote
	ID  string `arg:"" help:"The account."`
	Yes bool   `help:"Confirm that the customer's personal data will be unreadable for good."`
}

func (c *eraseCommand) Run(t *terminal) error {
	if !c.Yes {
		return errors.New("an erasure cannot be undone: add --yes to go ahead")
	}
	var erasure api.Erasure
	if err := c.client().Post(t, apiclient.AccountPath(c.ID)+"/erase", "", nil, &erasure); err != nil {
		return err
	}
	return t.show(erasure, []string{"The key of account " + erasure.Account + " is destroyed."})
}
