//go:build localstack

package aws_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/tests/e2e"
)

// The release has new code for every function, a new cap for one tenant, and a new tenant.
func TestARedeployWithTransfersInFlightLosesNone(t *testing.T) {
	s := stage.Session(t, "globex")
	const deposit, amount = 1_000_000, 1
	account := s.Account(deposit)
	inReview := s.Ends(e2e.Request(account, amount, e2e.Listed()), saga.InReview, saga.CodeSanctions)

	release := e2e.Unique("release")
	markFunctions(s, release)
	editTenant(s, "globex", "gateway: 4", "gateway: 6")
	s.Must(os.WriteFile(filepath.Join(stage.tenants, "newcomer.yaml"), []byte("id: newcomer\nmode: sandbox\n"), 0o600))

	synthesized, deployed := make(chan struct{}), make(chan error, 1)
	go func() { deployed <- deploy(t.Context(), func() { close(synthesized) }) }()
	select {
	case <-synthesized:
	case err := <-deployed:
		t.Fatal(err)
	}
	var accepted []string
	for len(deployed) == 0 {
		began := time.Now()
		accepted = append(accepted, sendUntilAccepted(s, e2e.Request(account, amount)))
		// A transfer is about ten times the work of accepting it. At this pace some are in flight
		// throughout, however fast the machine, and the emulator still has time to deploy.
		time.Sleep(6 * time.Since(began))
	}
	s.Must(<-deployed)
	t.Logf("%d transfers were accepted during the deploy", len(accepted))

	s.Must(s.Person(1).Decide(inReview.ID, "approve"))
	s.Must(s.Person(2).Decide(inReview.ID, "approve"))
	for _, id := range append(accepted, inReview.ID) {
		s.Rests(id, saga.Settled, "")
	}
	s.Balance(account, deposit-amount*int64(len(accepted)+1), 0)

	newcomer := stage.Session(t, "newcomer")
	newcomer.Ends(e2e.Request(newcomer.Account(100), 100), saga.Settled, "")
	for _, function := range []string{"api", "orchestrator", "balance", "gateway"} {
		log, err := stage.localStack.FunctionLog(t.Context(), stage.deployment.Stage.Function(function))
		s.Must(err)
		if !bytes.Contains(log, []byte(release)) {
			t.Errorf("%s still runs the old code", function)
		}
	}
}

// markFunctions makes every Lambda that is built during the test print the mark as it starts.
func markFunctions(s *e2e.Session, mark string) {
	source, overlay := filepath.Join(s.TempDir(), "release.go"), filepath.Join(s.TempDir(), "overlay.json")
	linkedByAll, err := filepath.Abs("../../shared/platform/aws/invoke/release.go")
	s.Must(err)
	replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{linkedByAll: source}})
	s.Must(err)
	s.Must(os.WriteFile(source, []byte("package invoke\n\nfunc init() { println(\""+mark+"\") }\n"), 0o600))
	s.Must(os.WriteFile(overlay, replacements, 0o600))
	s.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlay)
}

// editTenant changes a tenant's file, for the next deploy.
func editTenant(s *e2e.Session, id, old, replacement string) {
	s.Helper()
	file := filepath.Join(stage.tenants, id+".yaml")
	text, err := os.ReadFile(file)
	s.Must(err)
	if !bytes.Contains(text, []byte(old)) {
		s.Fatalf("%s.yaml does not say %q", id, old)
	}
	s.Must(os.WriteFile(file, bytes.Replace(text, []byte(old), []byte(replacement), 1), 0o600))
}

// sendUntilAccepted does what a client should: after a 5xx, it sends the same request under the same key.
func sendUntilAccepted(s *e2e.Session, request payment.Request) string {
	key := e2e.Unique("key")
	var transfer payment.Transfer
	s.Eventually("a transfer is accepted", func() bool {
		err := s.Post(s.Context(), "/v1/transfers", key, request, &transfer)
		if problem, ok := errors.AsType[*apiclient.Problem](err); ok && problem.Status >= http.StatusInternalServerError {
			s.Log("sending again after", err)
			return false
		}
		s.Must(err)
		return true
	})
	return transfer.ID
}
