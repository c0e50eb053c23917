package tenant

import (
	"maps"
	"regexp"
	"slices"
)

// SecretName matches the names that a tenant's file may give its secrets.
var SecretName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,63}$`)

// SecretUses maps the name of each secret in the file to the keys that name it.
func (s *Settings) SecretUses() map[string][]string {
	uses := map[string][]string{}
	use := func(key, name string) {
		if name != "" {
			uses[name] = append(uses[name], key)
		}
	}
	endpoint := func(key string, e *Endpoint) {
		if auth := e.Auth; auth != nil {
			use(key+".auth.bearer", auth.Bearer)
			use(key+".auth.client_cert", auth.ClientCert)
			use(key+".auth.ca", auth.CA)
			if auth.OAuth != nil {
				use(key+".auth.oauth.client_secret", auth.OAuth.ClientSecret)
			}
		}
	}
	if s.Gateway != nil {
		endpoint("gateway", &s.Gateway.Endpoint)
		use("gateway.callback_secret", s.Gateway.CallbackSecret)
	}
	if s.Ledger != nil {
		endpoint("ledger", s.Ledger)
	}
	for _, step := range slices.Sorted(maps.Keys(s.Checks)) {
		check := s.Checks[step]
		endpoint("checks."+step, &check.Endpoint)
		use("checks."+step+".callback_secret", check.CallbackSecret)
	}
	return uses
}
