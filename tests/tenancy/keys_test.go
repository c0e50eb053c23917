package tenancy

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"sluice/shared/bank"
	"sluice/shared/port"
	"sluice/shared/tenant"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestOnePersonCannotBeTwo(t *testing.T) {
	t.Parallel()
	first := harness.Start(t, harness.Options(t, sandbox("acme"))).Session(t, "acme")
	operator, account := operatorOf(first, "acme"), first.Account(10_000)
	inReview := func(s *e2e.Session) string {
		return s.Ends(e2e.Request(account, 1, e2e.Listed()), saga.InReview, saga.CodeSanctions).ID
	}
	person := func(name string) *e2e.Session { return mint(operator, name, access.TenantRoles...) }
	rotated := func(by, whose *e2e.Session) *e2e.Session {
		return by.WithKey(post[api.IssuedKey](by, "/v1/keys/"+get[api.Me](whose, "/v1/me").KeyID+"/rotate", nil).Key)
	}
	ann, bob := person("Ann Example"), person("Bob Example")
	for name, pair := range map[string][2]*e2e.Session{
		"a key minted under another name":    {ann, mint(ann, "Somebody Else", access.TenantRoles...)},
		"a key minted by a minted key":       {ann, mint(mint(ann, "x", access.TenantRoles...), "y", access.TenantRoles...)},
		"someone else's key, rotated":        {ann, rotated(ann, person("Cy Example"))},
		"one's own key, rotated":             {ann, ann.WithKey(post[api.IssuedKey](ann, "/v1/me/rotate", nil).Key)},
		"another case and spacing":           {ann, person(" ANN  example")},
		"wide letters and invisible ones":    {ann, person("Ａnn\u200bExample\ufe0f")},
		"a key received from an admin":       {bob, mint(first, "bob example", access.TenantRoles...)},
		"keys from two admins to one holder": {mint(first, "Di", access.TenantRoles...), mint(bob, "Di", access.TenantRoles...)},
	} {
		t.Log(name)
		for _, order := range [][2]*e2e.Session{pair, {pair[1], pair[0]}} {
			first.Refused(order[1].Decide(inReview(order[0]), "approve"), http.StatusForbidden)
			id := inReview(first.Person(2))
			first.Must(order[0].Decide(id, "approve"))
			first.Refused(order[1].Decide(id, "approve"), http.StatusForbidden)
		}
	}
	id := inReview(first)
	first.Must(ann.Decide(id, "approve"))
	first.Must(rotated(operator, bob).Decide(id, "approve"))
	first.Rests(id, saga.Settled, "")

	admin := mint(operator, "Ed", access.Admin)
	first.Refused(try(admin, "/v1/keys", newKey("Ed", access.Review)), http.StatusForbidden, "review role")
	first.Refused(try(admin, "/v1/keys/"+get[api.Me](first, "/v1/me").KeyID+"/rotate", nil), http.StatusForbidden, "review role")
	first.Refused(try(admin, "/v1/keys", newKey("Ed", access.Operator)), http.StatusUnprocessableEntity)
	first.Refused(try(admin, "/v1/keys", newKey(" \u200b", access.Read)), http.StatusUnprocessableEntity, "holder")
}

func TestALiveTenantsKeysAreIssuedRotatedAndRevoked(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t, sandbox("acme"), "id: bank\nmode: live\nname: Example Bank\ntime_zone: Asia/Tokyo\ngateway: {url: 'http://127.0.0.1:1'}"))
	s := server.Session(t, "acme")
	old := mint(operatorOf(s, "bank"), "Ann Example", access.Admin)
	me := get[api.Me](old, "/v1/me")
	if len(server.Target.Credentials.Tenants["bank"]) > 0 || !strings.HasPrefix(old.Key, "sk_live_bank_") ||
		me.Holder != "Ann Example" || me.Name != "Example Bank" || me.Mode != "live" || me.TimeZone != "Asia/Tokyo" {
		t.Fatalf("the key %.13s is %+v", old.Key, me)
	}
	s.Refused(try(old, "/v1/me/rotate", api.KeyRotation{Overlap: "31d"}), http.StatusUnprocessableEntity, "overlap")
	next := s.WithKey(post[api.IssuedKey](old, "/v1/me/rotate", api.KeyRotation{Overlap: "1h"}).Key)
	s.Refused(try(old, "/v1/me/rotate", nil), http.StatusConflict, "already")
	for _, key := range list[api.IssuedKey](old, "/v1/keys") {
		if key.Key != "" || (key.Status == "expiring") != (key.ID == me.KeyID) {
			t.Errorf("listed %+v", key)
		}
	}
	post[api.IssuedKey](next, "/v1/keys/"+me.KeyID+"/revoke", nil)
	s.Refused(old.Get(t.Context(), "/v1/me", nil), http.StatusUnauthorized)
	post[api.IssuedKey](next, "/v1/me/rotate", api.KeyRotation{Overlap: "0s"})
	s.Refused(next.Get(t.Context(), "/v1/me", nil), http.StatusUnauthorized)
}

// strictTenants fails the test when settings are read for anyone but acme.
type strictTenants struct {
	port.Tenants
	t *testing.T
}

func (s strictTenants) Get(ctx context.Context, id string) (*tenant.Settings, error) {
	if id != "acme" {
		s.t.Errorf("a stranger had the settings of %q read", id)
	}
	return s.Tenants.Get(ctx, id)
}

func TestAnInventedTenantCostsNoReadOfSettings(t *testing.T) {
	t.Parallel()
	running := harness.Start(t, harness.Options(t, sandbox("acme")))
	platform := running.Engine.Platform
	platform.Tenants = strictTenants{platform.Tenants, t}
	s := throughAPI(running.Session(t, "acme"), platform)
	s.Refused(s.WithKey(strings.Replace(s.Key, "acme", "nobody", 1)).Get(t.Context(), "/v1/me", nil), http.StatusUnauthorized)
	s.Refused(try(s.WithKey(""), bank.GatewayCallbackPath("nobody"), map[string]string{"id": "tr_1"}), http.StatusUnauthorized)
	s.Must(s.Get(t.Context(), "/v1/me", nil))
}
