package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/tests/harness"
)

func TestPlanTakesARateOrTenantsAndOtherPrices(t *testing.T) {
	says(t, strings.Fields("plan --rate 1400"), "tenant-10", "First quota", "DynamoDB write units")
	says(t, []string{"plan", harness.TenantsDir(t), "--rate", "100", "--json"}, `"tenant": "globex"`, `"quotas"`)

	prices := filepath.Join(t.TempDir(), "prices.yaml")
	harness.Must(t, os.WriteFile(prices, []byte("dashboard: 123456\n"), 0o600))
	says(t, []string{"plan", "--rate", "0", "--prices", prices}, "123,456.00")
}
