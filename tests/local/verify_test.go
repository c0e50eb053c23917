package local

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/shared/codec"
	"sluice/shared/ledger"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/verify"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// scene is a stopped server's books, to tamper with.
type scene struct {
	t                          *testing.T
	dir                        string
	store                      *store.Store
	account, settled, inReview port.Key
}

func (s scene) rewrite(key port.Key, change func(*port.Write)) {
	items, err := s.store.Table.Get(s.t.Context(), port.Consistent, key)
	harness.Must(s.t, err)
	write := items[0].Next(items[0].Value, items[0].Listing)
	change(&write)
	harness.Must(s.t, s.store.Table.Commit(s.t.Context(), port.Tx{write})[0])
}

func tamper[T any](s scene, key port.Key, change func(*T)) {
	s.rewrite(key, func(w *port.Write) {
		value, err := store.Decode[T](w.Item)
		harness.Must(s.t, err)
		change(value)
		w.Value = codec.EncodeItem(value)
	})
}

func TestVerifyNamesEachKindOfDiscrepancy(t *testing.T) {
	t.Parallel()
	options := harness.Options(t, watchful)
	running := harness.Start(t, options)
	s := running.Session(t, "acme")
	account, inReview, _ := history(s)
	s.Must(running.Engine.Drain(t.Context()))
	settled := s.Ends(e2e.Request(account, 5), saga.Settled, "").ID
	running.Stop(t)

	position := func(change func(*ledger.Position)) func(scene) {
		return func(s scene) { tamper(s, s.account, func(a *ledger.Account) { change(&a.Position) }) }
	}
	transfer := func(change func(*saga.Transfer)) func(scene) { return func(s scene) { tamper(s, s.settled, change) } }
	for name, c := range map[string]struct {
		plant   func(scene)
		kind    verify.Kind
		subject string
	}{
		"money from nowhere":   {position(func(p *ledger.Position) { p.Available++ }), verify.Balance, account},
		"an overdraft":         {position(func(p *ledger.Position) { p.Available = -1 }), verify.Overdrawn, account},
		"a hold of nobody's":   {position(func(p *ledger.Position) { p.Available, p.Held = p.Available-1, p.Held+1 }), verify.OrphanHold, account},
		"allowance given back": {position(func(p *ledger.Position) { p.Usage[0].Month-- }), verify.LimitUsage, account},
		"a short posting":      {transfer(func(t *saga.Transfer) { t.Entries[0].Amount++ }), verify.Posting, settled},
		"a broken chain":       {transfer(func(t *saga.Transfer) { t.Entries[0].Balance++ }), verify.Statement, account},
		"settled and held":     {transfer(func(t *saga.Transfer) { t.Funds = saga.Held }), verify.Unreadable, settled},
		"an unlogged change":   {transfer(func(t *saga.Transfer) { t.Reference = "other" }), verify.DiffersInLog, settled},
		"an unlogged approval": {func(s scene) { tamper(s, s.inReview, func(t *saga.Transfer) { t.Approvers = nil }) }, verify.DiffersInLog, inReview},
		"an unlogged freeze":   {func(s scene) { tamper(s, s.account, func(a *ledger.Account) { a.State = ledger.Frozen }) }, verify.DiffersInLog, account},
		"off its shelf":        {func(s scene) { s.rewrite(s.inReview, func(w *port.Write) { w.Listing = port.Listing{} }) }, verify.Shelf, inReview},
		"a deleted transfer":   {func(s scene) { s.rewrite(s.settled, func(w *port.Write) { w.Delete = true }) }, verify.NotInTable, settled},
		"a deleted account":    {func(s scene) { s.rewrite(s.account, func(w *port.Write) { w.Delete = true }) }, verify.OrphanHold, account},
		"a damaged file":       {func(s scene) { harness.Must(s.t, os.Truncate(archiveFiles(s.t, s.dir)[0], 50)) }, verify.ArchiveFile, "log/v1/"},
		"a missing file": {func(s scene) {
			harness.Must(s.t, os.Remove(slices.Max(archiveFiles(s.t, s.dir))))
		}, verify.NotInLog, settled},
	} {
		t.Run(name, func(t *testing.T) {
			copied := options.Options
			copied.Dir, copied.MustExist = t.TempDir(), true
			harness.Must(t, os.CopyFS(copied.Dir, os.DirFS(options.Dir)))
			engine, err := embedded.Open(copied)
			harness.Must(t, err)
			defer engine.Close()
			books := store.New(engine.Platform)
			books.Log = trimmed{books.Log}
			harness.Sound(t, books)
			c.plant(scene{t, copied.Dir, books, store.KeyOf(store.KindAccount, "acme", account),
				store.KeyOf(store.KindTransfer, "acme", settled), store.KeyOf(store.KindTransfer, "acme", inReview)})
			found := harness.Audit(t, books).Discrepancies
			if !slices.ContainsFunc(found, func(d verify.Discrepancy) bool { return d.Kind == c.kind && strings.Contains(d.Subject, c.subject) }) {
				t.Errorf("want %s of %s, got %+v", c.kind, c.subject, found)
			}
		})
	}
}

// trimmed is a log that has let go of all that is archived.
type trimmed struct{ port.Log }

func (trimmed) Replay(context.Context, func([][]byte) error) error { return nil }

// itemByItem scans as DynamoDB does: each item as it is when the scan gets to it.
type itemByItem struct {
	port.Table
	between func()
}

func (t itemByItem) Scan(ctx context.Context, visit func([]port.Item) error) error {
	return t.Table.Scan(ctx, func(items []port.Item) error {
		for i, item := range items {
			if i%50 < 2 { // before the account, which comes first, and after it
				t.between()
			}
			if fresh, err := t.Get(ctx, port.Consistent, item.Key); err != nil {
				return err
			} else if err := visit(fresh); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestVerifyBesideLiveTrafficRaisesNoFalseAlarm(t *testing.T) {
	t.Parallel()
	running := harness.Start(t, harness.Options(t))
	s := running.Session(t, "acme")
	account := s.Account(1_000_000)
	live := store.New(running.Store.Platform)
	live.Table = itemByItem{live.Table, func() {
		var senders sync.WaitGroup
		for range 4 {
			senders.Go(func() {
				if _, err := s.Send(t.Context(), e2e.Request(account, 1)); err != nil {
					t.Error(err)
				}
			})
		}
		senders.Wait()
		s.Ends(e2e.Request(account, 1), saga.Settled, "")
	}}
	busy := 0
	for range 8 {
		report := harness.Audit(t, live)
		busy += report.Busy
		if report.Total > 0 {
			t.Fatalf("false alarms: %+v", report.Discrepancies)
		}
	}
	if busy == 0 {
		t.Error("the traffic never disturbed an audit")
	}
}
