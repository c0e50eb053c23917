// Package webhook delivers events to tenants' endpoints, to the Standard Webhooks specification.
//
// A first try costs no write. A delivery that fails becomes an item with a deadline, which the sweeper sends again,
// and a fact, from which a rebuild restores it.
package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"sluice/shared/feed"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

// MaxEndpoints bounds the calls that one event makes.
const MaxEndpoints = 10

// Endpoint is where a tenant wants events.
type Endpoint struct {
	ID        string    `msgpack:"i"`
	URL       []byte    `msgpack:"u"` // sealed, since it may hold a token
	Types     []string  `msgpack:"t,omitempty"`
	CreatedAt saga.Time `msgpack:"n"`
	Disabled  bool      `msgpack:"d,omitempty"`
}

// Wants reports whether an event goes to the endpoint. One from before it existed does not, even if the log is read again.
func (e *Endpoint) Wants(happened feed.Happened) bool {
	return !e.Disabled && happened.At >= e.CreatedAt && (len(e.Types) == 0 || slices.Contains(e.Types, happened.Type))
}

// Endpoints is a tenant's record of them all.
type Endpoints []Endpoint

func endpointsKey(tenant string) port.Key { return store.KeyOf("webhooks", tenant, "") }

// Load reads a tenant's endpoints.
func Load(ctx context.Context, s *store.Store, freshness port.Freshness, tenant string) (Endpoints, error) {
	endpoints, _, err := store.Peek[Endpoints](ctx, s.Table, freshness, endpointsKey(tenant))
	if err != nil {
		return nil, err
	}
	return *endpoints, nil
}

// Find returns an endpoint, or nil.
func (es Endpoints) Find(id string) *Endpoint {
	if i := slices.IndexFunc(es, func(e Endpoint) bool { return e.ID == id }); i >= 0 {
		return &es[i]
	}
	return nil
}

// Deliveries are those that the endpoints want of a transfer that has come to rest. The snapshot may be nil.
func (es Endpoints) Deliveries(t *saga.Transfer, snapshot []byte) (deliveries []Delivery) {
	for _, happened := range feed.Latest(t) {
		for _, e := range es {
			if e.Wants(happened) {
				deliveries = append(deliveries, Delivery{Endpoint: e.ID, Event: happened.Ref, At: happened.At, Snapshot: snapshot})
			}
		}
	}
	return deliveries
}

// Address unseals the endpoint's URL.
func (e *Endpoint) Address(ctx context.Context, s *store.Store, tenant string) (address string, err error) {
	err = s.Vault.Open(ctx, vault.Owner{Tenant: tenant}, e.ID, e.URL, &address)
	return address, err
}

// secretName cannot be that of a secret that a tenant's file names, which has no underscore.
func secretName(id string) string { return "webhook_" + id }

// Add checks and stores a new endpoint, and returns its signing secret.
func Add(ctx context.Context, s *store.Store, settings *tenant.Settings, address string, types []string) (Endpoint, string, error) {
	e := Endpoint{ID: "we_" + strings.ToLower(rand.Text()[:16]), Types: types, CreatedAt: s.Now()}
	if err := ReachOf(s, settings).CheckURL(address); err != nil {
		return e, "", err
	}
	key, err := s.Vault.Key(ctx, vault.Owner{Tenant: settings.ID})
	if err != nil {
		return e, "", err
	}
	e.URL = key.Seal(e.ID, address)
	secret, err := NewSecret(ctx, s, settings.ID, e.ID, 0)
	if err == nil {
		_, err = store.Amend(ctx, s, endpointsKey(settings.ID), func(es *Endpoints) error {
			if es.Find(e.ID) != nil { // an earlier try's reply was lost
				return nil
			} else if len(*es) >= MaxEndpoints {
				return &saga.Refusal{Why: "a tenant may have ten webhook endpoints: delete one first"}
			}
			*es = append(*es, e)
			return nil
		})
	}
	if _, refused := errors.AsType[*saga.Refusal](err); refused {
		return e, "", cmp.Or(removeSecret(ctx, s, settings.ID, e.ID), err)
	}
	return e, secret, err
}

// NewSecret gives an endpoint a new signing secret. For the overlap, deliveries carry both signatures.
func NewSecret(ctx context.Context, s *store.Store, tenant, id string, overlap time.Duration) (string, error) {
	secret := store.NewSigningSecret()
	return secret, s.SetSecret(ctx, tenant, secretName(id), secret, s.Now().Add(overlap))
}

// SetDisabled stops or resumes an endpoint's deliveries.
func SetDisabled(ctx context.Context, s *store.Store, tenant, id string, disabled bool) error {
	_, err := store.Amend(ctx, s, endpointsKey(tenant), func(es *Endpoints) error {
		if es.Find(id) == nil {
			return port.ErrNotFound
		}
		es.Find(id).Disabled = disabled
		return nil
	})
	return err
}

// Remove deletes an endpoint and its secret.
func Remove(ctx context.Context, s *store.Store, tenant, id string) error {
	_, err := store.Amend(ctx, s, endpointsKey(tenant), func(es *Endpoints) error {
		*es = slices.DeleteFunc(*es, func(e Endpoint) bool { return e.ID == id })
		return nil
	})
	if err != nil {
		return err
	}
	return removeSecret(ctx, s, tenant, id)
}

func removeSecret(ctx context.Context, s *store.Store, tenant, id string) error {
	return s.Keys.Commit(ctx, port.Tx{port.Erase(store.SecretKey(tenant, secretName(id)))})[0]
}
