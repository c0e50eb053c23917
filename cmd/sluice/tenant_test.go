package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/functions/api"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// administrator runs commands, and checks what they print or why they fail.
type administrator struct{ *testing.T }

func (a administrator) sees(want string, args ...string) string {
	a.Helper()
	var out bytes.Buffer
	if err := run(a.Context(), args, &out, io.Discard); err != nil || !strings.Contains(out.String(), want) {
		a.Fatalf("%v: got %q and %v, want %q", args, &out, err, want)
	}
	return out.String()
}

func (a administrator) fails(want string, args ...string) {
	a.Helper()
	if err := run(a.Context(), args, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
		a.Fatalf("%v: got %v, want %q", args, err, want)
	}
}

func TestATenantsLifeFromTheCommandLine(t *testing.T) {
	a, dir, export := administrator{t}, filepath.Join(t.TempDir(), "tenants"), filepath.Join(t.TempDir(), "export")
	a.sees("shop.yaml", "tenant", "add", "shop", "--tenants", dir, "--name", "Shop: \"the\" #1\nmode: live")
	a.sees("007.yaml", "tenant", "add", "007", "--tenants", dir, "--pooled")
	a.fails("already", "tenant", "add", "shop", "--tenants", dir)
	a.fails("gateway", "tenant", "add", "bank", "--tenants", dir, "--mode", "live")
	a.fails("id", "tenant", "add", "../escape", "--tenants", dir)
	a.sees("shop  sandbox", "tenant", "validate", dir)

	options := harness.Options(t)
	options.TenantsDir = dir
	server := harness.Start(t, options)
	s := server.Session(t, "shop")
	account := s.Account(100)
	s.Ends(e2e.Request(account, 60), saga.Settled, "")
	t.Setenv("SLUICE_URL", s.Target.URL)
	t.Setenv("SLUICE_KEY", s.Credentials.Operator)

	var key api.IssuedKey
	harness.Must(t, json.Unmarshal([]byte(a.sees("sk_test_shop_", "--json", "keys", "create", "--tenant", "shop", "--holder", "Ann Example", "--roles", "read,admin")), &key))
	a.sees("admin,read", "keys", "me", "--key", key.Key)
	a.sees("shown once", "keys", "rotate", "--key", key.Key)
	a.sees("expiring", "keys", "list", "--tenant", "shop")
	a.sees("ended", "keys", "revoke", key.ID, "--tenant", "shop")
	a.sees("sk_op_", "keys", "create", "--operator", "--holder", "Second Operator")
	a.sees("Generation 2", "tenant", "rotate-key", "--tenant", "shop")
	a.sees("suspended", "tenant", "suspend", "shop")
	a.sees("active", "tenant", "resume", "shop")
	a.sees("draining", "tenant", "drain", "shop")
	a.sees("draining", "tenant", "list")
	a.fails("0.40 EUR", "tenant", "remove", "shop")
	a.sees(`"action":"drain-tenant"`, "audit", "export", "--tenant", "shop")
	a.fails("--yes", "accounts", "erase", account, "--key", s.Key)
	a.sees("destroyed", "accounts", "erase", server.Session(t, "007").Account(0), "--yes", "--key", s.Credentials.Tenants["007"][0])

	a.sees("transfers.jsonl", "tenant", "export", "--into", export, "--key", s.Key)
	a.fails("new folder", "tenant", "export", "--into", export, "--key", s.Key)
	for name, lines := range map[string]int{"accounts": 1, "transfers": 1, "statements": 2, "keys": 5} {
		if file, err := os.ReadFile(filepath.Join(export, name+".jsonl")); err != nil || bytes.Count(file, []byte("\n")) != lines {
			t.Errorf("%s: %v\n%s", name, err, file)
		}
	}

	server.Stop(t)
	harness.Must(t, os.Remove(filepath.Join(dir, "shop.yaml")))
	a.fails("still has money", "tenant", "validate", dir, "--data", options.Dir)
	a.sees("sk_op_", "keys", "bootstrap", "--data", options.Dir)
	a.sees(`"action":"sluice keys bootstrap"`, "audit", "export", "--operator", "--data", options.Dir)
}
