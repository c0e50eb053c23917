package local

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sluice/shared/apiclient"
	"sluice/shared/batch"
	"sluice/shared/batch/inbound"
	"sluice/shared/platform/embedded"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// killInMidFile kills the server during a batch, and goes on from its folder or from a rebuild without files/.
func killInMidFile(t *testing.T, binary string, rebuild bool) {
	const payments = 700
	var calls atomic.Int64
	reached, killed := make(chan struct{}), make(chan struct{})
	gateway := harness.NewGateway(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		// Every call from then on is paid, but not answered until the caller is dead.
		next.ServeHTTP(w, r)
		if n := calls.Add(1); n >= 300 {
			if n == 300 {
				close(reached)
			}
			<-killed
		}
	})
	data := t.TempDir()
	// The small backlog keeps the feeder close to the gateway, and so in mid-file.
	tenants := harness.TenantsDir(t, fmt.Sprintf("{id: acme, mode: sandbox, max_backlog: 400, gateway: {url: %q, timeout: 2s}}", gateway.URL))
	process := harness.Up(t, binary, data, tenants)
	s := process.Session(t, "acme")
	account := s.Account(100 * payments)
	id := s.Batch("account="+account, e2e.CSV(payments))
	<-reached
	s.Must(process.Process.Kill())
	_ = process.Wait() // it was killed
	close(killed)
	if rebuild {
		rebuilt := filepath.Join(t.TempDir(), "new")
		s.Must(os.RemoveAll(filepath.Join(data, embedded.FilesDir)))
		if output, err := exec.CommandContext(t.Context(), binary, "rebuild", "--data", data, "--into", rebuilt).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		data = rebuilt
	}

	s = harness.Up(t, binary, data, tenants).Session(t, "acme")
	s.BatchEnds(id, e2e.Counts{saga.Settled: payments})
	s.Balance(account, 0, 0)
	if paid := gateway.Paid(t); len(paid) != payments {
		t.Errorf("the gateway paid %d of %d", len(paid), payments)
	}
	_, err := s.SendBatch("again", "account="+account, e2e.CSV(payments+1))
	s.Refused(err, http.StatusConflict, id, "700 of 701")
}

func TestOneOfManyOverlappingFilesIsPaid(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Options(t)).Session(t, "acme")
	account, other := s.Account(10_000), s.Account(10_000)
	accepted := make(chan string, 8)
	var senders sync.WaitGroup
	for n := range cap(accepted) {
		senders.Go(func() {
			view, err := s.SendBatch(e2e.Unique("key"), "account="+account, e2e.CSV(2)+fmt.Sprintf("Example Late,%s,1.00,EUR,%d\n", e2e.NewIBAN(), n))
			if problem, _ := errors.AsType[*apiclient.Problem](err); err == nil {
				accepted <- view.ID
			} else if problem == nil || problem.Status != http.StatusConflict {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	if len(accepted) != 1 {
		t.Fatalf("%d files were accepted", len(accepted))
	}
	for _, id := range []string{<-accepted, s.Batch("allow_duplicate=true&account="+account, e2e.CSV(3)), s.Batch("account="+other, e2e.CSV(3))} {
		s.BatchEnds(id, e2e.Counts{saga.Settled: 3})
	}
	s.Balance(account, 9400, 0)
}

// turnstile starts a server whose gateway pays only as many payments as it is given tickets, two at a time.
func turnstile(t *testing.T) (*harness.Server, *harness.Gateway, chan struct{}) {
	tickets := make(chan struct{})
	gateway := harness.NewGateway(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		select {
		case <-tickets:
		case <-t.Context().Done():
		}
		next.ServeHTTP(w, r)
	})
	file := fmt.Sprintf("{id: acme, mode: sandbox, concurrency: {gateway: 2}, gateway: {url: %q, timeout: 20s}}", gateway.URL)
	return harness.Start(t, harness.Options(t, file)), gateway, tickets
}

func atTheGateway(v *batch.View) bool { return v.ByStatus[saga.Submitted] > 0 }

func TestASingleTransferOvertakesBatches(t *testing.T) {
	t.Parallel()
	server, gateway, tickets := turnstile(t)
	s := server.Session(t, "acme")
	account := s.Account(1_000_000)
	first := s.Batch("account="+account, e2e.CSV(1000))
	second := s.Batch("allow_duplicate=true&account="+account, e2e.CSV(1000))
	s.AwaitBatch(first, "the batch reaches the gateway", atTheGateway)
	single, err := s.Send(t.Context(), e2e.Request(account, 7))
	s.Must(err)
	s.Eventually("the single transfer's funds are held", func() bool {
		var balance struct{ Held int64 }
		s.Must(s.Get(t.Context(), apiclient.AccountPath(account), &balance))
		return balance.Held%100 == 7
	})
	for ahead := 0; gateway.Paid(t)[single.ID] == 0; ahead++ {
		if tickets <- struct{}{}; ahead > 100 {
			t.Fatal("a hundred payments went ahead of the single transfer")
		}
	}
	for _, id := range []string{first, second} { // or the server's stop would wait for them
		s.Must(s.Post(t.Context(), apiclient.BatchPath(id)+"/cancel", "", nil, nil))
	}
	close(tickets)
}

func TestCancellingABatchStopsAllThatHasNotGone(t *testing.T) {
	t.Parallel()
	const payments = 3000
	server, gateway, tickets := turnstile(t)
	s := server.Session(t, "acme")
	account := s.Account(100 * payments)
	id := s.Batch("account="+account, e2e.CSV(payments))
	for range 5 {
		tickets <- struct{}{}
	}
	s.AwaitBatch(id, "some are paid", func(v *batch.View) bool { return v.ByStatus[saga.Settled] > 0 })
	var cancelled batch.View
	s.Must(s.Post(t.Context(), apiclient.BatchPath(id)+"/cancel", "", nil, &cancelled))
	close(tickets)
	gone := cancelled.ByStatus[saga.Settled] + cancelled.ByStatus[saga.Submitted]
	s.BatchEnds(id, e2e.Counts{saga.Settled: gone, saga.Cancelled: payments - gone})
	s.Balance(account, int64(100*(payments-gone)), 0)
	lines := e2e.Counts{}
	for _, result := range s.Results(id, 1300) {
		lines[result.Status]++
	}
	if paid := len(gateway.Paid(t)); paid != gone || lines[saga.Settled] != gone || lines[saga.Cancelled] != payments-gone {
		t.Errorf("%d had gone, the gateway paid %d, and the results say %v", gone, paid, lines)
	}
}

func TestAFileLeavesNothingReadableBehind(t *testing.T) {
	t.Parallel()
	options := harness.Options(t)
	server := harness.Start(t, options)
	s := server.Session(t, "acme")
	account := s.Account(0)
	_, err := s.SendBatch("refused", "account="+account, e2e.CSV(2*batch.ChunkLines+1)+"Example Late,DE00,1.00,EUR,\n")
	s.Refused(err, http.StatusUnprocessableEntity, "AC03")
	staged, err := server.Store.Files.List(t.Context(), inbound.Prefix, "", 10)
	archived, archiveErr := server.Store.Archive.List(t.Context(), batch.Prefix, "", 10)
	if len(staged)+len(archived) > 0 || err != nil || archiveErr != nil {
		t.Errorf("a refused file left %v and %v (%v, %v)", staged, archived, err, archiveErr)
	}

	id := s.Batch("skip_faulty=true&account="+account, e2e.CSV(2)+"Example Bicycles Late,DE00,1.00,EUR,\n")
	s.BatchEnds(id, e2e.Counts{saga.Rejected: 3})
	s.Must(s.Post(t.Context(), apiclient.AccountPath(account)+"/close", "", nil, nil))
	s.Must(s.Post(t.Context(), apiclient.AccountPath(account)+"/erase", "", nil, nil))
	for _, result := range s.Results(id, 10) {
		if !result.Erased || result.Payee.Name != "" || result.Status != saga.Rejected {
			t.Errorf("after erasure: %+v", result)
		}
	}
	server.Stop(t)
	s.Must(filepath.WalkDir(options.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path) //nolint:gosec // the test's own folder
		if strings.Contains(string(content), "Example Bicycles") {
			t.Errorf("%s holds a payee's name", path)
		}
		return err
	}))
}

func fileCommands(t *testing.T, binary string) {
	s := harness.Start(t, harness.Options(t)).Session(t, "acme")
	account, file := s.Account(1000), filepath.Join(t.TempDir(), "pay.csv")
	s.Must(os.WriteFile(file, []byte(e2e.CSV(2)+"Example Three,DE00,3.00,EUR,\n"), 0o600))
	sluice := func(succeeds bool, want string, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), binary, args...)
		command.Env = append(os.Environ(), "SLUICE_URL="+s.Client.URL, "SLUICE_KEY="+s.Key)
		output, err := command.CombinedOutput()
		if (err == nil) != succeeds || !strings.Contains(string(output), want) {
			t.Fatalf("%v gave %v and lacks %q:\n%s", args, err, want, output)
		}
		return string(output)
	}
	sluice(true, `"EUR": 500`, "inspect", file)
	sluice(false, "add --skip-faulty", "batch", "send", file, "--account", account)
	id := strings.Fields(sluice(true, "3: 1 rejected, 2 settled", "batch", "send", file, "--account", account, "--skip-faulty"))[1]
	sluice(true, "3,line 4,rejected,AC03", "batch", "results", id)
	sluice(true, `"number":3`, "--json", "batch", "results", id)
	sluice(true, "2 settled", "batch", "cancel", id)
	sluice(true, id, "batch", "list")
	s.Must(os.WriteFile(file, []byte(e2e.CSV(3)), 0o600))
	sluice(false, "only the other 1, add --skip-duplicates", "batch", "send", file, "--account", account)
	sluice(true, "3: 2 rejected, 1 settled", "batch", "send", file, "--account", account, "--skip-duplicates")
	s.Balance(account, 700, 0)
}

func TestAFilesScheduledPaymentsWaitWhileTheGatewayHasAQueue(t *testing.T) {
	t.Parallel()
	server, _, tickets := turnstile(t)
	defer close(tickets)
	s := server.Session(t, "acme")
	settings, err := server.Store.Tenants.Get(t.Context(), "acme")
	s.Must(err)
	if n := batch.Starts(t.Context(), server.Store, settings); n != 96 {
		t.Errorf("%d may start at an idle gateway that takes two calls at once", n)
	}
	account := s.Account(1000)
	for range 40 {
		_, err := s.Send(t.Context(), e2e.Request(account, 1))
		s.Must(err)
	}
	s.Eventually("none may start", func() bool { return batch.Starts(t.Context(), server.Store, settings) == 0 })
}
