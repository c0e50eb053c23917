package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice/cmd/sluice/server"
	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/archive"
	"sluice/shared/event"
	"sluice/shared/payment"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/rebuild"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// rebuildUnderLoad kills the server in mid-traffic, and destroys its table.
func rebuildUnderLoad(t *testing.T, binary string) {
	gateway := harness.NewGateway(t, nil)
	data, rebuilt := t.TempDir(), filepath.Join(t.TempDir(), "new")
	tenants := harness.TenantsDir(t, fmt.Sprintf("{id: acme, mode: sandbox, fraud: {rules: []}, gateway: {url: %q, timeout: 2s}}", gateway.URL))
	process := harness.Up(t, binary, data, tenants)
	s := process.Session(t, "acme")
	accounts := []string{s.Account(loadFunds), s.Account(loadFunds)}
	// A stop trims state/, which in a folder's first moments holds enough to write the whole table again.
	s.Must(errors.Join(process.Process.Signal(syscall.SIGTERM), process.Wait()))
	process = harness.Up(t, binary, data, tenants)
	s = process.Session(t, "acme")
	attempts := load(s, accounts, 600, func() { _ = process.Process.Kill() })
	_ = process.Wait() // it was killed

	s.Must(os.RemoveAll(filepath.Join(data, embedded.TableDir)))
	sluice := func(args ...string) (string, error) {
		output, err := exec.CommandContext(t.Context(), binary, args...).CombinedOutput()
		return string(output), err
	}
	if output, err := sluice("verify", "--data", data); err == nil || !strings.Contains(output, "sluice rebuild") {
		t.Errorf("verify said of the ruin: %v, %.300s", err, output)
	}
	for _, args := range [][]string{{"rebuild", "--data", data, "--into", rebuilt}, {"verify", "--data", rebuilt}} {
		if output, err := sluice(args...); err != nil || strings.Contains(output, "Missing") || strings.Contains(output, " 0 unfinished") {
			t.Fatalf("%s said: %v, %s", args[0], err, output)
		}
	}

	s = harness.Up(t, binary, rebuilt, tenants).Session(t, "acme")
	for _, a := range attempts {
		reply, err := s.Do(t.Context(), apiclient.Request{Method: http.MethodPost, Path: "/v1/transfers", IdempotencyKey: a.key, Body: e2e.Request(a.account, 100)}, nil)
		s.Must(err)
		if a.accepted != "" && reply.Header.Get("Idempotent-Replayed") != "true" {
			t.Fatalf("%s was accepted and then lost", a.accepted)
		}
	}
	settleAll(s, gateway, attempts)
}

const watchful = `{id: acme, mode: sandbox, limits: [{currency: EUR, daily: 90000, monthly: 95000}], fraud: {rules: [
  {name: doubt, when: "amount == 77", action: review},
  {name: knows-the-past, when: "amount == 11 && !new_payee && count_24h == 8", action: reject}]}}`

func nextWeek(r *payment.Request) { r.ExecuteOn = time.Now().AddDate(0, 0, 7).Format(time.DateOnly) }

// history leaves a transfer in each resting state, and returns the paths that show it all.
func history(s *e2e.Session) (account, inReview string, paths []string) {
	account = s.Account(100_000)
	transfers := []payment.Transfer{
		s.Ends(e2e.Request(account, 77), saga.InReview, saga.CodeFraud),
		s.Ends(e2e.Request(account, 77), saga.InReview, saga.CodeFraud),
		s.Ends(e2e.Request(account, 100, e2e.Reference("rent")), saga.Settled, ""),
		s.Ends(e2e.Request(account, 200), saga.Settled, ""),
		s.Ends(e2e.Request(account, 300, e2e.Reference("simulate:return")), saga.Returned, "AC04"),
		s.Ends(e2e.Request(account, 400, e2e.Reference("simulate:reject")), saga.Rejected, "AC04"),
		s.Ends(e2e.Request(account, 91_000), saga.Rejected, saga.CodeOverAllowance),
		s.Ends(e2e.Request(account, 500, nextWeek), saga.Scheduled, ""),
	}
	s.Must(errors.Join(s.Person(1).Decide(transfers[0].ID, "approve"), s.Decide(transfers[1].ID, "block")))
	s.Must(s.Patch(account, api.AccountRules{Limits: []api.Limit{{PerTransfer: new(int64(5000))}}}))
	path := apiclient.AccountPath(account)
	paths = []string{"/v1/accounts", path, path + "/allowance", path + "/statement", "/v1/reviews", "/v1/events", "/v1/keys", "/v1/statistics?group_by=status",
		"/v1/transfers", "/v1/transfers?reference=rent", "/v1/transfers?status=rejected", "/v1/transfers?status=scheduled"}
	for _, t := range transfers {
		paths = append(paths, apiclient.TransferPath(t.ID)+"/events")
	}
	return account, transfers[0].ID, paths
}

func look(s *e2e.Session, paths []string) map[string]string {
	seen := map[string]string{}
	for _, path := range paths {
		var body map[string]any
		s.Must(s.Get(s.Context(), path, &body))
		delete(body, "resume_cursor")
		text, err := json.Marshal(body)
		s.Must(err)
		seen[path] = string(text)
	}
	return seen
}

func sameAs(s *e2e.Session, want map[string]string, paths []string) {
	s.Helper()
	for path, got := range look(s, paths) {
		if got != want[path] {
			s.Errorf("%s shows\n%s\nand showed\n%s", path, got, want[path])
		}
	}
}

func TestARebuiltFolderShowsWhatTheOldOneDid(t *testing.T) {
	t.Parallel()
	options := harness.Options(t, watchful)
	running := harness.Start(t, options)
	s := running.Session(t, "acme")
	account, inReview, paths := history(s)
	before := look(s, paths)
	running.Stop(t)

	for range 2 {
		s.Must(os.RemoveAll(filepath.Join(options.Dir, embedded.StateDir)))
		if _, err := server.Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), "sluice rebuild") {
			t.Fatalf("a folder without its state started with %v", err)
		}
		var report rebuild.Report
		if options, report = harness.Rebuilt(t, options); report.Transfers != 8 || report.Unfinished != 2 || len(report.Gaps) > 0 {
			t.Errorf("the rebuild reports %+v", report)
		}
		running = harness.Start(t, options)
		sameAs(running.Session(t, "acme"), before, paths)
		harness.Sound(t, running.Store)
		running.Stop(t)
	}

	running = harness.Start(t, options)
	s = running.Session(t, "acme")
	s.Ends(e2e.Request(account, 11), saga.Rejected, saga.CodeFraud)
	s.Refused(s.Person(1).Decide(inReview, "approve"), http.StatusForbidden)
	s.Must(s.Person(2).Decide(inReview, "approve"))
	s.Rests(inReview, saga.Settled, "")
	running.Stop(t)
	options, _ = harness.Rebuilt(t, options) // facts from after a rebuild beat those from before it
	s = harness.Start(t, options).Session(t, "acme")
	s.Rests(inReview, saga.Settled, "")
	s.Balance(account, 100_000-300-77-77, 0)
}

func TestARebuildResumesFromEveryStepAndServesOnlyWhenDone(t *testing.T) {
	t.Parallel()
	options := harness.Options(t, watchful)
	running := harness.Start(t, options)
	_, _, paths := history(running.Session(t, "acme"))
	before := look(running.Session(t, "acme"), paths)
	running.Stop(t)

	from, interrupted := options.Dir, map[string]bool{}
	for options.Dir = t.TempDir(); ; {
		ctx, interrupt := context.WithCancel(t.Context())
		_, err := server.Rebuild(ctx, from, options.Options, rebuild.Options{Progress: func(step string, done, _ int) {
			if done > 0 && !interrupted[step] && ctx.Err() == nil {
				interrupted[step] = true
				interrupt()
			}
		}})
		interrupt()
		if err == nil {
			break
		} else if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		} else if _, err := server.Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), "unfinished") {
			t.Fatalf("a half-built folder started with %v", err)
		}
	}
	if _, err := server.Rebuild(t.Context(), from, options.Options, rebuild.Options{}); err == nil || len(interrupted) < 6 {
		t.Errorf("interrupted in %v; a rebuild over the finished folder gave %v", interrupted, err)
	}
	running = harness.Start(t, options)
	sameAs(running.Session(t, "acme"), before, paths)
	harness.Sound(t, running.Store)
}

func archiveFiles(t *testing.T, dir string) (names []string) {
	folder := filepath.Join(dir, embedded.ArchiveDir)
	harness.Must(t, port.EachName(t.Context(), embedded.Folder(folder), archive.Prefix, "", func(name string) error {
		names = append(names, filepath.Join(folder, name))
		return nil
	}))
	return names
}

func TestLosingTheEndOfTheLogPaysNobodyTwice(t *testing.T) {
	t.Parallel()
	crash := func(dir string, newer []string) (err error) {
		for _, name := range append(newer, filepath.Join(dir, "ARCHIVED")) {
			err = errors.Join(err, os.Remove(name))
		}
		return err
	}
	for name, lose := range map[string]func(dir string, newer []string) error{
		"state deleted": func(dir string, newer []string) error {
			return errors.Join(crash(dir, newer), os.RemoveAll(filepath.Join(dir, embedded.StateDir)))
		},
		"state unreadable": func(dir string, newer []string) error {
			manifests, err := filepath.Glob(filepath.Join(dir, embedded.StateDir, "MANIFEST-*"))
			for _, manifest := range manifests {
				err = errors.Join(err, os.WriteFile(manifest, []byte("overwritten"), 0o600))
			}
			return errors.Join(err, crash(dir, newer))
		},
		"archive damaged": func(_ string, newer []string) error { return os.Truncate(newer[0], 20) },
		"archive missing": func(_ string, newer []string) error { return os.Remove(newer[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gateway := harness.NewGateway(t, nil)
			options := harness.Options(t, fmt.Sprintf(
				`{id: acme, mode: sandbox, gateway: {url: %q}, fraud: {rules: [{name: all, when: "amount > 0", action: review}]}}`, gateway.URL))
			running := harness.Start(t, options)
			s := running.Session(t, "acme")
			account := s.Account(1000)
			paid, unpaid := s.Ends(e2e.Request(account, 100), saga.InReview, saga.CodeFraud), s.Ends(e2e.Request(account, 200), saga.InReview, saga.CodeFraud)
			s.Must(running.Engine.Drain(t.Context()))
			kept := len(archiveFiles(t, options.Dir))
			approve := func(id string) {
				s.Must(errors.Join(s.Person(1).Decide(id, "approve"), s.Person(2).Decide(id, "approve")))
				s.Rests(id, saga.Settled, "")
			}
			approve(paid.ID)
			running.Stop(t)
			s.Must(lose(options.Dir, archiveFiles(t, options.Dir)[kept:]))

			from := options.Dir
			options.Dir = t.TempDir()
			report, err := server.Rebuild(t.Context(), from, options.Options, rebuild.Options{})
			if strings.HasPrefix(name, "archive") {
				if !errors.Is(err, archive.ErrDamaged) {
					t.Fatalf("the rebuild went on unasked: %v", err)
				}
				report, err = server.Rebuild(t.Context(), from, options.Options, rebuild.Options{SkipDamaged: true})
			}
			s.Must(err)
			if len(report.Gaps) != 1 {
				t.Errorf("the gaps are %q", report.Gaps)
			}
			s = harness.Start(t, options).Session(t, "acme")
			approve(paid.ID)
			approve(unpaid.ID)
			s.Balance(account, 700, 0)
			if len(gateway.Paid(t)) != 2 {
				t.Errorf("the gateway paid %v", gateway.Paid(t))
			}
		})
	}
}

// whileStopped works on a folder with no function running, so all that use logs stays unread.
func whileStopped(t *testing.T, options server.Options, use func(*store.Store)) {
	engine, err := embedded.Open(options.Options)
	harness.Must(t, err)
	use(store.New(engine.Platform))
	harness.Must(t, engine.Close())
}

func TestDeadLettersOutliveARebuildAndTheirTransferNeedsNone(t *testing.T) {
	t.Parallel()
	options := harness.Options(t)
	running := harness.Start(t, options)
	account := running.Session(t, "acme").Account(100)
	running.Stop(t)
	queue, id := port.Queue{Owner: "acme", Function: topology.Fraud}, ""
	whileStopped(t, options, func(s *store.Store) {
		accepted := s.Accept(t.Context(), options.Tenants[0], store.Submission{Request: e2e.Request(account, 100), Key: "key"})[0]
		harness.Must(t, accepted.Err)
		id = accepted.Transfer.ID
		command := event.Encode("acme", event.NewFrame(event.KindCommand, &event.Command{Transfer: id, Round: accepted.Transfer.Round}))
		harness.Must(t, s.Queues.SendDead(t.Context(), port.Message{Queue: queue, Group: "g", DedupID: "d", Body: command}))
	})
	for _, want := range []port.Depth{{Dead: 1}, {}} {
		if want.Dead == 0 {
			harness.Must(t, os.RemoveAll(filepath.Join(options.Dir, embedded.StateDir)))
		}
		options, _ = harness.Rebuilt(t, options)
		whileStopped(t, options, func(s *store.Store) {
			if depth, err := s.Queues.Depth(t.Context(), queue); depth != want || err != nil {
				t.Errorf("the queue holds %+v, want %+v: %v", depth, want, err)
			}
		})
	}
	// No message and no record of the log is left to move it, so the sweeper must.
	harness.Start(t, options).Session(t, "acme").Rests(id, saga.Settled, "")
}

func TestARebuiltFolderNoticesTheLossOfItsTable(t *testing.T) {
	t.Parallel()
	options := harness.Options(t)
	harness.Start(t, options).Stop(t)
	options, _ = harness.Rebuilt(t, options)
	harness.Must(t, os.RemoveAll(filepath.Join(options.Dir, embedded.TableDir)))
	if _, err := server.Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), "sluice rebuild") {
		t.Fatalf("a folder without its table started with %v", err)
	}
}

func TestARebuildLeavesATableInUseAlone(t *testing.T) {
	t.Parallel()
	running := harness.Start(t, harness.Options(t))
	s := running.Session(t, "acme")
	account := s.Account(100)
	if _, err := rebuild.Run(t.Context(), running.Store.Platform, rebuild.Options{}); !errors.Is(err, rebuild.ErrNotEmpty) {
		t.Errorf("the rebuild gave %v", err)
	}
	s.Balance(account, 100, 0)
	_, _, err := store.Load[any](t.Context(), running.Store.Table, port.Consistent, rebuild.MarkerKey)
	if !errors.Is(err, port.ErrNotFound) {
		t.Errorf("reading its marker gave %v", err)
	}
}
