package api

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"sluice/shared/bank"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// maxSecrets is several times what six endpoints, each with secrets of its own, can name.
const maxSecrets = 100

func (s *server) secretRoutes() {
	route(s, spec{id: "list-secrets", route: "GET /v1/secrets", roles: keepers,
		summary: "List the secrets that are set or that the tenant's file names, without their values"}, s.listSecrets)
	route(s, spec{id: "set-secret", route: "PUT /v1/secrets/{name}", roles: keepers,
		summary: "Store a secret, or generate one that signs callbacks"}, s.setSecret)
	route(s, spec{id: "delete-secret", route: "DELETE /v1/secrets/{name}", status: http.StatusNoContent, roles: keepers,
		summary: "Delete a secret"}, s.deleteSecret)
}

// SecretName is the input of a route that names a secret.
type SecretName struct {
	Name string `path:"name" pattern:"^[a-z0-9][a-z0-9-]{0,63}$"`
}

// NewSecret is the request to store a secret.
type NewSecret struct {
	Value    string `json:"value,omitempty" maxLength:"32768" doc:"Space around it is dropped."`
	Generate bool   `json:"generate,omitempty" doc:"In place of value: make a secret that signs callbacks, and show it this once."`
	Overlap  string `json:"overlap,omitempty" maxLength:"32" example:"24h" doc:"How long callbacks signed with the old value are still taken, up to 30d. Default: 24h."`
}

// Secret is what may be known of a secret.
type Secret struct {
	Name         string     `json:"name"`
	SetAt        *time.Time `json:"set_at,omitempty" doc:"Omitted: the tenant's file names it, but it is not set."`
	OverlapUntil *time.Time `json:"overlap_until,omitempty"`
	UsedBy       []string   `json:"used_by,omitempty" doc:"Keys of the tenant's file."`
	Value        string     `json:"value,omitempty" doc:"Only in the reply that generated it."`
}

func (s *server) secretView(name string, secret *store.Secret, uses []string) Secret {
	view := Secret{Name: name, SetAt: new(secret.SetAt.UTC()), UsedBy: uses}
	if s.Now() < secret.PreviousUntil {
		view.OverlapUntil = new(secret.PreviousUntil.UTC())
	}
	return view
}

// secretNames leaves out the secrets that Sluice keeps for itself, whose names no tenant's file can hold.
func (s *server) secretNames(ctx context.Context, tenantID string) (names []string, err error) {
	for query := (port.Range{Partition: store.SecretKey(tenantID, "").Partition, Limit: 10 * maxSecrets}); ; {
		items, err := s.Keys.Query(ctx, query)
		for _, item := range items {
			query.After = item.Key.Sort
			if tenant.SecretName.MatchString(item.Key.Sort) {
				names = append(names, item.Key.Sort)
			}
		}
		if err != nil || len(items) < query.Limit {
			return names, err
		}
	}
}

func (s *server) listSecrets(ctx context.Context, c *caller, _ *struct{}) (*reply[List[Secret]], error) {
	names, err := s.secretNames(ctx, c.tenant())
	if err != nil {
		return nil, err
	}
	var views []Secret
	uses := c.settings.SecretUses()
	for _, name := range names {
		secret, err := s.Secret(ctx, c.tenant(), name)
		if err != nil {
			return nil, err
		}
		views = append(views, s.secretView(name, secret, uses[name]))
		delete(uses, name)
	}
	for name, keys := range uses {
		views = append(views, Secret{Name: name, UsedBy: keys})
	}
	slices.SortFunc(views, func(a, b Secret) int { return strings.Compare(a.Name, b.Name) })
	return whole(views), nil
}

func (s *server) setSecret(ctx context.Context, c *caller, in *struct {
	SecretName
	Body NewSecret
}) (*reply[Secret], error) {
	value, uses := strings.TrimSpace(in.Body.Value), c.settings.SecretUses()[in.Name]
	signs := slices.ContainsFunc(uses, func(key string) bool { return strings.HasSuffix(key, ".callback_secret") })
	switch {
	case in.Body.Generate == (value != ""):
		return nil, &payment.FieldError{Field: "value", Problem: "give a value that is not empty, or else generate"}
	case in.Body.Generate:
		value = store.NewSigningSecret()
	case (signs || in.Name == tenant.DefaultCallbackSecret) && bank.CheckSigningSecret(value) != nil:
		return nil, &payment.FieldError{Field: "value", Problem: bank.ErrWeakSecret.Error()}
	}
	names, err := s.secretNames(ctx, c.tenant())
	if err != nil {
		return nil, err
	} else if len(names) >= maxSecrets && !slices.Contains(names, in.Name) {
		return nil, &saga.Refusal{Why: "a tenant may have 100 secrets: delete one first"}
	}
	overlap, err := overlapOf(in.Body.Overlap)
	if err != nil {
		return nil, err
	}
	secret := &store.Secret{SetAt: s.Now()}
	if slices.Contains(names, in.Name) {
		secret.PreviousUntil = secret.SetAt.Add(overlap)
	}
	if err := s.SetSecret(ctx, c.tenant(), in.Name, value, secret.PreviousUntil); err != nil {
		return nil, err
	}
	view := s.secretView(in.Name, secret, uses)
	if in.Body.Generate {
		view.Value = value
	}
	return &reply[Secret]{view}, nil
}

func (s *server) deleteSecret(ctx context.Context, c *caller, in *SecretName) (*struct{}, error) {
	return nil, s.Retry(ctx, func() error {
		_, item, err := store.Load[[]byte](ctx, s.Keys, port.Consistent, store.SecretKey(c.tenant(), in.Name))
		if err != nil {
			return err
		}
		return s.Keys.Commit(ctx, port.Tx{item.Remove()})[0]
	})
}
