package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/shared/fraud/rules"
	"sluice/shared/payment"
	"sluice/tests/harness"
)

// says runs a command, and checks that it succeeds and prints each of the texts.
func says(t *testing.T, args []string, texts ...string) string {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), args, &out, t.Output()); err != nil {
		t.Fatalf("%v: %v", args, err)
	}
	for _, text := range texts {
		if !strings.Contains(out.String(), text) {
			t.Errorf("%v does not print %q:\n%s", args, text, &out)
		}
	}
	return out.String()
}

// fails runs a command, and checks that it fails with the text.
func fails(t *testing.T, args []string, text string) {
	t.Helper()
	if err := run(t.Context(), args, io.Discard, t.Output()); err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("%v: got %v, want %q", args, err, text)
	}
}

var words = strings.Fields

func TestTheDemoShowsEveryEnding(t *testing.T) {
	says(t, []string{"demo", "--exit"}, "settled", "AG01", "AM02", "AM04", "RR04", "FRAD", "AC04", "cancelled", "balance held")
}

func TestEverydayCommands(t *testing.T) {
	options := harness.Options(t)
	server := harness.Start(t, options)
	t.Setenv("SLUICE_URL", server.Target.URL)
	t.Setenv("SLUICE_KEY", server.Target.Credentials.Tenants["acme"][0])
	send := func(more string) []string {
		return append(words("send --account shop --iban DE89370400440532013000 "+more), "--payee", "Example Bicycles")
	}

	says(t, words("accounts open shop --name Example --currency eur"), "0.00 EUR")
	says(t, words("accounts deposit shop 1.250,00"), "balance 1,250.00 EUR")
	says(t, send("--amount 19.99 --rail Instant --reference a\x1b[2Jb"), "settled", "19.99 EUR", "a [2Jb")
	fails(t, send("--amount 1,000"), "--amount")
	fails(t, send("--amount 1 --currency xyz"), "--currency")
	var scheduled payment.Transfer
	harness.Must(t, json.Unmarshal([]byte(says(t, send("--json --amount 5 --execute-on "+server.Store.Clock.Now().AddDate(0, 1, 0).Format("2006-01-02")))), &scheduled))
	says(t, words("list --status scheduled"), scheduled.ID, "5.00 EUR")
	says(t, words("cancel "+scheduled.ID), "cancelled")
	says(t, words("status "+scheduled.ID), "cancelled CUST", "accepted")
	says(t, words("accounts"), "1,230.01 EUR")
	says(t, words("accounts statement shop"), "-19.99 EUR", "deposit")
	says(t, words("stats"), "settled", "19.99 EUR")
	says(t, words("review"), "None.")
	says(t, words("lists"), "No lists")
	says(t, words("smoke"), "cancelled")
	server.Stop(t)

	proposed := filepath.Join(t.TempDir(), "acme.yaml")
	harness.Must(t, os.WriteFile(proposed, []byte(`{id: acme, mode: sandbox, fraud: {rules: [{name: over-ten, when: "amount > 1000", action: review}]}}`), 0o600))
	var report rules.Report
	harness.Must(t, json.Unmarshal([]byte(says(t, []string{"backtest", proposed, "--data", options.Dir, "--json"})), &report))
	if report.Reviewed.Amounts["EUR"] != 1999 || report.Reviewed.Outcomes["settled"] != 1 || report.Passed.Count != 2 {
		t.Errorf("the backtest found %+v", report)
	}
	says(t, []string{"backtest", proposed, "--data", options.Dir}, "match over-ten (review)", "1 settled")
	fails(t, []string{"backtest", proposed, "--data", t.TempDir()}, "no transfer of tenant acme")
}
