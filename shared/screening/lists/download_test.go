package lists_test

import (
	"errors"
	"fmt"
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

func TestAListMayLoseATenth(t *testing.T) {
	var nine strings.Builder
	for n := range 9 {
		fmt.Fprintf(&nine, `<sanctionEntity logicalId="%d"><nameAlias wholeName="Invented"/></sanctionEntity>`, n)
	}
	dir := folder(t, files{"eu.xml": "<export>" + nine.String() + "</export>", "un.xml": unXML})
	for _, c := range []struct {
		previous map[string]int
		want     error
	}{
		{nil, nil},
		{map[string]int{lists.EU: 10}, nil},
		{map[string]int{lists.EU: 11}, lists.ErrShrunk},
		{map[string]int{lists.EU: 1, lists.UK: 1}, lists.ErrShrunk},
	} {
		if _, _, err := lists.RefreshFromDir(dir, c.previous); !errors.Is(err, c.want) {
			t.Errorf("after %v: got %v, want %v", c.previous, err, c.want)
		}
	}
}
