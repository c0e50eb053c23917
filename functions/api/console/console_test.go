package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func get(t *testing.T, target, etag string) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	Register(mux)
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil)
	r.Header.Set("If-None-Match", etag)
	mux.ServeHTTP(w, r)
	return w
}

func TestEveryFileIsServedUnderThePolicyAndItsImportsExist(t *testing.T) {
	imports := regexp.MustCompile(`from '([^']+)';`)
	err := fs.WalkDir(assets, "assets", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := strings.TrimSuffix(strings.Replace(name, "assets", "/console", 1), "/index.html")
		w := get(t, target, "")
		if w.Code != http.StatusOK || w.Header().Get("Content-Type") == "" || !strings.Contains(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %d %v", target, w.Code, w.Header())
		}
		if again := get(t, target, w.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s with its ETag: %d", target, again.Code)
		}
		for _, match := range imports.FindAllStringSubmatch(w.Body.String(), -1) {
			if get(t, path.Join(path.Dir(target), match[1]), "").Code != http.StatusOK {
				t.Errorf("%s imports %s, which is not served", target, match[1])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRedirectsStayUnderAStage(t *testing.T) {
	for from, to := range map[string]string{"/": "console", "/console/": "../console", "/console/index.html": "../console"} {
		if w := get(t, from, ""); w.Code != http.StatusFound || w.Header().Get("Location") != to {
			t.Errorf("%s: %d to %q", from, w.Code, w.Header().Get("Location"))
		}
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	for _, target := range []string{"/console/missing.js", "/console/pages", "/console/pages/", "/console/..%2Fconsole.go"} {
		if w := get(t, target, ""); w.Code != http.StatusNotFound {
			t.Errorf("%s: %d", target, w.Code)
		}
	}
}
