package lists_test

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/shared/screening/lists"
)

func TestRefresh(t *testing.T) {
	bodies := files{"/un": unXML, "/eu": gzipped(t, euXML), "/cut": euXML[:200], "/page": "<html>Sign in</html>", "/dropped": euXML}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for path, body := range bodies {
			if path == r.URL.Path {
				if path == "/dropped" {
					w.Header().Set("Content-Length", "99999")
				}
				_, _ = io.WriteString(w, body)
				return
			}
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	sources := func(euPath string) []lists.Source {
		return []lists.Source{{List: lists.UN, URL: server.URL + "/un"}, {List: lists.EU, URL: server.URL + euPath}}
	}

	ix, err := lists.Refresh(t.Context(), server.Client(), sources("/eu"), nil)
	if err != nil || !maps.Equal(ix.Counts(), map[string]int{lists.UN: 1, lists.EU: 1}) {
		t.Fatalf("first refresh: %v", err)
	}
	if _, err := lists.Refresh(t.Context(), server.Client(), sources("/eu"), map[string]int{lists.EU: 2}); !errors.Is(err, lists.ErrShrunk) {
		t.Errorf("halved list: error = %v", err)
	}
	for path, want := range map[string]string{
		"/cut": "truncated", "/dropped": "truncated", "/page": "not a sanctions list", "/down": "503", "/un": "no EU entries",
	} {
		if ix, err := lists.Refresh(t.Context(), server.Client(), sources(path), nil); ix != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", path, err, want)
		}
	}
}

func TestAccept(t *testing.T) {
	type counts = map[string]int
	for _, c := range []struct {
		previous, next counts
		ok             bool
	}{
		{nil, counts{"UN": 1}, true},
		{nil, nil, false},
		{counts{"UN": 1000}, counts{"UN": 900, "EU": 5}, true},
		{counts{"UN": 1000}, counts{"UN": 899, "EU": 5000}, false},
		{counts{"UN": 1000, "EU": 5}, counts{"UN": 1000}, false},
	} {
		if err := lists.Accept(c.previous, c.next); (err == nil) != c.ok {
			t.Errorf("Accept(%v, %v) = %v", c.previous, c.next, err)
		}
	}
}
