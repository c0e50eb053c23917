package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"sluice/cmd/sluice/server"
	"sluice/shared/platform/embedded"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// fillable makes a server's disk refuse new bytes under a folder while full is set.
func fillable(options *server.Options, folder string) (full *atomic.Bool) {
	full, prefix := new(atomic.Bool), filepath.Join(options.Dir, folder)
	options.FS = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if (op.Kind == errorfs.OpFileWrite || op.Kind == errorfs.OpCreate) && full.Load() && strings.HasPrefix(op.Path, prefix) {
			return syscall.ENOSPC
		}
		return nil
	}))
	return full
}

func paying(t *testing.T) (server.Options, *harness.Gateway) {
	gateway := harness.NewGateway(t, nil)
	return harness.Options(t, fmt.Sprintf("{id: acme, mode: sandbox, fraud: {rules: []}, gateway: {url: %q, timeout: 1s}}", gateway.URL)), gateway
}

func TestAFullDiskGives503sAndServiceResumes(t *testing.T) {
	t.Parallel()
	options, gateway := paying(t)
	full := fillable(&options, "")
	running := harness.Start(t, options)
	s := running.Session(t, "acme")
	account := s.Account(loadFunds)
	attempts := load(s, []string{account}, 200, func() { full.Store(true) })
	s.Refused(s.Post(t.Context(), "/v1/transfers", attempts[len(attempts)-1].key, e2e.Request(account, 100), nil), http.StatusServiceUnavailable)
	s.Refused(s.Get(t.Context(), "/healthz", nil), http.StatusServiceUnavailable, "full")

	full.Store(false)
	s.Eventually("the service is back", func() bool { return s.Get(t.Context(), "/healthz", nil) == nil })
	settleAll(s, gateway, attempts)
	harness.Sound(t, running.Store)
}

func TestStoppingOnAFullDiskLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	options, gateway := paying(t)
	after := options
	options.Logger = slog.New(slog.DiscardHandler) // Pebble outlives the test, waiting for space
	full := fillable(&options, "")
	running, err := server.Start(t.Context(), options)
	harness.Must(t, err)
	s := e2e.Target{URL: running.URL, Credentials: running.Credentials}.Session(t, "acme")
	account := s.Account(loadFunds)
	stopped := make(chan error)
	attempts := load(s, []string{account}, 200, func() {
		full.Store(true)
		go func() { stopped <- running.Stop() }()
	})
	if err := <-stopped; !errors.Is(err, embedded.ErrDiskStuck) {
		t.Errorf("the stop gave %v", err)
	}

	after.Dir = t.TempDir()
	s.Must(os.CopyFS(after.Dir, os.DirFS(options.Dir)))
	restarted := harness.Start(t, after)
	for _, a := range attempts { // what the sweeper would do in half a minute for one that was stored but not logged
		if a.accepted != "" {
			_, err := restarted.Store.ApplyOne(t.Context(), "acme", saga.Input{Transfer: a.accepted, Kind: saga.Unpark})
			s.Must(err)
		}
	}
	settleAll(restarted.Session(t, "acme"), gateway, attempts)
	harness.Sound(t, restarted.Store)
}

func TestNothingIsSealedWithAKeyThatIsNotOnDisk(t *testing.T) {
	t.Parallel()
	options := harness.Options(t)
	full := fillable(&options, embedded.KeysDir)
	s := harness.Start(t, options).Session(t, "acme")
	old := s.Account(100)
	full.Store(true)
	for range 2 { // the second try finds the first one's key in memory
		s.Refused(s.Fund(t.Context(), "new", "Example Bakery", "EUR", 0), http.StatusServiceUnavailable)
	}
	full.Store(false)
	s.Eventually("the account opens", func() bool { return s.Fund(t.Context(), "new", "Example Bakery", "EUR", 0) == nil })
	s.Ends(e2e.Request(old, 100), saga.Settled, "")
}

func TestTheLogKeepsWhatTheArchiveCannotTake(t *testing.T) {
	t.Parallel()
	options := harness.Options(t)
	running := harness.Start(t, options)
	obstacle := filepath.Join(options.Dir, embedded.ArchiveDir, "log")
	harness.Must(t, embedded.WriteFile(obstacle, strings.NewReader("")))
	s := running.Session(t, "acme")
	id := s.Ends(e2e.Request(s.Account(100), 100), saga.Settled, "").ID
	brief, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond) // past a trimming of the log
	defer cancel()
	if running.Engine.Drain(brief) == nil {
		t.Fatal("the archiver got past the obstacle")
	}
	s.Must(os.Remove(obstacle))
	running.Stop(t)
	s.Must(os.RemoveAll(filepath.Join(options.Dir, embedded.StateDir)))
	options, _ = harness.Rebuilt(t, options)
	harness.Start(t, options).Session(t, "acme").Rests(id, saga.Settled, "")
}
