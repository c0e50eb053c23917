package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"sluice/functions/api"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestATenantsLifeFromTheCommandLine(t *testing.T) {
	dir, export := filepath.Join(t.TempDir(), "tenants"), filepath.Join(t.TempDir(), "export")
	says(t, []string{"tenant", "add", "shop", "--tenants", dir, "--name", "Shop: \"the\" #1\nmode: live"}, "shop.yaml")
	says(t, []string{"tenant", "add", "007", "--tenants", dir, "--pooled"}, "007.yaml")
	fails(t, []string{"tenant", "add", "shop", "--tenants", dir}, "already")
	fails(t, []string{"tenant", "add", "bank", "--tenants", dir, "--mode", "live"}, "gateway")
	fails(t, []string{"tenant", "add", "../escape", "--tenants", dir}, "id")
	says(t, []string{"tenant", "validate", dir}, "shop  sandbox")

	says(t, []string{"tenant", "validate", "007", "--tenants", dir}, "pooled")

	options := harness.Options(t)
	options.TenantsDir = dir
	server := harness.Start(t, options)
	s := server.Session(t, "shop")
	account := s.Account(100)
	s.Ends(e2e.Request(account, 60), saga.Settled, "")
	t.Setenv("SLUICE_URL", s.Target.URL)
	t.Setenv("SLUICE_KEY", s.Credentials.Operator)

	var key api.IssuedKey
	harness.Must(t, json.Unmarshal([]byte(says(t, []string{"--json", "keys", "create", "--tenant", "shop", "--holder", "Ann Example", "--roles", "read,admin"}, "sk_test_shop_")), &key))
	says(t, []string{"keys", "me", "--key", key.Key}, "admin,read")
	says(t, []string{"keys", "rotate", "--key", key.Key}, "shown once")
	says(t, words("keys list --tenant shop"), "expiring")
	says(t, []string{"keys", "revoke", key.ID, "--tenant", "shop"}, "ended")
	says(t, []string{"keys", "create", "--operator", "--holder", "Second Operator"}, "sk_op_")
	says(t, words("tenant rotate-key --tenant shop"), "Generation 2")
	says(t, words("tenant suspend shop"), "suspended")
	says(t, words("tenant resume shop"), "active")
	says(t, words("tenant drain shop"), "draining")
	says(t, words("tenant status shop"), "draining")
	says(t, words("tenant list"), "draining")
	fails(t, words("tenant remove shop"), "0.40 EUR")
	says(t, words("audit export --tenant shop"), `"action":"drain-tenant"`)
	fails(t, []string{"accounts", "erase", account, "--key", s.Key}, "--yes")
	says(t, []string{"accounts", "erase", server.Session(t, "007").Account(0), "--yes", "--key", s.Credentials.Tenants["007"][0]}, "destroyed")

	says(t, []string{"tenant", "export", "--into", export, "--key", s.Key}, "transfers.jsonl")
	fails(t, []string{"tenant", "export", "--into", export, "--key", s.Key}, "new folder")
	for name, lines := range map[string]int{"accounts": 1, "transfers": 1, "statements": 2, "keys": 5} {
		if file, err := os.ReadFile(filepath.Join(export, name+".jsonl")); err != nil || bytes.Count(file, []byte("\n")) != lines {
			t.Errorf("%s: %v\n%s", name, err, file)
		}
	}

	server.Stop(t)
	harness.Must(t, os.Remove(filepath.Join(dir, "shop.yaml")))
	fails(t, []string{"tenant", "validate", dir, "--data", options.Dir}, "still has money")
	says(t, []string{"keys", "bootstrap", "--data", options.Dir}, "sk_op_")
	says(t, []string{"audit", "export", "--operator", "--data", options.Dir}, `"action":"sluice keys bootstrap"`)
}
