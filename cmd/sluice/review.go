package main

import (
	"fmt"
	"strings"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/money"
)

type reviewCommand struct {
	List   reviewListCommand   `cmd:"" default:"withargs" help:"List the transfers in review, with the evidence."`
	Decide reviewDecideCommand `cmd:"" help:"Approve, reject or block a transfer, or release a blocked one's funds."`
}

type reviewListCommand struct {
	remote
	period
}

func (c *reviewListCommand) Run(t *terminal) error {
	cases, err := apiclient.All[api.Case](t, c.client(), "/v1/reviews", c.query(), c.Limit)
	if err != nil {
		return err
	}
	return showList(t, cases, "ID ACCEPTED AMOUNT PAYEE APPROVALS EVIDENCE", func(x api.Case) []string {
		var evidence []string
		for _, note := range x.Notes {
			for _, m := range note.Matches {
				evidence = append(evidence, fmt.Sprintf("%s is like %q (%s %s, %.2f).", m.Party, m.Alias, m.List, m.UID, m.Score))
			}
			evidence = append(evidence, note.Text)
		}
		return []string{x.ID, when(x.CreatedAt), money.Format(x.Amount, x.Currency), x.Payee.Name, fmt.Sprint(x.Approvals, " of 2"), strings.Join(evidence, " ")}
	})
}

type reviewDecideCommand struct {
	remote
	ID       string `arg:"" help:"The transfer."`
	Decision string `arg:"" enum:"approve,reject,block,release" help:"approve, reject, block or release."`
	Note     string `help:"Why."`
}

func (c *reviewDecideCommand) Run(t *terminal) error {
	return c.act(t, c.ID, "review", api.Decision{Decision: c.Decision, Note: c.Note})
}
