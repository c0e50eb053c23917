//go:build localstack

package aws_test

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"sluice/localstack"
	"sluice/shared/saga"
	"sluice/tests/e2e"
)

func TestEndToEnd(t *testing.T) {
	t.Parallel()
	e2e.Run(t, stage.Target)
}

func TestWithTheReferenceBank(t *testing.T) {
	t.Parallel()
	e2e.RunWithBank(t, stage.Target, stage.bank)
}

func TestAPooledTenantIsServedByItsTiersQueues(t *testing.T) {
	t.Parallel()
	s := stage.Session(t, "initech")
	account := s.Account(1000)
	s.Ends(e2e.Request(account, 100), saga.Settled, "")
	s.Balance(account, 900, 0)
}

// Only the sweeper asks the gateway again, and only its schedule starts the sweeper.
func TestTheScheduleFinishesAPendingPayment(t *testing.T) {
	t.Parallel()
	s := stage.Session(t, "globex")
	account := s.Account(1000)
	s.Ends(e2e.Request(account, 100, e2e.Reference("simulate:pending")), saga.Settled, "")
	s.Balance(account, 900, 0)
}

func TestOnlyPublicRoutesNeedNoKey(t *testing.T) {
	t.Parallel()
	s := stage.Session(t, "acme").WithKey("")
	s.Must(s.Get(t.Context(), "/healthz", nil))
	s.Must(s.Get(t.Context(), "/openapi.json", nil))
	s.Refused(s.Get(t.Context(), "/v1/accounts", nil), http.StatusUnauthorized)
}

// It is not parallel, since the other tests could keep its tenant's audit trail too busy to open an account.
func TestSmoke(t *testing.T) {
	out := sluice(t, "smoke", "--stage", localstack.Stage)
	for _, status := range []saga.Status{saga.Settled, saga.Rejected, saga.Cancelled} {
		if !strings.Contains(out, string(status)) {
			t.Errorf("no transfer was %s:\n%s", status, out)
		}
	}
}

// sluice runs the command, whose AWS environment is the emulator's, and returns what it printed.
func sluice(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"run", "sluice/cmd/sluice"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("sluice %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}
