package porttest

import (
	"bytes"
	"slices"
	"testing"

	"sluice/shared/port"
	"sluice/shared/tenant"
)

// Wrapper checks a master key.
func Wrapper(t *testing.T, wrapper port.Wrapper) {
	t.Helper()
	key := randomBytes(32)
	wrapped, err := wrapper.Wrap(t.Context(), "acme", key)
	must(t, err)
	if bytes.Contains(wrapped, key) {
		t.Error("the wrapped key contains the plain one")
	}
	if got, err := wrapper.Unwrap(t.Context(), "acme", wrapped); err != nil || !bytes.Equal(got, key) {
		t.Errorf("unwrap gave another key, or %v", err)
	}
	if _, err := wrapper.Unwrap(t.Context(), "globex", wrapped); err == nil {
		t.Error("a key was unwrapped under another label")
	}
	altered := bytes.Clone(wrapped)
	altered[len(altered)-1] ^= 1
	for _, damaged := range [][]byte{altered, wrapped[:3], nil} {
		if _, err := wrapper.Unwrap(t.Context(), "acme", damaged); err == nil {
			t.Errorf("a damaged key of %d bytes was unwrapped", len(damaged))
		}
	}
}

// Tenants checks a source that holds exactly the given tenants.
func Tenants(t *testing.T, tenants port.Tenants, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if got, err := tenants.Get(t.Context(), id); err != nil || got.ID != id || got.Zone() == nil {
			t.Errorf("tenant %s: got %+v, %v; want its completed settings", id, got, err)
		}
	}
	for _, id := range []string{unique(), "", "no such/tenant"} {
		_, err := tenants.Get(t.Context(), id)
		wantErr(t, "tenant "+id, err, port.ErrNotFound)
	}
	all, err := tenants.List(t.Context())
	must(t, err)
	if !slices.EqualFunc(all, slices.Sorted(slices.Values(ids)), func(s *tenant.Settings, id string) bool { return s.ID == id }) {
		t.Errorf("listed %d tenants, want %q sorted", len(all), ids)
	}
}
