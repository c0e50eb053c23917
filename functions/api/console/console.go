// Package console serves the web console's files. They hold no data: the pages get that from the API, with a key.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"

	"sluice/shared/money"
)

//go:embed assets
var assets embed.FS

// Trusted Types make the browser refuse innerHTML and its like, so users' text cannot become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

var headers = map[string]string{
	"Content-Security-Policy":      policy,
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Referrer-Policy":              "no-referrer",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Permissions-Policy":           "camera=(), geolocation=(), microphone=(), payment=(), usb=()",
	"Cache-Control":                "no-cache", // checked by ETag, so that a release never mixes with the last one's modules
}

// The system's own table may call a module text/plain, which a browser will not run.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// Register adds the console's routes. Every address in them is relative, since on AWS they may sit under a stage's name.
func Register(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", redirect("console"))
	mux.HandleFunc("GET /console/{$}", redirect("../console"))
	mux.HandleFunc("GET /console", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "index.html") })
	mux.HandleFunc("GET /console/{file...}", func(w http.ResponseWriter, r *http.Request) {
		if name := r.PathValue("file"); name == "index.html" {
			redirect("../console")(w, r)
		} else {
			serve(w, r, name)
		}
	})
}

// redirect keeps its target relative, which http.Redirect would not.
func redirect(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
}

func serve(w http.ResponseWriter, r *http.Request, name string) {
	for header, value := range headers {
		w.Header().Set(header, value)
	}
	content, err := read(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

func read(name string) ([]byte, error) {
	if name != "currencies.js" {
		return fs.ReadFile(assets, "assets/"+name)
	}
	// A browser's own digits are CLDR's, which differ from ISO 4217's for some currencies.
	digits, err := json.Marshal(money.AllDigits())
	return fmt.Appendf(nil, "export const digits = %s;\n", digits), err
}
