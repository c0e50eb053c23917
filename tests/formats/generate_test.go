package formats

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/archive"
	"sluice/shared/event"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

var generate = flag.String("generate", "", "add this release's fixtures to testdata, under this name")

const (
	accountID   = "bakery"
	paymentFile = "payee_name,iban,amount,currency,reference\nExample Flour Mill,DE89370400440532013000,6.00,EUR,invoice 1\n"
)

// TestThisReleasesFolder makes a release's fixtures. It keeps them only when asked to.
func TestThisReleasesFolder(t *testing.T) {
	t.Parallel()
	options := harness.Options(t, tenantFile)
	running := harness.Start(t, options)
	stored := contents{Items: map[string][]byte{}, Archived: map[string]int{}, Replies: map[string]any{}}
	paths := stored.addResting(running.Session(t, "acme"))
	running.Stop(t)
	standingStill(t, options, func(books *store.Store, s *e2e.Session) {
		stored.addInFlight(books, s)
		stored.describe(books, s, paths)
		harness.Sound(t, books)
	})
	if *generate == "" {
		finish(t, options, stored.Open)
		return
	}
	var folder bytes.Buffer
	zipper := zip.NewWriter(&folder)
	text, err := json.MarshalIndent(stored, "", " ")
	dir := filepath.Join("testdata", *generate)
	harness.Must(t, errors.Join(err, zipper.AddFS(os.DirFS(options.Dir)), zipper.Close(), os.Mkdir(dir, 0o750)))
	for name, data := range map[string][]byte{folderFile: folder.Bytes(), contentsFile: append(text, '\n')} {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), data, fs.FileMode(0o600)))
	}
}

// addResting leaves a transfer in every state in which one rests, and returns the paths that show them.
func (c *contents) addResting(s *e2e.Session) []string {
	s.Must(s.Fund(s.Context(), accountID, "Example Bakery", "EUR", 100_000))
	s.Must(s.Patch(accountID, api.AccountRules{Limits: []api.Limit{{Daily: new(int64(50_000))}}}))
	later := func(r *payment.Request) { r.ExecuteOn = time.Now().AddDate(0, 0, 30).Format(time.DateOnly) }
	ends := func(amount int64, status saga.Status, code string, changes ...func(*payment.Request)) string {
		return s.Ends(e2e.Request(accountID, amount, changes...), status, code).ID
	}
	ends(100, saga.Rejected, "AC06", e2e.Reference("simulate:reject:AC06"))
	s.Must(s.Act(ends(200, saga.Settled, ""), "return", api.Return{Reason: "AC04", Amount: 150}))
	s.Must(s.Act(ends(300, saga.Scheduled, "", later), "cancel", nil))
	s.Must(s.Decide(ends(77, saga.InReview, saga.CodeFraud), "block"))
	inReview := ends(77, saga.InReview, saga.CodeFraud)
	s.Must(s.Person(1).Decide(inReview, "approve"))
	c.Open = []string{inReview, ends(400, saga.Scheduled, "", later), ends(500, saga.Stalled, saga.CauseUnknown, e2e.Reference("simulate:stall"))}

	var batch struct {
		ID   string
		Done bool
	}
	s.Must(s.Post(s.Context(), "/v1/batches?account="+accountID, "file", strings.NewReader(paymentFile), &batch))
	s.Eventually("the batch is done", func() bool { return s.Get(s.Context(), "/v1/batches/"+batch.ID, &batch) == nil && batch.Done })
	_, err := s.Do(s.Context(), apiclient.Request{Method: http.MethodPatch, Path: "/v1/controls", Body: api.ControlChange{Paused: new(false)}}, nil)
	s.Must(err)

	account, today := apiclient.AccountPath(accountID), time.Now().UTC()
	return []string{
		account, account + "/statement", "/v1/transfers", "/v1/reviews", "/v1/exceptions", "/v1/batches/" + batch.ID,
		"/v1/queues/gateway/dead-letters", "/v1/audit?limit=2", "/v1/events?limit=2", apiclient.TransferPath(inReview) + "/events",
		fmt.Sprintf("/v1/statistics?group_by=status&from=%s&to=%s", today.AddDate(0, 0, -1).Format(time.DateOnly), today.Format(time.DateOnly)),
	}
}

// addInFlight stops a transfer at each step, with its fact in the log's tail, as a crash would.
func (c *contents) addInFlight(books *store.Store, s *e2e.Session) {
	settings, err := books.Tenants.Get(s.Context(), "acme")
	s.Must(err)
	var checked []saga.Input
	for step := range saga.Step(saga.NumChecks) {
		checked = append(checked, saga.Input{Kind: saga.Checked, Step: step, Verdict: saga.Pass})
	}
	held := append(slices.Clone(checked), saga.Input{Kind: saga.Hold, Step: saga.Balance})
	after := func(more ...saga.Input) []saga.Input { return slices.Concat(held, more) }
	for i, inputs := range [][]saga.Input{
		nil, checked, held,
		after(saga.Input{Kind: saga.Park, Step: saga.Gateway, Reason: saga.Reason{Code: saga.CauseBreaker}}),
		after(saga.Input{Kind: saga.Claim, Step: saga.Gateway, Until: books.Now()}, saga.Input{Kind: saga.Requeue, Step: saga.Gateway}),
	} {
		request := e2e.Request(accountID, int64(1000+i))
		if len(inputs) > len(held)+1 {
			request.Reference = "simulate:timeout-paid"
		}
		accepted := books.Accept(s.Context(), settings, store.Submission{Request: request, Key: fmt.Sprint("in-flight-", i)})[0]
		s.Must(accepted.Err)
		transfer := accepted.Transfer
		for _, in := range inputs {
			in.Transfer, in.Round = transfer.ID, transfer.Round
			transfer, err = books.ApplyOne(s.Context(), "acme", in)
			s.Must(err)
		}
		c.Open = append(c.Open, transfer.ID)
	}
	command := event.Encode("acme", event.NewFrame(event.KindCommand, &event.Command{Transfer: c.Open[0], Round: 1}))
	stale := port.Message{Queue: port.Queue{Owner: "acme", Function: topology.Gateway}, Group: "acme/0", DedupID: "stale", Body: command}
	s.Must(errors.Join(books.Queues.Send(s.Context(), stale)[0], books.Queues.SendDead(s.Context(), stale)))
	c.Events = append(c.Events, command)
}

func (c *contents) describe(books *store.Store, s *e2e.Session, paths []string) {
	for _, path := range paths {
		var reply any
		s.Must(s.Get(s.Context(), path, &reply))
		c.Replies[path] = reply
	}
	s.Must(books.Table.Scan(s.Context(), func(items []port.Item) error {
		for _, item := range items {
			if kind, _, _ := store.ParseKey(item.Key); itemTypes[kind] != nil {
				c.Items[item.Key.Partition] = item.Value
			}
		}
		return nil
	}))
	sampled := map[event.Kind]bool{}
	s.Must(archive.Walk(s.Context(), books.Archive, "", func(files []archive.File) error {
		for _, file := range files {
			c.Archived[file.Name] = len(file.Records)
			for _, record := range file.Records {
				tenant, frames, err := event.Decode(record)
				if err != nil {
					return err
				} else if !sampled[frames[0].Kind] {
					sampled[frames[0].Kind], c.Events = true, append(c.Events, event.Encode(tenant, frames[0]))
				}
			}
		}
		return nil
	}))
}
