package api

import (
	"context"
	"net/http"
	"time"

	"sluice/shared/access"
	"sluice/shared/tenant"
)

func (s *server) keyRoutes() {
	route(s, spec{id: "get-me", route: "GET /v1/me", roles: everyone, platform: true, summary: "Say whose key this is"}, s.me)
	route(s, spec{id: "rotate-own-key", route: "POST /v1/me/rotate", status: http.StatusCreated, roles: everyone, platform: true,
		summary: "Replace this key, with an overlap"}, s.rotateOwnKey)

	route(s, spec{id: "create-key", route: "POST /v1/keys", status: http.StatusCreated, roles: keepers, summary: "Issue a key"}, s.createKey)
	route(s, spec{id: "list-keys", route: "GET /v1/keys", roles: keepers, summary: "List keys, without their secrets"}, s.listKeys)
	route(s, spec{id: "rotate-key", route: "POST /v1/keys/{id}/rotate", status: http.StatusCreated, roles: keepers,
		summary: "Replace a key, with an overlap"}, s.rotateKey)
	route(s, spec{id: revokeKeyRoute, route: "POST /v1/keys/{id}/revoke", roles: keepers, summary: "End a key now"}, s.revokeKey)

	route(s, spec{id: "create-operator-key", route: "POST /v1/operator/keys", status: http.StatusCreated, roles: operatorOnly, platform: true,
		summary: "Issue an operator's key"}, s.createOperatorKey)
	route(s, spec{id: "list-operator-keys", route: "GET /v1/operator/keys", roles: operatorOnly, platform: true,
		summary: "List operators' keys"}, s.listKeys)
	route(s, spec{id: "revoke-operator-key", route: "POST /v1/operator/keys/{id}/revoke", roles: operatorOnly, platform: true,
		summary: "End an operator's key now"}, s.revokeKey)
}

const revokeKeyRoute = "revoke-key"

// Me is a key's holder and tenant. An operator's has no tenant.
type Me struct {
	KeyID    string        `json:"key_id"`
	Holder   string        `json:"holder"`
	Person   string        `json:"person" doc:"Who answers for the key under the four-eyes rule. Several names are joined by +."`
	Roles    []access.Role `json:"roles" nullable:"false"`
	Tenant   string        `json:"tenant,omitempty"`
	Name     string        `json:"name,omitempty" doc:"The tenant's."`
	Mode     tenant.Mode   `json:"mode,omitempty" enum:"sandbox,live"`
	TimeZone string        `json:"time_zone,omitempty"`
}

func (s *server) me(_ context.Context, c *caller, _ *struct{}) (*reply[Me], error) {
	me := Me{KeyID: c.key.ID, Holder: c.key.Holder, Person: c.key.Person, Roles: c.key.Roles}
	if t := c.settings; t != nil {
		me.Tenant, me.Name, me.Mode, me.TimeZone = t.ID, t.Name, t.Mode, t.TimeZone
	}
	return &reply[Me]{me}, nil
}

// KeyHolder names who will hold a key.
type KeyHolder struct {
	Holder string `json:"holder" minLength:"1" maxLength:"64" doc:"A person or a system. It is stored in the clear, and shown in timelines."`
}

// NewKey is the request for a key.
type NewKey struct {
	KeyHolder
	Roles []access.Role `json:"roles" nullable:"false" minItems:"1" maxItems:"4" enum:"read,payments,review,admin"`
}

// IssuedKey is a key as its tenant sees it.
type IssuedKey struct {
	ID        string        `json:"id"`
	Key       string        `json:"key,omitempty" doc:"The secret. It is shown once, when the key is issued."`
	Holder    string        `json:"holder"`
	Person    string        `json:"person"`
	Roles     []access.Role `json:"roles" nullable:"false"`
	Status    string        `json:"status" enum:"active,expiring,ended"`
	CreatedAt time.Time     `json:"created_at"`
	ExpiresAt time.Time     `json:"expires_at,omitzero"`
}

func (s *server) keyView(key *access.Key) IssuedKey {
	view := IssuedKey{ID: key.ID, Holder: key.Holder, Person: key.Person, Roles: key.Roles, Status: "active", CreatedAt: key.CreatedAt.UTC()}
	if key.ExpiresAt != 0 {
		view.Status, view.ExpiresAt = "ended", key.ExpiresAt.UTC()
		if key.InForce(s.Now()) {
			view.Status = "expiring"
		}
	}
	return view
}

func (s *server) showKey(token string, key *access.Key, err error) (*reply[IssuedKey], error) {
	if err != nil {
		return nil, err
	}
	view := s.keyView(key)
	view.Key = token
	return &reply[IssuedKey]{view}, nil
}

func (s *server) createKey(ctx context.Context, c *caller, in *struct{ Body NewKey }) (*reply[IssuedKey], error) {
	return s.showKey(access.Mint(ctx, s.Store, c.settings, c.key, in.Body.Holder, in.Body.Roles))
}

func (s *server) createOperatorKey(ctx context.Context, c *caller, in *struct{ Body KeyHolder }) (*reply[IssuedKey], error) {
	return s.showKey(access.Mint(ctx, s.Store, nil, c.key, in.Body.Holder, operatorOnly))
}

func (s *server) listKeys(ctx context.Context, c *caller, in *Onward) (*reply[List[IssuedKey]], error) {
	return onward(in.Limit, access.Keys(ctx, s.Store, c.owner(), in.Cursor), func(key *access.Key) (IssuedKey, string) { return s.keyView(key), key.ID })
}

// KeyRotation is the request to replace a key.
type KeyRotation struct {
	Overlap string `json:"overlap,omitempty" maxLength:"32" example:"24h" doc:"How long the old key goes on working, up to 30d. Default: 24h."`
}

const (
	defaultKeyOverlap = 24 * time.Hour
	maxKeyOverlap     = 30 * defaultKeyOverlap
)

func overlapOf(written string) (time.Duration, error) {
	overlap := tenant.Duration(defaultKeyOverlap)
	if written != "" && (overlap.UnmarshalText([]byte(written)) != nil || overlap.D() > maxKeyOverlap) {
		return 0, fieldProblem(http.StatusUnprocessableEntity, "body.overlap", "write a duration from 0s to 30d, such as 24h")
	}
	return overlap.D(), nil
}

func (s *server) rotate(ctx context.Context, c *caller, id string, rotation *KeyRotation) (*reply[IssuedKey], error) {
	if rotation == nil {
		rotation = &KeyRotation{}
	}
	overlap, err := overlapOf(rotation.Overlap)
	if err != nil {
		return nil, err
	}
	return s.showKey(access.Rotate(ctx, s.Store, c.settings, c.key, id, overlap))
}

func (s *server) rotateOwnKey(ctx context.Context, c *caller, in *struct{ Body *KeyRotation }) (*reply[IssuedKey], error) {
	return s.rotate(ctx, c, c.key.ID, in.Body)
}

func (s *server) rotateKey(ctx context.Context, c *caller, in *struct {
	ByID
	Body *KeyRotation
}) (*reply[IssuedKey], error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	return s.rotate(ctx, c, id, in.Body)
}

func (s *server) revokeKey(ctx context.Context, c *caller, in *ByID) (*reply[IssuedKey], error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	key, err := access.Revoke(ctx, s.Store, c.owner(), id)
	return s.showKey("", key, err)
}
