package tenancy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/audit"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/tests/harness"
)

func TestTheTrailSaysWhoDidWhatAndHowItEnded(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Options(t, sandbox("acme"))).Session(t, "acme")
	account, reader := apiclient.AccountPath(s.Account(0)), mint(s, "Ann Example", access.Read)
	before := len(list[api.AuditEntry](s, "/v1/audit"))
	s.Must(try(s, account+"/deposits", api.NewMovement{Amount: 70}))
	s.Refused(try(s.Person(1), account+"/close", nil), http.StatusConflict)
	s.Refused(try(reader, account+"/freeze", nil), http.StatusForbidden)

	var got []string
	for _, e := range get[api.List[api.AuditEntry]](s, fmt.Sprint("/v1/audit?cursor=", before)).Data {
		got = append(got, fmt.Sprintf("%s %s %s %s %d %s", e.Holder, e.Action, strings.TrimPrefix(e.Target, account), e.Outcome, e.Status, e.Detail["amount"]))
	}
	want := []string{
		"sandbox-user-1 deposit /deposits begun 0 70", "sandbox-user-1 deposit /deposits done 201 70",
		"sandbox-user-2 close-account /close begun 0 ", "sandbox-user-2 close-account /close refused 409 ",
		"Ann Example freeze-account /freeze refused 403 ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}

	const writers = 128
	var together sync.WaitGroup
	for range writers {
		together.Go(func() {
			if err := try(s, account+"/deposits", api.NewMovement{Amount: 1}); err != nil {
				t.Error(err)
			}
		})
	}
	together.Wait()
	trail := list[api.AuditEntry](s, "/v1/audit")
	for i, e := range trail[1:] {
		if e.Previous != trail[i].Hash || e.Sequence != int64(i+2) {
			t.Fatalf("%+v does not follow %+v", e, trail[i])
		}
	}
	if len(trail) != before+len(want)+2*writers {
		t.Errorf("the trail has %d entries", len(trail))
	}
}

// noTrail is a table that takes everything but audit entries.
type noTrail struct{ port.Table }

func (n noTrail) Commit(ctx context.Context, txs ...port.Tx) []error {
	if txs[0][0].Key.Partition == audit.EntryKey("acme", 0).Partition {
		return []error{errors.New("out of order")}
	}
	return n.Table.Commit(ctx, txs...)
}

func TestAnActThatCannotBeRecordedIsNotDone(t *testing.T) {
	t.Parallel()
	options, _ := watched(t, sandbox("acme"))
	running := harness.Start(t, options)
	s, platform := running.Session(t, "acme"), running.Engine.Platform
	account := s.Account(5)
	platform.Table = noTrail{platform.Table}
	s.Refused(try(throughAPI(s, platform), apiclient.AccountPath(account)+"/deposits", api.NewMovement{Amount: 1}), http.StatusServiceUnavailable)
	s.Balance(account, 5, 0)
}

func TestVerifyCatchesRewritingAndTruncation(t *testing.T) {
	t.Parallel()
	options := harness.Options(t, sandbox("acme"))
	running := harness.Start(t, options)
	running.Session(t, "acme").Account(100)
	running.Stop(t)
	const last = 7 // three keys, and two acts
	checkpoint := fmt.Sprintf("%sacme/%016d.json", audit.Prefix, last)

	ctx := t.Context()
	remove := func(s *store.Store, key port.Key) error {
		return s.Table.Commit(ctx, port.Tx{{Item: port.Item{Key: key}, Expect: port.AnyVersion, Delete: true}})[0]
	}
	truncate := func(s *store.Store) error { return remove(s, audit.EntryKey("acme", last)) }
	for _, c := range []struct {
		name, want string
		damage     func(*store.Store) error
	}{
		{"nothing", "", func(*store.Store) error { return nil }},
		{"an entry removed", "entry 4 is missing", func(s *store.Store) error { return remove(s, audit.EntryKey("acme", 4)) }},
		{"an entry altered", "unreadable", func(s *store.Store) error {
			items, err := s.Table.Get(ctx, port.Consistent, audit.EntryKey("acme", 4))
			value := slices.Clone(items[0].Value)
			value[len(value)-1]++
			return errors.Join(err, s.Table.Commit(ctx, port.Tx{items[0].Next(value, port.Listing{})})[0])
		}},
		{"the end cut off", "cut short", truncate},
		{"the end cut off with its checkpoint", "cut short", func(s *store.Store) error { return errors.Join(truncate(s), s.Archive.Delete(ctx, checkpoint)) }},
		{"the end replaced by a sound chain", "rewritten", func(s *store.Store) error {
			cut := truncate(s)
			_, err := audit.Record(ctx, s, "acme", audit.Act{Holder: "somebody else", Action: "deposit", Outcome: audit.Done})
			return errors.Join(cut, err)
		}},
		{"a checkpoint edited", "signature", func(s *store.Store) error {
			file, err := port.ReadBlob(ctx, s.Archive, checkpoint)
			return errors.Join(err, s.Archive.Put(ctx, checkpoint, bytes.NewReader(bytes.Replace(file, []byte(`"hash":"`), []byte(`"hash":"00`), 1))))
		}},
	} {
		dir := t.TempDir()
		harness.Must(t, os.CopyFS(dir, os.DirFS(options.Dir)))
		onStorage(t, dir, func(s *store.Store) {
			harness.Must(t, c.damage(s))
			report, err := audit.Verify(ctx, s)
			harness.Must(t, err)
			if sound := harness.Audit(t, s).Total == 0; sound != (c.want == "") {
				t.Errorf("%s: sluice verify finds the folder sound: %t", c.name, sound)
			}
			if found := fmt.Sprint(report.Problems); !strings.Contains(found, c.want) || c.want == "" && (len(report.Problems) > 0 || report.Checkpoints != 2) {
				t.Errorf("%s: got %+v, want %q", c.name, report, c.want)
			}
		})
	}

	onStorage(t, options.Dir, func(s *store.Store) {
		unsigned, err := audit.Record(ctx, s, "acme", audit.Act{Holder: "somebody", Action: "deposit", Outcome: audit.Done})
		harness.Must(t, err)
		harness.Sound(t, s)
		harness.Must(t, remove(s, audit.EntryKey("acme", unsigned)))
		if harness.Audit(t, s).Total == 0 {
			t.Error("sluice verify misses the removal of an entry that no checkpoint covers yet")
		}
	})
}
