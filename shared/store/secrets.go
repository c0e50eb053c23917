package store

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/vault"
)

// Secret is a tenant's credential. It is kept sealed in the key table, and so never reaches the log or the archive,
// from which nothing can be removed.
type Secret struct {
	Value string    `msgpack:"v"`
	SetAt saga.Time `msgpack:"n"`
	// Previous is the value before the last change, for a signature made or checked during a rotation.
	Previous      string    `msgpack:"p,omitempty"`
	PreviousUntil saga.Time `msgpack:"u,omitempty"`
}

// Current lists the values in force, newest first.
func (s *Secret) Current(now saga.Time) []string {
	if now < s.PreviousUntil {
		return []string{s.Value, s.Previous}
	}
	return []string{s.Value}
}

// SigningSecretPrefix starts a Standard Webhooks secret.
const SigningSecretPrefix = "whsec_"

// NewSigningSecret makes a secret for webhooks or callbacks.
func NewSigningSecret() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // documented never to fail
	return SigningSecretPrefix + base64.StdEncoding.EncodeToString(key)
}

// SecretKey names a secret in the key table. A tenant's secrets share a partition, so that they can be listed.
func SecretKey(tenant, name string) port.Key {
	return port.Key{Partition: "secret/" + tenant, Sort: name}
}

// Secret reads a secret, or returns port.ErrNotFound.
func (s *Store) Secret(ctx context.Context, tenant, name string) (*Secret, error) {
	secret, _, err := s.secret(ctx, port.Cached, tenant, name)
	return secret, err
}

func (s *Store) secret(ctx context.Context, freshness port.Freshness, tenant, name string) (*Secret, port.Item, error) {
	sealed, item, err := Load[[]byte](ctx, s.Keys, freshness, SecretKey(tenant, name))
	secret := &Secret{}
	if err == nil {
		err = s.Vault.Open(ctx, vault.Owner{Tenant: tenant}, "secret/"+name, *sealed, secret)
	}
	if err != nil {
		err = fmt.Errorf("secret %s: %w", name, err)
	}
	return secret, item, err
}

// SetSecret stores a value. The one that it replaces stays in force until overlapUntil.
func (s *Store) SetSecret(ctx context.Context, tenant, name, value string, overlapUntil saga.Time) error {
	key, err := s.Vault.Key(ctx, vault.Owner{Tenant: tenant})
	if err != nil {
		return err
	}
	return s.Retry(ctx, func() error {
		old, item, err := s.secret(ctx, port.Consistent, tenant, name)
		if err != nil && !errors.Is(err, port.ErrNotFound) {
			return err
		}
		next := Secret{Value: value, SetAt: s.Now()}
		if err == nil && overlapUntil > next.SetAt {
			next.Previous, next.PreviousUntil = old.Value, overlapUntil
		}
		return s.Keys.Commit(ctx, port.Tx{item.Next(codec.EncodeItem(key.Seal("secret/"+name, &next)), port.Listing{})})[0]
	})
}
