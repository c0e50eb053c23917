package api

import (
	"context"

	"sluice/shared/lifecycle"
	"sluice/shared/vault"
)

func (s *server) sealingRoutes() {
	route(s, spec{id: "rotate-tenant-data-key", route: "POST /v1/tenant/rotate_data_key", roles: keepers,
		summary: "Rotate the key that wraps the tenant's other keys"},
		func(ctx context.Context, c *caller, _ *struct{}) (*reply[DataKey], error) {
			return s.rotateDataKey(ctx, c, "")
		})
	route(s, spec{id: "rotate-account-data-key", route: "POST /v1/accounts/{id}/rotate_data_key", roles: admins,
		summary: "Rotate the key that seals a customer's data"},
		func(ctx context.Context, c *caller, in *ByID) (*reply[DataKey], error) {
			id, err := in.id()
			if err != nil {
				return nil, err
			}
			return s.rotateDataKey(ctx, c, id)
		})
	route(s, spec{id: "erase-account", route: "POST /v1/accounts/{id}/erase", roles: admins,
		summary: "Close an empty account, and destroy the key to its customer's personal data for good"}, s.eraseAccount)
}

// DataKey is a key that seals data.
type DataKey struct {
	Generation int `json:"generation" doc:"The one that seals from now on. The first is 1."`
}

func (s *server) rotateDataKey(ctx context.Context, c *caller, account string) (*reply[DataKey], error) {
	var key DataKey
	err := s.Retry(ctx, func() (err error) {
		key.Generation, err = s.Vault.Rotate(ctx, vault.Owner{Tenant: c.tenant(), Account: account})
		return err
	})
	return &reply[DataKey]{key}, err
}

// Erasure confirms that a customer's key is destroyed.
type Erasure struct {
	Account string `json:"account"`
	Erased  bool   `json:"erased"`
}

func (s *server) eraseAccount(ctx context.Context, c *caller, in *ByID) (*reply[Erasure], error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	return &reply[Erasure]{Erasure{id, true}}, lifecycle.Erase(ctx, s.Store, c.settings, id)
}
