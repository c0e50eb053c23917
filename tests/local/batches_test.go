package local

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sluice/shared/apiclient"
	"sluice/shared/batch"
	"sluice/shared/batch/inbound"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func killInMidFile(t *testing.T, binary string) {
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

	s = harness.Up(t, binary, data, tenants).Session(t, "acme")
	s.BatchEnds(id, e2e.Counts{saga.Settled: payments})
	s.Balance(account, 0, 0)
	if paid := gateway.Paid(t); len(paid) != payments {
		t.Errorf("the gateway paid %d of %d", len(paid), payments)
	}
}

func TestOneOfManyCopiesOfAFileIsPaid(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Options(t)).Session(t, "acme")
	account, other := s.Account(10_000), s.Account(10_000)
	accepted := make(chan string, 8)
	var senders sync.WaitGroup
	for range cap(accepted) {
		senders.Go(func() {
			view, err := s.SendBatch(e2e.Unique("key"), "account="+account, e2e.CSV(3))
			if problem, _ := errors.AsType[*apiclient.Problem](err); err == nil {
				accepted <- view.ID
			} else if problem == nil || problem.Status != http.StatusConflict {
				t.Error(err)
			}
		})
	}
	if senders.Wait(); len(accepted) != 1 {
		t.Fatalf("%d copies were accepted", len(accepted))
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
	second := s.Batch("account="+account, e2e.CSV(999))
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
