package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"sluice/tests/harness"
)

func TestOrdinaryMistakesAreToldTheFix(t *testing.T) {
	options := harness.Options(t)
	server := harness.Start(t, options)
	address, keys := server.Target.URL, server.Target.Credentials
	t.Setenv("SLUICE_URL", address)
	t.Setenv("SLUICE_KEY", keys.Tenants["acme"][0]+"\n")
	t.Chdir(t.TempDir())
	inUse := " --listen " + strings.TrimPrefix(address, "http://")

	fails(t, words("up"+inUse), "sluice tenant add")
	says(t, words("tenant add shop"))
	fails(t, words("up"+inUse), "--listen")
	if _, err := os.Stat("sluice-data"); err == nil {
		t.Error("a server that could not start left a data folder")
	}
	fails(t, words("list --key wrong"), "SLUICE_KEY")
	fails(t, words("list --key "+keys.Operator), "sluice keys me")
	fails(t, words("secret --key "+keys.Operator), "--tenant ID")
	fails(t, words("list --url "+strings.TrimPrefix(address, "http://")), "a whole address")

	says(t, words("list --tenant acme"), "None.")
	for _, command := range []string{"list --tenant globex", "pause --tenant globex", "keys --tenant globex", "tenant status globex"} {
		fails(t, words(command), "cannot act on another")
	}
	server.Stop(t)
	says(t, []string{"audit", "export", "--tenant", "globex", "--data", options.Dir})
	fails(t, words("list"), "sluice up")
}

// A proxy that redirects to https would turn the POST into a GET of the list.
func TestARedirectedPaymentIsNotReportedAsSent(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
		} else {
			_, _ = w.Write([]byte(`{"data": []}`))
		}
	}))
	defer proxy.Close()
	fails(t, words("send --account a --amount 1 --currency EUR --payee Example --url "+proxy.URL), "redirects to "+proxy.URL)
}
