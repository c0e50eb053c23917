package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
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
	Account        string            `required:"" placeholder:"ID" help:"The account that pays."`
	Amount         string            `required:"" placeholder:"AMOUNT" help:"In major units, such as 12.50."`
	Currency       string            `placeholder:"CODE" help:"Default: the account's."`
	Payee          string            `required:"" placeholder:"NAME" help:"Who is paid."`
	IBAN           string            `name:"iban" placeholder:"IBAN" help:"The payee's."`
	BankCode       string            `help:"With --account-number, in place of --iban."`
	AccountNumber  string            `help:"The payee's."`
	Reference      string            `help:"Your own, for the payee and for search."`
	Initiator      string            `help:"Who asks, for an account with mandates."`
	Channel        string            `default:"api" help:"api, mobile, web, branch or file."`
	Rail           string            `default:"standard" help:"instant, standard or wire."`
	ExecuteOn      string            `placeholder:"YYYY-MM-DD" help:"The day to pay. Default: now."`
	Metadata       map[string]string `placeholder:"KEY=VALUE" help:"Your own data. Repeat the flag for more."`
	IdempotencyKey string            `help:"Give the same one to try again safely. Default: a new one."`
	Wait           time.Duration     `default:"30s" help:"How long to wait for the outcome."`
	DryRun         bool              `help:"Only say what the built-in checks and the hold would. Nothing is stored."`
}

func (c *sendCommand) request(t *terminal) (r payment.Request, err error) {
	r = payment.Request{
		Account: c.Account, Currency: c.Currency, Channel: strings.ToLower(c.Channel), Rail: strings.ToLower(c.Rail), ExecuteOn: c.ExecuteOn,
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
	} else if err := payment.NormalizeCurrency("--currency", &r.Currency); err != nil {
		return r, err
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
	if status := apiclient.StatusOf(err); err != nil && (status == 0 || status >= http.StatusInternalServerError) {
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
	// The transfer is accepted whatever becomes of the wait, so it is shown either way.
	if latest, err := c.await(t, sent.ID, c.Wait); err == nil {
		sent = latest
	}
	if err := t.show(sent, transferRows(sent)...); err != nil || sent.Status != saga.Rejected {
		return err
	}
	return errors.New("the transfer was rejected")
}

// await returns a transfer once it is at rest, or as it stands when the wait is over.
func (r *remote) await(t *terminal, id string, wait time.Duration) (payment.Transfer, error) {
	waiting, cancel := context.WithTimeout(t, wait)
	defer cancel()
	transfer, err := r.client().Await(waiting, id)
	if err != nil && waiting.Err() != nil {
		err = r.client().Get(t, apiclient.TransferPath(id)+"?wait=0s", &transfer) // without wait, a cache may answer
	}
	return transfer, err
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

func transferRows(x payment.Transfer) [][]string {
	return filled([][]string{
		{"Transfer", x.ID}, {"Status", string(x.Status)}, {"Reason", reasonText(x.Reason)}, {"Exception", reasonText(x.Exception)},
		{"Amount", money.Format(x.Amount, x.Currency)}, {"From", x.Account},
		{"To", strings.Trim(x.Payee.Name+", "+x.Payee.Destination(), ", /")}, {"Reference", x.Reference},
		{"Executes on", x.ExecuteOn}, {"Accepted", when(x.CreatedAt)},
	})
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
	ID   string        `arg:"" help:"The transfer."`
	Wait time.Duration `placeholder:"30s" help:"Wait up to this long for the outcome."`
}

func (c *statusCommand) Run(t *terminal) (err error) {
	var status struct {
		payment.Transfer
		Events []payment.Event `json:"events"`
	}
	if status.Transfer, err = c.await(t, c.ID, c.Wait); err != nil {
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
	Status    string `help:"Only this status, such as pending, review or settled."`
	Account   string `help:"Only from this account."`
	Reference string `help:"Only with exactly this reference."`
}

func (c *listCommand) Run(t *terminal) error {
	query := c.query()
	query["status"], query["account"], query["reference"] = []string{strings.ToLower(c.Status)}, []string{c.Account}, []string{c.Reference}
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
	ID string `arg:"" help:"The transfer."`
}

func (c *cancelCommand) Run(t *terminal) error { return c.act(t, c.ID, "cancel", nil) }
