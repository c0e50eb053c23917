package meter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"sluice/shared/access"
	"sluice/shared/capacity"
	"sluice/shared/codec"
	"sluice/shared/fraud"
	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/screening"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/shared/watchlist"
	"sluice/shared/webhook"
	"sluice/tests/sim/memory"
)

// Every name and number here is invented.
const (
	newPayeeShare = 0.2
	initiator     = "user-4711"
	currency      = "EUR"
)

// bank is a live tenant with every feature on, and what it is going to send.
type bank struct {
	*tenant.Settings
	key      string
	requests []payment.Request
}

func newBank(layout capacity.Layout) (*bank, error) {
	b := &bank{Settings: &tenant.Settings{
		ID: layout.Tenant, Mode: tenant.Live, Lanes: layout.Lanes, Concurrency: layout.Concurrency,
		Gateway: &tenant.Gateway{Endpoint: tenant.Endpoint{URL: "https://" + hostOf(topology.Gateway, layout.Tenant)}},
		Limits:  []tenant.Limit{{Currency: currency, PerTransfer: new(int64(1e8)), Daily: new(int64(1e11)), Monthly: new(int64(1e12))}},
	}}
	return b, b.Complete()
}

// direct is a store on the cloud's data that takes no time and is not counted.
func (c *cloud) direct(tenants []*tenant.Settings) *store.Store {
	return store.New(port.Platform{
		Table: c.tables[stage.StateTable()].Table, Keys: c.tables[stage.KeyTable()].Table, Files: &c.objects, Log: &memory.Log{},
		Master: memory.Master{}, Tenants: memory.Tenants(tenants), Clock: port.SystemClock{}, Metrics: port.NoMetrics{},
		Logger: slog.New(slog.DiscardHandler),
	})
}

func publishLists(ctx context.Context, s *store.Store) error {
	index := screening.Build([]screening.Entry{{List: "invented", UID: "1", Kind: screening.Person, Name: "Blokhadin, Viktor"}})
	return watchlist.Publish(ctx, s, index, time.Now())
}

// open gives the bank its key and its endpoint, and draws its transfers. Only the accounts that they use are opened.
func (b *bank) open(ctx context.Context, s *store.Store, random *rand.Rand, transfers int, accountOf func(n int) int) (err error) {
	if b.key, _, err = access.Issue(ctx, s, b.Settings, access.Key{Holder: "core-banking", Person: "core-banking", Roles: []access.Role{access.Payments}}); err != nil {
		return err
	}
	if _, _, err := webhook.Add(ctx, s, b.Settings, "https://"+hostOf(topology.Webhooks, b.ID), nil); err != nil {
		return err
	}
	opened, habits := map[string]bool{}, aDayOfPayments(random)
	for n := range transfers {
		request := payment.Request{
			Account: fmt.Sprintf("acct-%010d", accountOf(n)), Amount: 100 + random.Int64N(50_000), Currency: currency, Channel: "api", Rail: "instant",
			Details: payment.Details{
				Payee:     payment.Payee{Name: "Example Bicycles GmbH", BankCode: "EXMPDEFFXXX", AccountNumber: fmt.Sprintf("%012d", n)},
				Initiator: initiator, Reference: fmt.Sprintf("Invoice 2027-%08d", n),
			},
		}
		if !opened[request.Account] {
			opened[request.Account], err = true, b.openAccount(ctx, s, request.Account, habits)
		}
		if err == nil && random.Float64() >= newPayeeShare {
			err = b.knowPayee(ctx, s, request)
		}
		if err != nil {
			return err
		}
		b.requests = append(b.requests, request)
	}
	return nil
}

// aDayOfPayments is a busy account's activity, which is the largest that an ordinary one has.
func aDayOfPayments(random *rand.Rand) []byte {
	var activity fraud.Activity
	for at := time.Now().Add(-24 * time.Hour); at.Before(time.Now()); at = at.Add(5 * time.Minute) {
		activity.Observe(fraud.Payment{
			ID: at.String(), At: at.UnixMilli(), Amount: random.Int64N(50_000), Currency: currency, Payee: random.Uint64(), Fingerprint: random.Uint64(),
		})
	}
	activity.Trim()
	return codec.EncodeItem(&activity)
}

func (b *bank) openAccount(ctx context.Context, s *store.Store, id string, habits []byte) error {
	account := &ledger.Account{ID: id, Tenant: b.ID, Currency: currency, Position: ledger.Position{Available: 1e12}}
	holder := ledger.Holder{Name: "Erika Muster", IBAN: "DE89370400440532013000", BirthDate: "1980-01-01", Country: "DE"}
	return errors.Join(s.OpenAccount(ctx, account, holder, []ledger.Mandate{{Initiator: initiator}}),
		s.Table.Commit(ctx, port.Tx{port.Overwrite(store.ActivityKey(b.ID, id), habits)})[0])
}

func (b *bank) knowPayee(ctx context.Context, s *store.Store, request payment.Request) error {
	t, err := s.Draft(ctx, b.Settings, &store.Submission{Request: request}, s.Now())
	if err != nil {
		return err
	}
	return s.Table.Commit(ctx, port.Tx{port.Overwrite(store.PayeeKey(t), []byte{1})})[0]
}
