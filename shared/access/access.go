// Package access issues and checks API keys. Only a key's hash is stored.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Role is something that a key may do.
type Role string

// The roles.
const (
	Read     Role = "read"
	Payments Role = "payments"
	Review   Role = "review"
	Admin    Role = "admin"
	Operator Role = "operator" // the platform's; no tenant's key has it
)

// TenantRoles is every role that a tenant's key can have.
var TenantRoles = []Role{Read, Payments, Review, Admin}

// ErrUnauthorized covers every way in which a key can be wrong, so that it tells a guesser nothing.
var ErrUnauthorized = errors.New("the API key is missing, unknown, expired or revoked")

// Key is the stored record of an API key.
type Key struct {
	ID     string `msgpack:"i"`
	Tenant string `msgpack:"t"` // store.PlatformTenant for an operator's
	Holder string `msgpack:"h"`
	// Person is who answers for the key under the four-eyes rule. Whoever mints or rotates a key has seen it,
	// so it names them as well as the holder, and two keys that share any name count as one person.
	Person    string    `msgpack:"p"`
	Roles     []Role    `msgpack:"r"`
	Hash      []byte    `msgpack:"s"`
	CreatedAt saga.Time `msgpack:"n"`
	ExpiresAt saga.Time `msgpack:"x,omitempty"` // set by rotation and revocation
}

// Has reports whether the key has any of the roles.
func (k *Key) Has(roles ...Role) bool {
	return slices.ContainsFunc(roles, func(role Role) bool { return slices.Contains(k.Roles, role) })
}

// InForce reports that the key has neither expired nor been revoked.
func (k *Key) InForce(now saga.Time) bool { return k.ExpiresAt == 0 || now < k.ExpiresAt }

// Kind is the kind of a key's record.
const Kind = "k"

// RecordKey names a key's record. A tenant's keys share a partition, so that they can be listed.
func RecordKey(tenantID, id string) port.Key {
	return port.Key{Partition: Kind + "/" + tenantID, Sort: id}
}

const (
	operatorPrefix = "sk_op_"
	livePrefix     = "sk_live_"
	// SandboxPrefix starts a sandbox's keys. It is as long as livePrefix.
	SandboxPrefix = "sk_test_"
)

// prefix shows a key's mode and tenant. With nil settings it is an operator's.
func prefix(settings *tenant.Settings) string {
	switch {
	case settings == nil:
		return operatorPrefix
	case settings.Mode == tenant.Live:
		return livePrefix + settings.ID + "_"
	}
	return SandboxPrefix + settings.ID + "_"
}

// idLength is the part of a token that names its record.
const idLength = 12

// OwnerOf is the tenant of the settings, or with none the platform.
func OwnerOf(settings *tenant.Settings) string {
	if settings == nil {
		return store.PlatformTenant
	}
	return settings.ID
}

// Issue makes a key for a tenant, or with nil settings for the operator. The token cannot be shown again.
func Issue(ctx context.Context, s *store.Store, settings *tenant.Settings, key Key) (token string, issued *Key, err error) {
	if settings != nil {
		if err := s.Enrol(ctx, settings); err != nil {
			return "", nil, err
		}
	}
	token, write := key.draw(settings, s.Now())
	return token, &key, s.Save(ctx, write)
}

// draw gives a new key its id and token.
func (k *Key) draw(settings *tenant.Settings, now saga.Time) (token string, write port.Write) {
	k.ID, k.Tenant, k.CreatedAt = strings.ToLower(rand.Text()[:idLength]), OwnerOf(settings), now
	token = prefix(settings) + k.ID + strings.ToLower(rand.Text())
	sum := sha256.Sum256([]byte(token)) // 130 random bits need no slow hash
	k.Hash = sum[:]
	return token, port.Item{Key: RecordKey(k.Tenant, k.ID)}.Next(codec.EncodeItem(k), port.Listing{})
}

// Authenticate finds the key of an Authorization header, and its tenant's settings (nil for the operator).
func Authenticate(ctx context.Context, s *store.Store, freshness port.Freshness, authorization string) (*Key, *tenant.Settings, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	token = strings.TrimSpace(token)
	end := strings.LastIndexByte(token, '_') + 1
	given, secret := token[:end], token[end:]
	if !strings.EqualFold(scheme, "Bearer") || len(secret) <= idLength || len(token) > port.MaxIDBytes || strings.ContainsFunc(token, foreign) {
		return nil, nil, ErrUnauthorized
	}
	owner := store.PlatformTenant
	if given != operatorPrefix {
		owner = strings.TrimSuffix(given[min(len(given), len(livePrefix)):], "_")
	}
	key, _, err := store.Load[Key](ctx, s.Table, freshness, RecordKey(owner, secret[:idLength]))
	if sum := sha256.Sum256([]byte(token)); err == nil && (subtle.ConstantTimeCompare(sum[:], key.Hash) != 1 || !key.InForce(s.Now())) {
		return nil, nil, ErrUnauthorized
	}
	// Settings come last: on AWS their reads have a small quota, which invented tenants must not use up.
	var settings *tenant.Settings
	if err == nil && given != operatorPrefix {
		settings, err = s.Tenants.Get(ctx, owner)
	}
	if errors.Is(err, port.ErrNotFound) || err == nil && given != prefix(settings) {
		return nil, nil, ErrUnauthorized
	} else if err != nil {
		return nil, nil, err
	}
	return key, settings, nil
}

func foreign(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
