package sim

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"sluice/shared/access"
	"sluice/shared/bank/reference"
	"sluice/shared/screening"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/watchlist"
)

// What every bank is set up with, and so what the auditor knows a transfer's fate must be.
const (
	currency       = "EUR"
	usualCeiling   = 5000
	mandated       = "mandated" // the account that only one initiator may pay from
	initiator      = "treasurer"
	rejectChannel  = "branch"
	reviewRail     = "wire"
	callTimeout    = 5 * time.Second
	peoplePerBank  = 3
	cleanName      = "Greta Lindqvist"
	alwaysListed   = "Boris Zakrytov"
	listedMidway   = "Ottavia Proibita"
	webhookAddress = "/events"
)

// Both banks use the same account ids and idempotency keys, so that any mixing of tenants shows.
var accounts = []string{"main", mandated}

// bank is a tenant: its settings, people and systems.
type bank struct {
	settings                    *tenant.Settings
	perTransfer, daily, monthly int64
	keys                        []string // one a person
	movements                   map[string]*movement
	outages                     map[string]outage // by system
	secret                      string            // signs its callbacks
	service                     string            // the check, if any, for which it has a service of its own
	core                        *reference.Bank   // its own ledger, if it has one
	hasWebhooks                 bool
}

func (b *bank) id() string { return b.settings.ID }

func (b *bank) url(system string) string { return "https://" + system + "." + b.id() + ".example" }

func (w *world) addBank(id, zone string, adjust func(*bank)) *bank {
	b := &bank{perTransfer: usualCeiling, daily: 1_000_000, monthly: 1_000_000, movements: map[string]*movement{}, outages: map[string]outage{}}
	b.settings = &tenant.Settings{
		ID: id, Mode: tenant.Live, TimeZone: zone, Lanes: 2,
		Concurrency: map[string]int{"default": pollers}, // one call at a time in each invocation, and so no goroutine
		Limits:      []tenant.Limit{{Currency: currency, PerTransfer: &b.perTransfer, Daily: &b.daily, Monthly: &b.monthly}},
		Fraud: tenant.Fraud{Rules: []tenant.Rule{
			{Name: "refused", When: fmt.Sprintf("channel == %q", rejectChannel), Action: "reject"},
			{Name: "flagged", When: fmt.Sprintf("rail == %q", reviewRail), Action: "review"},
		}},
		Sanctions: tenant.Sanctions{MaxListAge: tenant.Duration(10_000 * time.Hour)},
	}
	b.settings.Gateway = &tenant.Gateway{Endpoint: b.endpoint("gateway")}
	if adjust != nil {
		adjust(b)
	}
	w.must("completing the settings", b.settings.Complete())
	w.banks = append(w.banks, b)
	return b
}

func (w *world) otherBank(b *bank) *bank { return w.banks[1-slices.Index(w.banks, b)] }

func (b *bank) endpoint(system string) tenant.Endpoint {
	return tenant.Endpoint{URL: b.url(system), Timeout: tenant.Duration(callTimeout)}
}

// command runs an operator's command in a process of its own, and reports whether it succeeded.
func (w *world) command(run func(ctx *invocation, s *store.Store) error) (err error) {
	if !w.invoke(&commandLine, 0, func(ctx *invocation) { err = run(ctx, store.New(w.platform)) }) {
		return errKilled
	}
	return err
}

func (w *world) openBanks() {
	w.must("issuing keys", w.command(func(ctx *invocation, s *store.Store) (err error) {
		w.operator, _, err = access.Issue(ctx, s, nil, access.Key{Holder: "operator", Person: "operator", Roles: []access.Role{access.Operator}})
		for _, b := range w.banks {
			b.keys = make([]string, peoplePerBank)
			for i := 0; i < peoplePerBank && err == nil; i++ {
				name := fmt.Sprint("person-", i)
				b.keys[i], _, err = access.Issue(ctx, s, b.settings, access.Key{Holder: name, Person: name, Roles: access.TenantRoles})
			}
		}
		return err
	}))
	for _, b := range w.banks {
		for _, id := range accounts {
			account := object{"id": id, "name": "Harbour Bakery", "currency": currency}
			if id == mandated {
				account["mandates"] = []object{{"initiator": initiator}}
			}
			w.expect(w.insist(b.as(0), "POST /v1/accounts", account), http.StatusCreated)
		}
		w.setCallbackSecret(b)
		if b.hasWebhooks {
			w.expect(w.insist(b.as(0), "POST /v1/webhook_endpoints", object{"url": b.url("webhooks") + webhookAddress}), http.StatusCreated)
		}
	}
	w.sleep(2 * maxSkew) // an endpoint hears only of events that are dated after it
}

var sanctionsLists = sync.OnceValue(func() map[string]*screening.Index {
	always := screening.Entry{List: "INVENTED", UID: "1", Kind: screening.Person, Name: alwaysListed}
	midway := screening.Entry{List: "INVENTED", UID: "2", Kind: screening.Person, Name: listedMidway}
	return map[string]*screening.Index{
		alwaysListed: screening.Build([]screening.Entry{always}),
		listedMidway: screening.Build([]screening.Entry{always, midway}),
	}
})

// list publishes the sanctions list that ends with the name.
func (w *world) list(name string) {
	for w.awaitTable(); w.command(func(ctx *invocation, s *store.Store) error {
		return watchlist.Publish(ctx, s, sanctionsLists()[name], w.now())
	}) != nil; w.awaitTable() {
		w.sleep(time.Second)
	}
	w.note("listed %s", name)
	w.listed[name] = w.elapsed
}
