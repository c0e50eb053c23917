package local

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"sluice/cmd/sluice/server"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestProcess(t *testing.T) {
	t.Parallel()
	binary := harness.Build(t)
	t.Run("kill -9 under load loses and doubles nothing", func(t *testing.T) { killUnderLoad(t, binary) })
	t.Run("a table destroyed under load is rebuilt", func(t *testing.T) { rebuildUnderLoad(t, binary) })
	t.Run("kill -9 in mid-file loses and doubles nothing", func(t *testing.T) { killInMidFile(t, binary, false) })
	t.Run("a rebuild in mid-file loses and doubles nothing", func(t *testing.T) { killInMidFile(t, binary, true) })
	t.Run("the commands check, send and report on a file", func(t *testing.T) { fileCommands(t, binary) })
	t.Run("a second process is refused, and SIGTERM drains", func(t *testing.T) { drainOnTerm(t, binary) })
}

// loadFunds is what an account that load draws on starts with.
const loadFunds = 10_000_000

type attempt struct {
	key, account string
	accepted     string // the id, if the answer was 202
}

// load sends transfers of 100 until the server stops answering, and calls stop once it has taken enough.
func load(s *e2e.Session, accounts []string, enough int64, stop func()) (attempts []attempt) {
	var mu sync.Mutex
	var sent atomic.Int64
	var clients sync.WaitGroup
	for client := range 32 {
		clients.Go(func() {
			for err := error(nil); err == nil; {
				a := attempt{key: e2e.Unique("key"), account: accounts[client%len(accounts)]}
				var reply struct{ ID string }
				if err = s.Post(s.Context(), "/v1/transfers", a.key, e2e.Request(a.account, 100), &reply); err == nil {
					a.accepted = reply.ID
				}
				mu.Lock()
				attempts = append(attempts, a)
				mu.Unlock()
				if sent.Add(1) == enough {
					stop()
				}
			}
		})
	}
	clients.Wait()
	return attempts
}

// settleAll repeats the requests that got no answer, as a client would, and checks that each was paid once.
func settleAll(s *e2e.Session, gateway *harness.Gateway, attempts []attempt) {
	spent := map[string]int64{}
	for _, a := range attempts {
		if a.accepted == "" {
			var reply struct{ ID string }
			s.Must(s.Post(s.Context(), "/v1/transfers", a.key, e2e.Request(a.account, 100), &reply))
			a.accepted = reply.ID
		}
		s.Rests(a.accepted, saga.Settled, "")
		spent[a.account] += 100
	}
	for account, amount := range spent {
		s.Balance(account, loadFunds-amount, 0)
	}
	if paid := gateway.Paid(s.T); len(paid) != len(attempts) {
		s.Errorf("the gateway paid %d of %d transfers", len(paid), len(attempts))
	}
}

func killUnderLoad(t *testing.T, binary string) {
	gateway := harness.NewGateway(t, nil)
	data := t.TempDir()
	tenants := harness.TenantsDir(t, fmt.Sprintf("{id: acme, mode: sandbox, gateway: {url: %q, timeout: 2s}}", gateway.URL))
	process := harness.Up(t, binary, data, tenants)
	s := process.Session(t, "acme")
	accounts := []string{s.Account(loadFunds), s.Account(loadFunds), s.Account(loadFunds)}
	var attempts []attempt
	for range 3 {
		attempts = append(attempts, load(s, accounts, 500, func() { _ = process.Process.Kill() })...)
		_ = process.Wait() // it was killed
		process = harness.Up(t, binary, data, tenants)
		s = process.Session(t, "acme")
	}
	settleAll(s, gateway, attempts)
	if len(attempts) < 1500 {
		t.Errorf("the server stopped answering after %d transfers", len(attempts))
	}
}

func drainOnTerm(t *testing.T, binary string) {
	called, answer := make(chan struct{}), make(chan struct{})
	gateway := harness.NewGateway(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		close(called)
		<-answer
		next.ServeHTTP(w, r)
	})
	data := t.TempDir()
	tenants := harness.TenantsDir(t, fmt.Sprintf("{id: acme, mode: sandbox, gateway: {url: %q, timeout: 20s}}", gateway.URL))
	process := harness.Up(t, binary, data, tenants)
	if info, err := os.Stat(filepath.Join(data, server.CredentialsFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the credentials file is %v, %v", info, err)
	}
	output, err := exec.CommandContext(t.Context(), binary, "up", "--listen", "127.0.0.1:0", "--data", data, "--tenants", tenants).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "in use by another") {
		t.Errorf("a second process said %q, %v", output, err)
	}

	s := process.Session(t, "acme")
	sent, err := s.Send(t.Context(), e2e.Request(s.Account(100), 100))
	s.Must(err)
	<-called
	s.Must(process.Process.Signal(syscall.SIGTERM))
	s.Eventually("the listener closes", func() bool { return s.Get(t.Context(), "/healthz", nil) != nil })
	close(answer)
	s.Must(process.Wait())

	// With no gateway to ask, only an outcome that was booked before the exit can show.
	unreachable := harness.TenantsDir(t, `{id: acme, mode: sandbox, gateway: {url: "http://127.0.0.1:1"}}`)
	harness.Up(t, binary, data, unreachable).Session(t, "acme").Rests(sent.ID, saga.Settled, "")
}
