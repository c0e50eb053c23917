package batch

import (
	"bytes"
	"testing"
	"time"

	"sluice/shared/payment"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixedClock struct {
	port.SystemClock
	now time.Time
}

func (c *fixedClock) Now() time.Time { return c.now }

// stored makes a batch of one payment from each account, due on 2030-01-01, and releases its first block.
func stored(t *testing.T, accounts ...string) (*Feeder, *Batch, *fixedClock) {
	settings := &tenant.Settings{ID: "acme", Mode: tenant.Sandbox}
	must(t, settings.Complete())
	engine, err := embedded.Open(embedded.Options{Dir: t.TempDir(), Tenants: []*tenant.Settings{settings}})
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	clock, platform := &fixedClock{now: time.Date(2030, 1, 1, 23, 59, 0, 0, time.UTC)}, engine.Platform
	platform.Clock = clock
	s, b := store.New(platform), &Batch{ID: "ba_test", Tenant: settings.ID, Folder: "test", Count: len(accounts), CreatedAt: 1}
	lines := make([]Line, len(accounts))
	for i, account := range accounts {
		_, err := s.Vault.Key(t.Context(), vault.Owner{Tenant: b.Tenant, Account: account})
		must(t, err)
		lines[i] = Line{Position: i, Account: account, Amount: 1, Currency: "EUR", Rail: "standard", ExecuteOn: "2030-01-01",
			Details: payment.Details{Payee: payment.Payee{Name: "Example Bicycles"}}}
	}
	chunk, err := b.Seal(t.Context(), s, lines)
	must(t, err)
	must(t, s.Archive.Put(t.Context(), b.ChunkName(0), bytes.NewReader(chunk)))
	must(t, Save(t.Context(), s, b, port.Item{Key: Key(b.Tenant, b.ID)}))
	f := &Feeder{Store: s, Settings: settings, ID: b.ID}
	advance(t, f, 0)
	return f, b, clock
}

func advance(t *testing.T, f *Feeder, most int) Step {
	t.Helper()
	step, err := f.Advance(t.Context(), most)
	must(t, err)
	return step
}

func restarted(f *Feeder) *Feeder { return &Feeder{Store: f.Store, Settings: f.Settings, ID: f.ID} }

func TestABlockFedAgainAfterMidnightMeetsItsOwnTransfers(t *testing.T) {
	f, _, clock := stored(t, "a", "a")
	first := advance(t, f, 1).Accepted[0]
	clock.now = clock.now.Add(time.Hour)
	step := advance(t, restarted(f), 2)
	if !step.Closed || len(step.Accepted) != 2 || step.Accepted[0].CreatedAt != first.CreatedAt || step.Accepted[1].Status() != saga.Pending {
		t.Errorf("got %+v", step)
	}
}

func TestAnErasedAccountLosesOnlyItsUnfedPayments(t *testing.T) {
	f, b, _ := stored(t, "gone", "gone", "kept")
	advance(t, f, 1)
	must(t, f.Store.Vault.Erase(t.Context(), vault.Owner{Tenant: b.Tenant, Account: "gone"}))
	step := advance(t, restarted(f), 3)
	b, _, err := Load(t.Context(), f.Store, b.Tenant, b.ID)
	if err != nil || !step.Closed || len(step.Accepted) != 1 || b.Dropped != 1 {
		t.Errorf("got %+v, %+v, %v", step, b, err)
	}
}

func TestAFeederThatHasNotHeardOfACancellationPaysNothing(t *testing.T) {
	f, b, _ := stored(t, "a", "a")
	before, _, err := Load(t.Context(), f.Store, b.Tenant, b.ID)
	must(t, err)
	must(t, Cancel(t.Context(), f.Store, f.Settings, b.ID, "ada"))
	accepted, err := f.accept(t.Context(), before, 2)
	if err != nil || len(accepted) != 2 || accepted[0].Status() != saga.Cancelled || accepted[1].Status() != saga.Cancelled {
		t.Errorf("got %+v, %v", accepted, err)
	}
}
