package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/money"
	"sluice/shared/saga"
)

// exceptionFilter is the flags that select stalled transfers.
type exceptionFilter struct {
	Cause     string        `help:"Only this cause, as the list shows it."`
	Account   string        `help:"Only from this account."`
	Currency  string        `help:"Only in this currency."`
	Min       string        `placeholder:"AMOUNT" help:"At least this much, in major units of --currency."`
	Max       string        `placeholder:"AMOUNT" help:"At most this much."`
	OlderThan time.Duration `placeholder:"2h" help:"Accepted at least this long ago."`
	From      string        `placeholder:"YYYY-MM-DD" help:"The first day."`
	To        string        `placeholder:"YYYY-MM-DD" help:"The last day."`
}

func (f exceptionFilter) query() (url.Values, error) {
	query := url.Values{
		"cause": {f.Cause}, "account": {f.Account}, "currency": {f.Currency}, "from": {f.From}, "to": {f.To}, "limit": {"500"},
	}
	if f.OlderThan != 0 {
		query.Set("older_than", f.OlderThan.String())
	}
	for _, bound := range [][2]string{{"min", f.Min}, {"max", f.Max}} {
		if bound[1] == "" {
			continue
		} else if f.Currency == "" {
			return nil, fmt.Errorf("--%s needs --currency", bound[0])
		}
		amount, err := money.ParseTyped(bound[1], strings.ToUpper(f.Currency))
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", bound[0], err)
		}
		query.Set(bound[0]+"_amount", strconv.FormatInt(amount, 10))
	}
	return query, nil
}

// postPages posts until no cursor comes back, and tells progress the count so far.
func postPages[T any](t *terminal, client *apiclient.Client, path string, query url.Values, body any, progress func(int)) (all []T, err error) {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	for {
		var page apiclient.List[T]
		if err := client.Post(t, path+"?"+query.Encode(), "", body, &page); err != nil {
			return all, fmt.Errorf("stopped after %d; it is safe to run this again: %w", len(all), err)
		}
		all = append(all, page.Data...)
		if page.NextCursor == nil {
			return all, nil
		}
		progress(len(all))
		query.Set("cursor", *page.NextCursor)
	}
}

func showExceptions(t *terminal, found []api.Exception) error {
	return showList(t, found, "ID AGE STATUS AMOUNT ACCOUNT STEP CAUSE DETAIL", func(x api.Exception) []string {
		age := time.Since(x.CreatedAt).Round(time.Second).String()
		return []string{x.ID, age, string(x.Status), money.Format(x.Amount, x.Currency), x.Account, x.Step, x.Cause, x.Detail}
	})
}

type exceptionsCommand struct {
	remote
	exceptionFilter
	Sort  string `enum:"age,amount,cause" default:"age" help:"age (oldest first), amount (largest first, by currency) or cause."`
	Limit int    `default:"50" help:"The most to show; 0 for all."`
}

func (c *exceptionsCommand) Run(t *terminal) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	found, err := apiclient.All[api.Exception](t, c.client(), "/v1/exceptions", query, 0)
	if err != nil {
		return err
	}
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b api.Exception) int {
		switch c.Sort {
		case "amount":
			return cmp.Or(cmp.Compare(a.Currency, b.Currency), cmp.Compare(b.Amount, a.Amount))
		case "cause":
			return cmp.Compare(a.Cause, b.Cause)
		}
		return 0
	})
	if c.Limit > 0 && len(found) > c.Limit {
		fmt.Fprintf(t.err, "Showing %d of %d.\n", c.Limit, len(found))
		found = found[:c.Limit]
	}
	return showExceptions(t, found)
}

type replayCommand struct {
	remote
	ID string `arg:"" optional:"" help:"One transfer. Without it, give filters or --all."`
	exceptionFilter
	All     bool `help:"Every stalled transfer."`
	Preview bool `help:"List what would be replayed, and change nothing."`
}

func (c *replayCommand) Run(t *terminal) error {
	switch many := c.All || c.exceptionFilter != (exceptionFilter{}); {
	case c.ID != "" && (many || c.Preview):
		return errors.New("an id goes without filters, --all and --preview")
	case c.ID != "":
		return c.act(t, c.ID, "replay", nil)
	case !many:
		return errors.New("say what to replay: an id, filters such as --cause, or --all")
	}
	query, err := c.query()
	if err != nil {
		return err
	}
	query.Set("preview", strconv.FormatBool(c.Preview))
	verb := "Replayed"
	if c.Preview {
		verb = "Would replay"
	}
	found, err := postPages[api.Exception](t, c.client(), "/v1/exceptions/replay", query, nil, func(n int) { fmt.Fprintf(t.err, "%s %d so far.\n", verb, n) })
	if err == nil && (c.Preview || t.json) {
		err = showExceptions(t, found)
	}
	if err == nil && !t.json {
		fmt.Fprintf(t.out, "%s %d.\n", verb, len(found))
	}
	return err
}

type resolveCommand struct {
	remote
	ID      string `arg:""`
	Outcome string `arg:"" optional:"" help:"settled (it was paid) or rejected (it was not). None for a contradiction."`
	Note    string `required:"" help:"How you know."`
}

func (c *resolveCommand) Run(t *terminal) error {
	return c.act(t, c.ID, "resolve", api.Resolution{Outcome: saga.Status(c.Outcome), Note: c.Note})
}

type returnCommand struct {
	remote
	ID       string `arg:""`
	Reason   string `required:"" placeholder:"CODE" help:"The bank's code, such as AC04."`
	Amount   string `and:"part" help:"In major units. Default: all of it."`
	Currency string `and:"part" help:"Of --amount."`
	Note     string `help:"Where the return was seen."`
}

func (c *returnCommand) Run(t *terminal) (err error) {
	body := api.Return{Reason: c.Reason, Note: c.Note}
	if c.Amount != "" {
		body.Currency = strings.ToUpper(c.Currency)
		if body.Amount, err = money.ParseTyped(c.Amount, body.Currency); err != nil {
			return fmt.Errorf("--amount: %w", err)
		} else if body.Amount <= 0 {
			return errors.New("--amount must be above zero")
		}
	}
	return c.act(t, c.ID, "return", body)
}
