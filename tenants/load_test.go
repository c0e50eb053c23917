package tenants

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"sluice/shared/tenant"
)

const example = `id: acme
mode: sandbox                  # or live
lanes: 4
throttle: {rate: 500, burst: 1000}        # a comment
concurrency: {default: 8, gateway: 4}
limits:                        # minor units
  - {currency: EUR, channel: mobile, rail: instant, per_transfer: 100000, daily: 500000}
fraud:
  rules:                       # CEL
    - {name: large-first-payment, when: "new_payee && amount > 500000 && count_1h > 3", action: review}
gateway: {url: "http://127.0.0.1:9000", timeout: 5s}
checks:
  fraud: {url: "http://127.0.0.1:9001/score", timeout: 2s}
`

const minimal = "id: acme\nmode: sandbox\n"

func mustParse(t *testing.T, text string) *tenant.Settings {
	t.Helper()
	s, err := Parse("t.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestExample(t *testing.T) {
	want := &tenant.Settings{
		ID: "acme", Mode: tenant.Sandbox, Lanes: 4,
		Throttle:    &tenant.Throttle{Rate: 500, Burst: 1000},
		Concurrency: map[string]int{"default": 8, "gateway": 4},
		Limits: []tenant.Limit{
			{Currency: "EUR", Channel: "mobile", Rail: "instant", PerTransfer: new(int64(100000)), Daily: new(int64(500000))},
		},
		Fraud: tenant.Fraud{Rules: []tenant.Rule{
			{Name: "large-first-payment", When: "new_payee && amount > 500000 && count_1h > 3", Action: "review"},
		}},
		Gateway: &tenant.Gateway{Endpoint: tenant.Endpoint{URL: "http://127.0.0.1:9000"}},
		Checks: map[string]tenant.Check{
			"fraud": {Endpoint: tenant.Endpoint{URL: "http://127.0.0.1:9001/score", Timeout: tenant.Duration(2 * time.Second)}},
		},
	}
	if err := want.Complete(); err != nil {
		t.Fatal(err)
	}
	if got := mustParse(t, example); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := mustParse(t, example)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(example)
	if err != nil {
		t.Fatal(err)
	}
	asJSON, err := json.MarshalIndent(want, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(example) }
	for name, text := range map[string]string{
		"BOM and CRLF":     "\uFEFF" + edit("\n", "\r\n"),
		"UTF-16":           utf16,
		"JSON":             string(asJSON),
		"letter case":      edit("EUR", "eur", "sandbox", "SANDBOX", "mobile", "Mobile", "review", "Review", "5s", "5S"),
		"numbers":          edit("100000", "100_000", "daily: 500000", `daily: "500000"`, "burst: 1000", "burst: 01000"),
		"document markers": "%YAML 1.2\n---\n" + example + "...\n",
		"trailing marker":  "# title\n---\n" + example + "---\n# nothing more\n",
		"blank lines":      edit("\n", "  \n\n"),
		"trailing slash":   edit(":9000", ":9000/"),
		"no-break spaces":  edit(": ", ":\u00a0"),
		"anchors":          edit("lanes: 4", "lanes: &n 4", "gateway: 4", "gateway: *n"),
	} {
		t.Run(name, func(t *testing.T) {
			if got := mustParse(t, text); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestMergedKeysYieldToOwnKeys(t *testing.T) {
	s := mustParse(t, minimal+"limits:\n  - &base {currency: EUR, daily: 5}\n  - <<: *base\n    currency: USD\n")
	if l := s.Limits[1]; l.Currency != "USD" || *l.Daily != 5 {
		t.Errorf("got %+v", l)
	}
}

func TestOnlyAnEmptyListTurnsFraudRulesOff(t *testing.T) {
	for text, isDefault := range map[string]bool{"": true, "fraud:": true, "fraud:\n  rules:\n": true, "fraud: {rules: []}": false} {
		if got := mustParse(t, minimal+text).Fraud.Rules; (got == nil) != isDefault {
			t.Errorf("%q gave %#v", text, got)
		}
	}
}

func TestLiveTenant(t *testing.T) {
	s := mustParse(t, `id: 007
mode: live
gateway:
  url: https://pay.example.com/v1
  auth:
    oauth: {token_url: "https://id.example.com/token", client_id: 0123, client_secret: gateway-oauth-2026, scopes: [pay]}
checks:
  sanctions: {url: "http://[::1]:9000/screen?list=all", instead: true}
fraud:
  rules:
    - name: folded
      when: >
        major > 10
        && !new_payee
      action: shadow
`)
	if s.ID != "007" || s.Gateway.Auth.OAuth.ClientID != "0123" || !s.Checks["sanctions"].Instead ||
		s.Fraud.Rules[0].When != "major > 10 && !new_payee" {
		t.Errorf("got %+v", s)
	}
}

func TestSamples(t *testing.T) {
	all, err := LoadFS(Samples())
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, s := range all {
		ids = append(ids, s.ID)
		if s.Mode != tenant.Sandbox || s.Gateway != nil || s.Checks != nil {
			t.Errorf("the sample %s reaches outside the simulator", s.ID)
		}
	}
	if got := strings.Join(ids, " "); got != "acme globex initech" {
		t.Errorf("got %s", got)
	}
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLoadDir(t *testing.T) {
	dir := folder(t, map[string]string{"a.yaml": "id: zeta\nmode: sandbox", "b.YML": minimal, "._a.yaml": "\x00", "notes.txt": "?"})
	all, err := LoadDir(dir)
	if err != nil || len(all) != 2 || all[0].ID != "acme" || all[1].ID != "zeta" || all[0].Zone() != time.UTC {
		t.Errorf("got %v, %v", all, err)
	}
	if s, err := LoadFile(filepath.Join(dir, "a.yaml")); err != nil || s.ID != "zeta" {
		t.Errorf("got %v, %v", s, err)
	}
	if _, err := LoadFile(filepath.Join(dir, "c.yaml")); err == nil || !strings.Contains(err.Error(), "c.yaml: cannot be read") {
		t.Errorf("got %v", err)
	}
}

func TestLoadDirRefuses(t *testing.T) {
	for want, dir := range map[string]string{
		`a.yaml also has the id "acme"`: folder(t, map[string]string{"a.yaml": minimal, "b.yaml": minimal}),
		"b.yaml:3: lanes":               folder(t, map[string]string{"a.yaml": "", "b.yaml": minimal + "lanes: 0"}),
		"no tenants":                    folder(t, nil),
		"absent: no tenants":            filepath.Join(t.TempDir(), "absent"),
	} {
		if all, err := LoadDir(dir); all != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(example)
	f.Add(minimal + "limits:\n  - &a {currency: EUR}\n  - <<: [*a]\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse("t.yaml", []byte(text))
		if err != nil && !strings.HasPrefix(err.Error(), "t.yaml:") || err == nil && !idPattern.MatchString(s.ID) {
			t.Errorf("got %v, %v", s, err)
		}
	})
}
