package tenancy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/cmd/sluice/server"
	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/bank"
	"sluice/shared/lifecycle"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	harness.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

// rewrite changes the first tenant's file, and waits until the server has it.
func rewrite(s *e2e.Session, options server.Options, lines ...string) {
	s.Helper()
	name := e2e.Unique("name")
	write(s.T, options.TenantsDir, "0.yaml", sandbox("acme", append(lines, "name: "+name)...))
	s.Eventually("the file is reloaded", func() bool { return get[api.Me](s, "/v1/me").Name == name })
}

func TestATenantIsSuspendedDrainedAndRemoved(t *testing.T) {
	t.Parallel()
	gateway := newGatedGateway(t)
	options, _ := watched(t, sandbox("acme", gateway.line()), sandbox("other"))
	running := harness.Start(t, options)
	s := running.Session(t, "acme")
	operator, account := operatorOf(s, "acme"), s.Account(100)
	submit := func(key string) error {
		return s.Post(t.Context(), "/v1/transfers", key, e2e.Request(account, 40), nil)
	}
	withdraw := func() error {
		return try(s, apiclient.AccountPath(account)+"/withdrawals", api.NewMovement{Amount: 60})
	}
	s.Must(submit("accepted"))

	post[api.TenantStatus](operator, "/v1/tenant/suspend", nil)
	s.Refused(submit("new"), http.StatusForbidden, "suspended")
	s.Refused(withdraw(), http.StatusForbidden, "suspended")
	s.Must(submit("accepted"))
	running.Session(t, "other").Account(0)
	post[api.TenantStatus](operator, "/v1/tenant/resume", nil)
	s.Account(0)

	post[api.TenantStatus](operator, "/v1/tenant/drain", nil)
	s.Refused(submit("new"), http.StatusForbidden, "draining")
	s.Refused(try(s, apiclient.AccountPath(account)+"/deposits", api.NewMovement{Amount: 1}), http.StatusForbidden, "draining")
	s.Refused(try(operator, "/v1/tenant/remove", nil), http.StatusConflict, "unfinished transfers (1)")
	gateway.Open()
	s.Rests(store.TransferID("acme", "accepted"), saga.Settled, "")
	s.Refused(try(operator, "/v1/tenant/remove", nil), http.StatusConflict, "0.60 EUR", account)
	s.Must(withdraw())
	if status := post[api.TenantStatus](operator, "/v1/tenant/remove", nil); status.State != store.Removed {
		t.Errorf("after removal: %+v", status)
	}
	s.Refused(s.Person(2).Get(t.Context(), "/v1/me", nil), http.StatusUnauthorized)
	s.Must(os.Remove(filepath.Join(options.TenantsDir, "0.yaml")))
	s.Eventually("it is gone", func() bool { return len(list[api.TenantStatus](operator, "/v1/operator/tenants")) == 1 })
}

func TestTheServerTakesGoodFilesAndKeepsOldSettingsForBadOnes(t *testing.T) {
	t.Parallel()
	options, log := watched(t, sandbox("acme"))
	running := harness.Start(t, options)
	s := running.Session(t, "acme")
	account := s.Account(1000)
	limited := func() { s.Ends(e2e.Request(account, 11), saga.Rejected, saga.CodeOverTransfer) }
	rewrite(s, options, "limits: [{currency: EUR, per_transfer: 10}]")
	limited()

	write(t, options.TenantsDir, "new.yaml", sandbox("newcomer"))
	s.Eventually("the new sandbox has keys", func() bool {
		credentials, err := server.ReadCredentials(options.Dir)
		keys := credentials.Tenants["newcomer"]
		return err == nil && len(keys) == 3 && get[api.Me](s.WithKey(keys[0]), "/v1/me").Tenant == "newcomer"
	})
	write(t, options.TenantsDir, "0.yaml", sandbox("acme", "lanes: 0"))
	log.await(s, "lanes: 0 is out of range")
	limited()
	const live = "id: acme\nmode: live\ngateway: {url: 'http://127.0.0.1:1'}\n"
	write(t, options.TenantsDir, "0.yaml", live)
	log.await(s, "mode never changes")
	limited()
	s.Must(os.Remove(filepath.Join(options.TenantsDir, "0.yaml")))
	log.await(s, "has no file but still has money")
	limited()

	running.Stop(t)
	if _, err := server.Start(t.Context(), options); !errors.Is(err, lifecycle.ErrStranded) {
		t.Errorf("starting without the file: %v", err)
	}
	write(t, options.TenantsDir, "0.yaml", live)
	if _, err := server.Start(t.Context(), options); !errors.Is(err, store.ErrModeChanged) {
		t.Errorf("starting with another mode: %v", err)
	}
	write(t, options.TenantsDir, "0.yaml", sandbox("acme"))
	harness.Start(t, options).Session(t, "acme").Balance(account, 1000, 0)
}

// turnedLive is settings as AWS would serve them after a deployment that changed a mode.
type turnedLive struct{ port.Tenants }

func (l turnedLive) Get(ctx context.Context, id string) (*tenant.Settings, error) {
	settings, err := l.Tenants.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	changed := *settings
	changed.Mode = tenant.Live
	return &changed, nil
}

func TestADeploymentThatChangesAModeServesNothing(t *testing.T) {
	t.Parallel()
	running := harness.Start(t, harness.Options(t, sandbox("acme")))
	s, platform := running.Session(t, "acme"), running.Engine.Platform
	platform.Tenants = turnedLive{platform.Tenants}
	s.Refused(throughAPI(s, platform).Get(t.Context(), "/v1/me", nil), http.StatusUnauthorized)
	s.Refused(try(throughAPI(operatorOf(s, "acme"), platform), "/v1/keys", newKey("Ann", "admin")), http.StatusConflict, "mode never changes")
}

func TestChangingIsolationWithWorkInFlightLosesNothing(t *testing.T) {
	t.Parallel()
	gateway := newGatedGateway(t)
	options, _ := watched(t, sandbox("acme", gateway.line()))
	s := harness.Start(t, options).Session(t, "acme")
	account := s.Account(45)
	ids := sendMany(s, account, 15)
	for _, isolation := range []string{"isolation: pooled\ntier: medium", "isolation: dedicated"} {
		rewrite(s, options, gateway.line(), isolation)
		ids = append(ids, sendMany(s, account, 15)...)
	}
	gateway.Open()
	for _, id := range ids {
		s.Rests(id, saga.Settled, "")
	}
	s.Balance(account, 0, 0)
	if len(gateway.Paid(t)) != len(ids) {
		t.Errorf("%d of %d were paid", len(gateway.Paid(t)), len(ids))
	}
}

// willingLedger grants every hold and every capture.
func willingLedger(t *testing.T) (line string) {
	ledger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := bank.Held
		if strings.HasSuffix(r.URL.Path, string(bank.Capture)) {
			status = bank.Captured
		}
		fmt.Fprintf(w, `{"status": %q}`, status)
	}))
	t.Cleanup(ledger.Close)
	return `ledger: {url: "` + ledger.URL + `"}`
}

func TestALedgerIsAddedAndRemovedWithWorkInFlight(t *testing.T) {
	t.Parallel()
	gateway := newGatedGateway(t)
	options, log := watched(t, sandbox("acme", gateway.line()))
	s := harness.Start(t, options).Session(t, "acme")
	account := s.Account(10)
	ids := sendMany(s, account, 1)
	gateway.await(s, 1)

	rewrite(s, options, gateway.line(), willingLedger(t))
	ids = append(ids, sendMany(s, account, 1)...)
	gateway.await(s, 2)
	s.Must(try(s, apiclient.AccountPath(account)+"/withdrawals", api.NewMovement{Amount: 9}))
	write(t, options.TenantsDir, "0.yaml", sandbox("acme", gateway.line(), "name: without"))
	log.await(s, "has no ledger in its file")

	gateway.Open()
	for _, id := range ids {
		s.Rests(id, saga.Settled, "")
	}
	s.Balance(account, 0, 0)
	s.Eventually("the change applies once it is safe", func() bool { return get[api.Me](s, "/v1/me").Name == "without" })
}

// sdnFile is a list of invented companies in OFAC's CSV form.
func sdnFile(entries int) string {
	var text strings.Builder
	for n := range entries {
		fmt.Fprintf(&text, "%d,\"INVENTED TRADING %d LTD\",-0- ,\"TEST\",-0- ,-0- ,-0- ,-0- ,-0- ,-0- ,-0- ,-0- \r\n", n+1, n)
	}
	return text.String()
}

func TestSanctionsListsAreReloadedUnlessShrunkenOrUnreadable(t *testing.T) {
	t.Parallel()
	options, log := watched(t, sandbox("acme"))
	options.SanctionsDir = t.TempDir()
	if _, err := server.Start(t.Context(), options); err == nil {
		t.Fatal("the server started with no lists at all")
	}
	write(t, options.SanctionsDir, "sdn.csv", sdnFile(20))
	running := harness.Start(t, options)
	s := running.Session(t, "acme")
	entries := func() (total int) {
		for _, count := range get[store.Lists](s, "/v1/sanctions_lists").Counts {
			total += count
		}
		return total
	}
	write(t, options.SanctionsDir, "sdn.csv", sdnFile(30))
	s.Eventually("the longer list is in force", func() bool { return entries() == 30 })
	write(t, options.SanctionsDir, "sdn.csv", sdnFile(5))
	log.await(s, "went from 30 entries to 5")

	for _, refused := range []string{sdnFile(5), "<sdnList><sdnEntry>"} {
		running.Stop(t)
		write(t, options.SanctionsDir, "sdn.csv", refused)
		running = harness.Start(t, options)
		s = running.Session(t, "acme")
		if entries() != 30 {
			t.Errorf("%d entries are in force", entries())
		}
	}
}
