package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/batch"
	"sluice/shared/batch/inbound"
	"sluice/shared/batch/results"
	"sluice/shared/money"
	"sluice/shared/port"
	"sluice/shared/saga"
)

type batchCommand struct {
	Send    batchSendCommand    `cmd:"" help:"Check a file whole, pay it, and wait until every payment is at rest."`
	Status  batchStatusCommand  `cmd:"" help:"Count a batch's payments by status."`
	Results batchResultsCommand `cmd:"" help:"Print each payment's outcome as CSV, JSON or pain.002."`
	Cancel  batchCancelCommand  `cmd:"" help:"Cancel the payments that have not gone to the gateway."`
	List    batchListCommand    `cmd:"" help:"List batches, newest first."`
}

type batchSendCommand struct {
	remote
	File           *os.File `arg:"" help:"A CSV, pain.001 or NACHA file; - for standard input, which AWS takes up to 4 MiB of."`
	Account        string   `help:"The account that pays where the file names none of yours."`
	Initiator      string   `help:"Who asks, for an account with mandates."`
	Rail           string   `help:"instant, standard or wire, where the file names none. Default: standard."`
	SkipFaulty     bool     `help:"Pay the good payments of a file that has faulty ones."`
	SkipDuplicates bool     `xor:"duplicates" help:"Pay only the payments that no earlier batch has."`
	AllowDuplicate bool     `xor:"duplicates" help:"Pay every payment, even those that an earlier batch has."`
	IdempotencyKey string   `help:"Give the same one to try again safely. Default: a new one."`
	NoWait         bool     `help:"Return once the file is accepted."`
}

type countingReader struct {
	io.Reader
	read atomic.Int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func (c *batchSendCommand) send(t *terminal) (view batch.View, err error) {
	info, err := c.File.Stat()
	if err != nil {
		return view, err
	} else if info.IsDir() {
		return view, fmt.Errorf("%s is a folder", c.File.Name())
	}
	content := &countingReader{Reader: c.File}
	file := apiclient.File{
		Content: content, Size: info.Size(), Upload: info.Size() > inbound.MaxRequestBytes, IdempotencyKey: cmp.Or(c.IdempotencyKey, rand.Text()),
		Options: url.Values{
			"account": {c.Account}, "initiator": {c.Initiator}, "rail": {c.Rail}, "skip_faulty": {strconv.FormatBool(c.SkipFaulty)},
			"skip_duplicates": {strconv.FormatBool(c.SkipDuplicates)}, "allow_duplicate": {strconv.FormatBool(c.AllowDuplicate)},
		},
	}
	sent, bar := make(chan error, 1), t.progress()
	defer bar.clear()
	go func() {
		_, err := c.client().SendFile(t, file, &view)
		if apiclient.StatusOf(err) == http.StatusRequestEntityTooLarge && !file.Upload && info.Mode().IsRegular() { // it names too many accounts
			again := file
			again.Content, again.Upload = io.NewSectionReader(c.File, 0, file.Size), true
			_, err = c.client().SendFile(t, again, &view)
		}
		sent <- err
	}()
	for redraw := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-redraw:
			bar.draw("sending", content.read.Load(), file.Size)
		case err := <-sent:
			return view, unknownOutcome(err, file.IdempotencyKey)
		}
	}
}

// asFlags words the API's advice for the command line.
var asFlags = strings.NewReplacer(
	"set skip_faulty", "add --skip-faulty", "set skip_duplicates", "add --skip-duplicates", "set allow_duplicate", "add --allow-duplicate",
	"the account option", "--account")

func (c *batchSendCommand) Run(t *terminal) error {
	defer c.File.Close()
	view, err := c.send(t)
	if err == nil {
		view, err = follow(t, c.client(), view, func(v *batch.View) bool { return v.Done || c.NoWait && v.State != batch.Checking })
	}
	if err == nil && view.Refusal != nil {
		err = errors.New(strings.Join(refusalLines(view.Refusal), "\n  "))
	}
	if err != nil {
		lines := strings.Split(asFlags.Replace(err.Error()), "\n")
		for i, line := range lines {
			lines[i] = printable(line)
		}
		return errors.New(strings.Join(lines, "\n"))
	}
	if err := showBatch(t, &view); err != nil || view.ByStatus[saga.Rejected] <= view.Faulty+view.Duplicates {
		return err
	}
	return fmt.Errorf("%d of the payments were rejected; see sluice batch results %s", view.ByStatus[saga.Rejected], view.ID)
}

func refusalLines(r *batch.Refusal) []string {
	lines := []string{r.Detail}
	for _, p := range r.Problems {
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", p.Where, p.Detail, p.Code))
	}
	if r.MoreProblems > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", r.MoreProblems))
	}
	return lines
}

// follow draws a batch's progress until it has come far enough.
func follow(t *terminal, client *apiclient.Client, view batch.View, enough func(*batch.View) bool) (batch.View, error) {
	bar := t.progress()
	defer bar.clear()
	for pause := 20 * time.Millisecond; !enough(&view); pause = min(2*pause, 500*time.Millisecond) {
		label := fmt.Sprintf("%d of %d at rest", view.AtRest(), view.Count)
		if view.State == batch.Checking {
			label = "checking"
		}
		bar.draw(label, int64(view.AtRest()), int64(view.Count))
		var next batch.View
		err := port.SystemClock{}.Sleep(t, pause)
		if err == nil {
			err = client.Get(t, apiclient.BatchPath(view.ID), &next)
		}
		if problem, ok := errors.AsType[*apiclient.Problem](err); ok && problem.Status == 429 {
			continue
		} else if err != nil {
			return view, fmt.Errorf("%w\nThe batch goes on. Follow it with: sluice batch status --wait %s", err, view.ID)
		}
		view = next
	}
	return view, nil
}

func isDone(v *batch.View) bool { return v.Done }

func totalsText(v *batch.View) string {
	var parts []string
	for _, currency := range slices.Sorted(maps.Keys(v.Totals)) {
		parts = append(parts, money.Format(v.Totals[currency], currency))
	}
	return strings.Join(parts, ", ")
}

func countsText(v *batch.View) string {
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(v.ByStatus)) {
		parts = append(parts, fmt.Sprint(v.ByStatus[status], " ", status))
	}
	return strings.Join(parts, ", ")
}

func stateText(v *batch.View) string {
	switch {
	case v.State != batch.Accepted:
		return string(v.State)
	case v.Done:
		return "done"
	}
	return "running"
}

func showBatch(t *terminal, v *batch.View) error {
	rows := [][]string{{"Batch", v.ID}, {"State", stateText(v)}, {"Sent", when(v.CreatedAt) + " by " + v.SubmittedBy}}
	if v.Count > 0 {
		rows = append(rows, []string{"Total", totalsText(v)}, []string{"Payments", fmt.Sprintf("%d: %s", v.Count, countsText(v))})
	}
	if v.Faulty > 0 {
		rows = append(rows, []string{"Faulty", fmt.Sprint(v.Faulty, ", counted as rejected")})
	}
	if v.Duplicates > 0 {
		rows = append(rows, []string{"Duplicates", fmt.Sprint(v.Duplicates, ", not paid again and counted as rejected")})
	}
	if v.Refusal != nil {
		for _, line := range refusalLines(v.Refusal) {
			rows = append(rows, []string{"", asFlags.Replace(line)})
		}
	}
	return t.show(v, rows...)
}

type batchStatusCommand struct {
	remote
	ID   string `arg:""`
	Wait bool   `help:"Wait until every payment is at rest."`
}

func (c *batchStatusCommand) Run(t *terminal) error {
	var view batch.View
	err := c.client().Get(t, apiclient.BatchPath(c.ID), &view)
	if err == nil && c.Wait {
		view, err = follow(t, c.client(), view, isDone)
	}
	if err != nil {
		return err
	}
	return showBatch(t, &view)
}

type batchCancelCommand struct {
	remote
	ID string `arg:""`
}

func (c *batchCancelCommand) Run(t *terminal) error {
	var view batch.View
	err := c.client().Post(t, apiclient.BatchPath(c.ID)+"/cancel", "", nil, &view)
	if err == nil {
		// Those with the gateway may take days, and are past cancelling.
		view, err = follow(t, c.client(), view, func(v *batch.View) bool {
			return v.State == batch.Refused || v.ByStatus[saga.Pending] == 0 && (v.Done || v.ByStatus[saga.Submitted] > 0)
		})
	}
	if err != nil {
		return err
	}
	return showBatch(t, &view)
}

type batchResultsCommand struct {
	remote
	ID     string `arg:""`
	Format string `default:"csv" enum:"csv,json,pain.002" help:"csv, json or pain.002."`
}

func (c *batchResultsCommand) Run(t *terminal) error {
	var view batch.View
	if err := c.client().Get(t, apiclient.BatchPath(c.ID), &view); err != nil {
		return err
	}
	if t.json {
		c.Format = results.JSON
	}
	cursor := "0"
	return results.Write(t.out, c.Format, &view, time.Now(), func() ([]results.Result, bool, error) {
		var page apiclient.List[results.Result]
		err := c.client().Get(t, fmt.Sprintf("%s/results?limit=%d&cursor=%s", apiclient.BatchPath(c.ID), api.MaxResults, cursor), &page)
		if page.NextCursor != nil {
			cursor = *page.NextCursor
		}
		return page.Data, page.NextCursor != nil, err
	})
}

type batchListCommand struct {
	remote
	Limit int `default:"20" help:"0 for all."`
}

func (c *batchListCommand) Run(t *terminal) error {
	views, err := apiclient.All[batch.View](t, c.client(), "/v1/batches", nil, c.Limit)
	if err != nil {
		return err
	}
	return showList(t, views, "ID SENT STATE TOTAL PAYMENTS", func(v batch.View) []string {
		return []string{v.ID, when(v.CreatedAt), stateText(&v), totalsText(&v), countsText(&v)}
	})
}
