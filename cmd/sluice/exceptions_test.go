package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/archive"
	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/exception"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// mend runs a command with the session's key, and decodes its JSON.
func mend[T any](s *e2e.Session, command string) (result T, err error) {
	var out bytes.Buffer
	args := append(strings.Fields(command), "--json", "--url", s.Client.URL, "--key", s.Key, "--tenant="+s.Tenant)
	if err = run(s.Context(), args, &out, s.Output()); err == nil {
		err = json.Unmarshal(out.Bytes(), &result)
	}
	return result, err
}

func mended[T any](s *e2e.Session, command string) T {
	s.Helper()
	result, err := mend[T](s, command)
	s.Must(err)
	return result
}

func sendMany(s *e2e.Session, account string, count int) (ids []string) {
	for range count {
		sent, err := s.Send(s.Context(), e2e.Request(account, 100))
		s.Must(err)
		ids = append(ids, sent.ID)
	}
	return ids
}

func awaitParked(s *e2e.Session, server *harness.Server, count int) {
	s.Eventually("the transfers are parked", func() bool {
		parked := 0
		s.Must(server.Store.WholeShelf(s.Context(), "acme", store.Parked, func(store.Shelved) { parked++ }))
		return parked >= count
	})
}

func withGateway(t *testing.T, gateway *harness.Gateway) *harness.Server {
	return harness.Start(t, harness.Options(t, fmt.Sprintf("{id: acme, mode: sandbox, fraud: {rules: []}, gateway: {url: %q, timeout: 1s}}", gateway.URL)))
}

func TestAPauseLosesNothingAndSpendsNoAttempt(t *testing.T) {
	t.Parallel()
	for flag, held := range map[string]int64{"": 0, " --gateway": 500} {
		t.Run("pause"+flag, func(t *testing.T) {
			t.Parallel()
			gateway := harness.NewGateway(t, nil)
			server := withGateway(t, gateway)
			s := server.Session(t, "acme")
			account := s.Account(1000)
			mended[store.Controls](s.Operator(), "pause"+flag)
			ids := sendMany(s, account, 5)
			awaitParked(s, server, len(ids))
			s.Balance(account, 1000-held, held)
			if len(gateway.Paid(t)) > 0 {
				t.Error("the gateway was called during the pause")
			}
			mended[store.Controls](s, "resume"+flag)
			for _, id := range ids {
				s.Rests(id, saga.Settled, "")
				events, err := s.Timeline(t.Context(), id)
				s.Must(err)
				if slices.ContainsFunc(events, func(e payment.Event) bool { return e.Type == "attempt_failed" || e.Type == "retried" }) {
					t.Errorf("the pause cost an attempt: %v", events)
				}
			}
			s.Balance(account, 500, 0)
		})
	}
}

func TestADeadGatewayIsNotHammered(t *testing.T) {
	t.Parallel()
	const count = 200
	var alive atomic.Bool
	var refused atomic.Int64
	gateway := harness.NewGateway(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if alive.Load() {
			next.ServeHTTP(w, r)
			return
		}
		refused.Add(1)
		w.WriteHeader(http.StatusTooManyRequests)
	})
	server := withGateway(t, gateway)
	s := server.Session(t, "acme")
	account := s.Account(100 * count)
	ids := sendMany(s, account, count)
	awaitParked(s, server, count-10)
	alive.Store(true)
	for _, id := range ids {
		s.Rests(id, saga.Settled, "")
	}
	s.Balance(account, 0, 0)
	if refused.Load() > count/5 || len(gateway.Paid(t)) != count {
		t.Errorf("the dead gateway got %d calls, and then paid %d", refused.Load(), len(gateway.Paid(t)))
	}
}

// plantStalled stores transfers of 1 to count cents that stalled in their checks.
func plantStalled(s *e2e.Session, st *store.Store, account string, count int) {
	settings, err := st.Tenants.Get(s.Context(), "acme")
	s.Must(err)
	var txs []port.Tx
	for i, began := 0, st.Now()-saga.Time(count); i < count; i++ {
		x, err := st.Draft(s.Context(), settings, &store.Submission{Request: e2e.Request(account, int64(i+1)), Key: e2e.Unique("key")}, began+saga.Time(i/2))
		s.Must(err)
		x.Stall = saga.Reason{Code: saga.CauseSilent}
		key := store.KeyOf(store.KindTransfer, "acme", x.ID)
		txs = append(txs, port.Tx{port.Item{Key: key}.Next(codec.EncodeItem(x), store.PlaceOf(key, x))})
	}
	s.Must(errors.Join(st.Table.Commit(s.Context(), txs...)...))
}

func TestReplayByFilterTakesEveryPage(t *testing.T) {
	t.Parallel()
	const count = 9000 // more than one read of the shelf
	server := harness.Start(t, harness.Options(t, "{id: acme, mode: sandbox, fraud: {rules: []}}"))
	s := server.Session(t, "acme")
	account := s.Account(1_000_000)
	plantStalled(s, server.Store, account, count)
	for command, want := range map[string]int{
		"exceptions --limit 0": count, "exceptions --older-than 1h": 0, "exceptions --cause contradiction": 0,
		"replay --preview --currency eur --min 10,01 --max 80": 7000,
	} {
		if got := len(mended[[]api.Exception](s, command)); got != want {
			t.Errorf("%s gave %d, want %d", command, got, want)
		}
	}
	if _, err := mend[any](s, "replay"); err == nil {
		t.Error("a replay of nothing in particular went ahead")
	}
	for _, x := range mended[[]api.Exception](s, "replay --currency EUR --max 1.00") {
		s.Rests(x.ID, saga.Settled, "")
	}
	s.Balance(account, 1_000_000-5050, 0)
	if largest := mended[[]api.Exception](s, "exceptions --sort amount --limit 1"); largest[0].Amount != count {
		t.Errorf("the largest is %+v", largest)
	}
}

func TestAContradictionIsListedAndClosedWithoutMovingMoney(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t))
	s := server.Session(t, "acme")
	account := s.Account(100)
	id := s.Ends(e2e.Request(account, 100), saga.Settled, "").ID
	_, err := server.Store.ApplyOne(t.Context(), "acme", saga.Input{Transfer: id, Kind: saga.Declined, Step: saga.Gateway})
	s.Must(err)
	if s.Exceptions(account, 1)[0].Cause != saga.CauseContradiction || len(mended[[]api.Exception](s, "replay --all")) != 0 {
		t.Error("the contradiction is not listed as one, or was replayed")
	}
	_, err = mend[any](s, "resolve "+id+" rejected --note Asked.")
	s.Refused(err, http.StatusConflict, "return")
	mended[any](s, "resolve "+id+" --note Asked.")
	s.Exceptions(account, 0)
	s.Balance(account, 0, 0)
	mended[any](s.Operator(), "return "+id+" --reason AC04 --amount 0.40 --currency eur")
	s.Balance(account, 40, 0)
}

func TestPooledTenantsMendOnlyTheirOwnDeadLetters(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t, "{id: acme, mode: sandbox, isolation: pooled}", "{id: other, mode: sandbox, isolation: pooled}"))
	s, other := server.Session(t, "acme"), server.Session(t, "other")
	bury := func(function string, body []byte) {
		id := e2e.Unique("letter")
		s.Must(server.Store.Queues.SendDead(t.Context(), port.Message{Queue: port.Queue{Owner: "pool_small", Function: function}, Group: id, DedupID: id, Body: body}))
	}
	command := func(tenant string, c event.Command) []byte {
		return event.Encode(tenant, event.NewFrame(event.KindCommand, &c))
	}
	plantStalled(s, server.Store, s.Account(100), 1)
	id := mended[[]api.Exception](s, "exceptions")[0].ID
	loaded, err := server.Store.Transfers(t.Context(), port.Consistent, "acme", id)
	s.Must(err)
	for _, step := range loaded[0].Commands() {
		bury(step.String(), command("acme", event.Command{Transfer: id, Round: loaded[0].Round, Snapshot: loaded[0].Item.Value}))
	}
	const poisoned = 250 // more than one call takes, and each dies again
	for range poisoned {
		bury(topology.Gateway, command("other", event.Command{Transfer: e2e.Unique("tr")}))
	}
	bury(topology.Gateway, []byte("damaged"))

	own := mended[[]api.DeadLetter](s, "dlq list")
	if len(own) != saga.NumChecks || own[0].Transfers[0] != id || mended[[]api.QueueDepth](s, "queues")[0].Waiting != nil {
		t.Fatalf("the tenant sees %+v, or its pool's depth", own)
	}
	if _, err := mend[any](other, "dlq discard --step "+own[0].Step+" "+own[0].ID); err == nil {
		t.Error("another tenant discarded the letter")
	}
	mended[any](s, "dlq redrive --all")
	s.Eventually("the redriven commands finish the transfer", func() bool {
		var x payment.Transfer
		s.Must(s.Get(t.Context(), apiclient.TransferPath(id), &x))
		return x.Status == saga.Settled
	})
	if redriven := mended[[]api.DeadLetter](other, "dlq redrive --all"); len(redriven) != poisoned {
		t.Errorf("%d letters were redriven", len(redriven))
	}
	s.Must(server.Engine.Drain(t.Context()))
	if discarded := mended[[]api.DeadLetter](other, "dlq discard --all"); len(discarded) != poisoned {
		t.Errorf("%d letters were discarded", len(discarded))
	}
	if left := mended[[]api.DeadLetter](s.Operator(), "dlq list"); len(left) != 1 || !left[0].Damaged {
		t.Errorf("the operator sees %+v", left)
	}
}

func TestAQuarantinedRecordThatFailsAgainIsKept(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t))
	s := server.Session(t, "acme").Operator()
	stray := event.Encode("acme", event.NewFrame(event.KindInput, &saga.Input{Transfer: "tr_unknown", Kind: saga.Requeue}))
	s.Must(server.Store.Log.Append(t.Context(), port.Record{Key: "acme/0", Data: stray}))
	for _, command := range []string{"quarantine redrive --all", "quarantine discard --all"} {
		s.Must(server.Engine.Drain(t.Context()))
		if got := mended[[]exception.SetAside](s, command); len(got) != 1 || got[0].Function != topology.Orchestrator || got[0].Transfers[0] != "tr_unknown" {
			t.Fatalf("%s took %+v", command, got)
		}
	}
	if left := mended[[]exception.SetAside](s, "quarantine"); len(left) != 0 {
		t.Errorf("%+v is left", left)
	}
	_, err := mend[any](s, "quarantine discard quarantine/../../credentials.json")
	s.Refused(err, http.StatusNotFound)
}

// failedBatches is a failure destination in memory.
type failedBatches map[string]port.FailedBatch

func (f failedBatches) List(_ context.Context, _, after string, _ int) ([]string, error) {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return name <= after }), nil
}

func (f failedBatches) Read(_ context.Context, name string) (port.FailedBatch, error) {
	return f[name], nil
}

func (f failedBatches) Delete(_ context.Context, name string) error {
	delete(f, name)
	return nil
}

func TestABatchThatTheArchiverFailedEndsUpInTheArchive(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t))
	record := event.Encode("acme", event.NewFrame(event.KindRecord, &event.Fact{Partition: "x/acme/missed", Sort: "-", Version: 1}))
	platform := server.Store.Platform
	platform.Failures = failedBatches{"batch": {Function: topology.Archiver, Records: [][]byte{record}}}
	s := store.New(platform)
	listed, _, err := exception.ListSetAside(t.Context(), s, "", 10)
	harness.Must(t, err)
	if _, err := exception.DiscardSetAside(t.Context(), s, listed[0].Name); err == nil {
		t.Error("the only copy was discarded")
	}
	_, err = exception.RedriveSetAside(t.Context(), s, listed[0].Name)
	harness.Must(t, errors.Join(err, server.Engine.Drain(t.Context())))
	archived := false
	harness.Must(t, port.EachName(t.Context(), s.Archive, archive.Prefix, "", func(name string) error {
		records, err := archive.Read(t.Context(), s.Archive, name)
		archived = archived || slices.ContainsFunc(records, func(r []byte) bool { return bytes.Equal(r, record) })
		return err
	}))
	if left, _, err := exception.ListSetAside(t.Context(), s, "", 10); !archived || len(left) > 0 || err != nil {
		t.Errorf("archived: %t; left: %v, %v", archived, left, err)
	}
}
