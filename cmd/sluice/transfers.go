package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/money"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

type sendCommand struct {
	remote
	Account        string            `required:"" help:"The account that pays."`
	Amount         string            `required:"" help:"In major units, such as 12.50."`
	Currency       string            `help:"Default: the account's."`
	Payee          string            `required:"" placeholder:"NAME"`
	IBAN           string            `name:"iban"`
	BankCode       string            `help:"With --account-number, in place of --iban."`
	AccountNumber  string            `help:"The payee's."`
	Reference      string            `help:"Your own, for the payee and for search."`
	Initiator      string            `help:"Who asks, for an account with mandates."`
	Channel        string            `default:"api" help:"api, mobile, web, branch or file."`
	Rail           string            `default:"standard" help:"instant, standard or wire."`
	ExecuteOn      string            `placeholder:"YYYY-MM-DD"`
	Metadata       map[string]string `placeholder:"KEY=VALUE"`
	IdempotencyKey string            `help:"Give the same one to try again safely. Default: a new one."`
	Wait           time.Duration     `default:"30s" help:"How long to wait for the outcome."`
	DryRun         bool              `help:"Only say what the built-in checks and the hold would. Nothing is stored."`
}

func (c *sendCommand) request(t *terminal) (r payment.Request, err error) {
	r = payment.Request{
		Account: c.Account, Currency: strings.ToUpper(c.Currency), Channel: c.Channel, Rail: c.Rail, ExecuteOn: c.ExecuteOn,
		Details: payment.Details{
			Payee:     payment.Payee{Name: c.Payee, IBAN: c.IBAN, BankCode: c.BankCode, AccountNumber: c.AccountNumber},
			Initiator: c.Initiator, Reference: c.Reference, Metadata: c.Metadata,
		},
	}
	if r.Currency == "" {
		var account api.Account
		if err := c.client().Get(t, apiclient.AccountPath(c.Account), &account); err != nil {
			return r, fmt.Errorf("account %s: %w", c.Account, err)
		}
		r.Currency = account.Currency
	}
	if r.Amount, err = money.ParseTyped(c.Amount, r.Currency); err != nil {
		return r, fmt.Errorf("--amount: %w", err)
	}
	return r, nil
}

// postOnce posts under an idempotency key, and says which if the outcome is unknown.
func postOnce(t *terminal, client *apiclient.Client, path, key string, body, out any) error {
	if key == "" {
		key = rand.Text()
	}
	return unknownOutcome(client.Post(t, path, key, body, out), key)
}

func unknownOutcome(err error, key string) error {
	if problem, answered := errors.AsType[*apiclient.Problem](err); err != nil && (!answered || problem.Status >= 500) {
		return fmt.Errorf("%w\nIt may have gone through. To try again safely, add --idempotency-key %s", err, key)
	}
	return err
}

func (c *sendCommand) Run(t *terminal) error {
	request, err := c.request(t)
	if err != nil {
		return err
	} else if c.DryRun {
		return c.rehearse(t, request)
	}
	var sent payment.Transfer
	if err := postOnce(t, c.client(), "/v1/transfers", c.IdempotencyKey, request, &sent); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(t, c.Wait)
	defer cancel()
	// The transfer is accepted whatever becomes of the wait, so it is shown either way.
	if ended, err := c.client().Await(waiting, sent.ID); err == nil {
		sent = ended
	}
	if err := t.show(sent, transferRows(sent)...); err != nil || sent.Status != saga.Rejected {
		return err
	}
	return errors.New("the transfer was rejected")
}

func (c *sendCommand) rehearse(t *terminal, request payment.Request) error {
	var dry api.DryRun
	if err := c.client().Post(t, "/v1/transfers/dry-run", "", request, &dry); err != nil {
		return err
	}
	rows := [][]string{{"Dry run", dry.Outcome, reasonText(dry.Reason)}}
	for _, step := range dry.Steps {
		rows = append(rows, []string{step.Step, step.Verdict, strings.TrimSpace(reasonText(step.Reason) + " " + step.Remark)})
	}
	if err := t.show(dry, rows...); err != nil || dry.Outcome != api.WouldReject {
		return err
	}
	return errors.New("the transfer would be rejected")
}

func reasonText(reason *payment.Reason) string {
	if reason == nil {
		return ""
	}
	return reason.Code + " " + reason.Detail
}

func transferRows(x payment.Transfer) (rows [][]string) {
	for _, row := range [][]string{
		{"Transfer", x.ID}, {"Status", string(x.Status)}, {"Reason", reasonText(x.Reason)}, {"Exception", reasonText(x.Exception)},
		{"Amount", money.Format(x.Amount, x.Currency)}, {"From", x.Account},
		{"To", strings.Trim(x.Payee.Name+", "+x.Payee.Destination(), ", /")}, {"Reference", x.Reference},
		{"Executes on", x.ExecuteOn}, {"Accepted", when(x.CreatedAt)},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

func timelineRows(events []payment.Event) (rows [][]string) {
	for _, e := range events {
		elapsed := e.At.Sub(events[0].At)
		offset := fmt.Sprintf("%7.1f ms", float64(elapsed.Microseconds())/1000)
		if elapsed >= 10*time.Second {
			offset = fmt.Sprintf("%10s", elapsed.Round(time.Second))
		}
		rows = append(rows, []string{offset, strings.Join(strings.Fields(e.Step+" "+e.Type+" "+e.Detail), " ")})
	}
	return rows
}

type statusCommand struct {
	remote
	ID   string        `arg:""`
	Wait time.Duration `help:"Wait up to this long for the outcome."`
}

func (c *statusCommand) Run(t *terminal) (err error) {
	var status struct {
		payment.Transfer
		Events []payment.Event `json:"events"`
	}
	if err := c.client().Get(t, apiclient.TransferPath(c.ID)+"?wait="+url.QueryEscape(c.Wait.String()), &status); err != nil {
		return err
	}
	if status.Events, err = c.client().Timeline(t, c.ID); err != nil {
		return err
	}
	return t.show(status, append(append(transferRows(status.Transfer), nil), timelineRows(status.Events)...)...)
}

// period is the flags of a list that runs newest first.
type period struct {
	From  string `placeholder:"YYYY-MM-DD" help:"The first day."`
	To    string `placeholder:"YYYY-MM-DD" help:"The last day."`
	Limit int    `default:"50" help:"The most to show; 0 for all."`
}

func (p period) query() url.Values { return url.Values{"from": {p.From}, "to": {p.To}} }

type listCommand struct {
	remote
	period
	Status    string `help:"Only this status."`
	Account   string `help:"Only from this account."`
	Reference string `help:"Only with exactly this reference."`
}

func (c *listCommand) Run(t *terminal) error {
	query := c.query()
	query["status"], query["account"], query["reference"] = []string{c.Status}, []string{c.Account}, []string{c.Reference}
	transfers, err := apiclient.All[payment.Transfer](t, c.client(), "/v1/transfers", query, c.Limit)
	if err != nil {
		return err
	}
	return showList(t, transfers, "ID ACCEPTED STATUS AMOUNT ACCOUNT PAYEE REASON", func(x payment.Transfer) []string {
		return []string{x.ID, when(x.CreatedAt), string(x.Status), money.Format(x.Amount, x.Currency), x.Account, x.Payee.Name, reasonText(x.Reason)}
	})
}

// act posts to one of a transfer's routes, and shows the transfer.
func (r *remote) act(t *terminal, id, action string, body any) error {
	var transfer payment.Transfer
	if err := r.client().Post(t, apiclient.TransferPath(id)+"/"+action, "", body, &transfer); err != nil {
		return err
	}
	return t.show(transfer, transferRows(transfer)...)
}

type cancelCommand struct {
	remote
	ID string `arg:""`
}

func (c *cancelCommand) Run(t *terminal) error { return c.act(t, c.ID, "cancel", nil) }
