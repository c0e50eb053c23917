// Package formats holds what earlier releases stored, and proves that this one opens it.
// Each folder of testdata is one release's, and is never changed. All its data and keys are invented.
package formats

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sluice/cmd/sluice/server"
	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/archive"
	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/platform/embedded"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

const (
	folderFile   = "folder.zip"
	contentsFile = "contents.json"
	tenantFile   = `{id: acme, mode: sandbox, fraud: {rules: [{name: doubt, when: "amount == 77", action: review}]}}`
)

// contents is what a release said of its folder.
type contents struct {
	Items    map[string][]byte // by partition
	Events   [][]byte
	Archived map[string]int // each file's records
	Replies  map[string]any // by path
	Open     []string       // the transfers that are unfinished
}

func eachRelease(t *testing.T, test func(*testing.T, server.Options, contents)) {
	t.Parallel()
	releases, err := os.ReadDir("testdata")
	harness.Must(t, err)
	if len(releases) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			dir, options := filepath.Join("testdata", release.Name()), harness.Options(t, tenantFile)
			folder, err := zip.OpenReader(filepath.Join(dir, folderFile))
			harness.Must(t, err)
			defer folder.Close()
			text, err := os.ReadFile(filepath.Join(dir, contentsFile))
			var stored contents
			harness.Must(t, errors.Join(err, os.CopyFS(options.Dir, folder), json.Unmarshal(text, &stored)))
			test(t, options, stored)
		})
	}
}

// lacks names a part of old that is not the same in now. Fields may have been added.
func lacks(old, now any) string {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range old {
			if where := lacks(value, fields[name]); where != "" {
				return "." + name + where
			}
		}
		return ""
	case []any:
		if list, _ := now.([]any); len(list) == len(old) {
			for i := range old {
				if where := lacks(old[i], list[i]); where != "" {
					return fmt.Sprintf("[%d]%s", i, where)
				}
			}
			return ""
		}
	}
	if reflect.DeepEqual(old, now) {
		return ""
	}
	return fmt.Sprintf(" was %v and is %v", old, now)
}

// survives checks that today's type keeps every stored field of a msgpack body.
func survives(t *testing.T, what string, body []byte, into any) {
	t.Helper()
	var old, now any
	harness.Must(t, errors.Join(codec.Decode(body, &old), codec.Decode(body, into)))
	harness.Must(t, codec.Decode(codec.Encode(into), &now))
	if where := lacks(old, now); where != "" {
		t.Errorf("%s%s", what, where)
	}
}

var itemTypes = map[string]func() any{
	store.KindTransfer: func() any { return new(saga.Transfer) },
	store.KindAccount:  func() any { return new(ledger.Account) },
	store.KindMovement: func() any { return new(ledger.Movement) },
	access.Kind:        func() any { return new(access.Key) },
	"controls":         func() any { return new(store.Controls) },
}

func TestItemsAndEventsKeepEveryField(t *testing.T) {
	eachRelease(t, func(t *testing.T, options server.Options, stored contents) {
		for partition, value := range stored.Items {
			kind, _, _ := strings.Cut(partition, "/")
			harness.Must(t, codec.DecodeItem(value, itemTypes[kind]()))
			survives(t, partition, value[1:], itemTypes[kind]())
		}
		for _, record := range stored.Events {
			_, frames, err := event.Decode(record)
			harness.Must(t, err)
			switch kind := frames[0].Kind; {
			case kind.IsFact():
				survives(t, "a fact", frames[0].Body, new(event.Fact))
			case kind == event.KindInput:
				survives(t, "an input", frames[0].Body, new(saga.Input))
			case kind == event.KindCommand:
				survives(t, "a command", frames[0].Body, new(event.Command))
			default:
				t.Errorf("kind %d has lost its meaning", kind)
			}
		}
		for name, count := range stored.Archived {
			records, err := archive.Read(t.Context(), embedded.Folder(filepath.Join(options.Dir, embedded.ArchiveDir)), name)
			if err != nil || len(records) != count {
				t.Errorf("%s has %d records of %d: %v", name, len(records), count, err)
			}
		}
	})
}

// standingStill serves a folder's API without running anything else, so that the date changes nothing.
func standingStill(t *testing.T, options server.Options, use func(*store.Store, *e2e.Session)) {
	engine, err := embedded.Open(options.Options)
	harness.Must(t, err)
	credentials, err := server.ReadCredentials(options.Dir)
	harness.Must(t, err)
	s := store.New(engine.Platform)
	listener := httptest.NewServer(api.New(s))
	use(s, e2e.Target{URL: listener.URL, Credentials: credentials}.Session(t, "acme"))
	listener.Close()
	harness.Must(t, engine.Close())
}

func TestAFolderVerifiesAndShowsWhatItDid(t *testing.T) {
	eachRelease(t, func(t *testing.T, options server.Options, stored contents) {
		standingStill(t, options, func(books *store.Store, s *e2e.Session) {
			harness.Sound(t, books)
			for path, old := range stored.Replies {
				var now any
				s.Must(s.Get(t.Context(), path, &now))
				if lacks(old, now) != "" {
					t.Errorf("%s%s", path, lacks(old, now))
				}
			}
		})
	})
}

// finish does what people must, and expects every unfinished transfer to settle and the paid file to be remembered.
func finish(t *testing.T, options server.Options, open []string) {
	running := harness.Start(t, options)
	s := running.Session(t, "acme")
	for _, id := range open {
		var transfer payment.Transfer
		switch s.Must(s.Get(t.Context(), apiclient.TransferPath(id), &transfer)); transfer.Status {
		case saga.InReview:
			s.Must(s.Person(2).Decide(id, "approve"))
		case saga.Stalled:
			s.Must(s.Act(id, "replay", nil))
		case saga.Scheduled:
			if s.Act(id, "cancel", nil) == nil { // unless its day has come
				continue
			}
		}
		s.Rests(id, saga.Settled, "")
	}
	s.Refused(s.Post(t.Context(), "/v1/batches?account="+accountID, "again", strings.NewReader(paymentFile), nil), http.StatusConflict)
	var account api.Account
	s.Must(s.Get(t.Context(), apiclient.AccountPath(accountID), &account))
	if account.Held != 0 {
		t.Errorf("%d is still held", account.Held)
	}
	harness.Sound(t, running.Store)
}

func TestAFoldersTransfersFinish(t *testing.T) {
	eachRelease(t, func(t *testing.T, options server.Options, stored contents) { finish(t, options, stored.Open) })
}

func TestAFolderRebuilds(t *testing.T) {
	eachRelease(t, func(t *testing.T, options server.Options, stored contents) {
		options, report := harness.Rebuilt(t, options)
		if report.Unfinished != len(stored.Open) || len(report.Gaps) > 0 {
			t.Errorf("the rebuild reports %+v", report)
		}
		standingStill(t, options, func(_ *store.Store, s *e2e.Session) {
			var now any
			path := apiclient.AccountPath(accountID)
			s.Must(s.Get(t.Context(), path, &now))
			if lacks(stored.Replies[path], now) != "" {
				t.Errorf("the account%s", lacks(stored.Replies[path], now))
			}
		})
		finish(t, options, stored.Open)
	})
}
