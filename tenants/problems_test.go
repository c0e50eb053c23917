package tenants

import (
	"strings"
	"testing"
)

func refusal(t *testing.T, text string) string {
	t.Helper()
	s, err := Parse("t.yaml", []byte(text))
	if err == nil || s != nil {
		t.Fatalf("accepted %q", text)
	}
	return err.Error()
}

func TestOneMistakeGivesOneMessage(t *testing.T) {
	const live = "id: acme\nmode: live\n"
	limit := func(keys string) string { return minimal + "limits:\n  - {currency: EUR, " + keys + "}" }
	rule := func(when string) string {
		return minimal + "fraud:\n  rules:\n    - name: r\n      action: review\n      when: " + when
	}
	for _, c := range []struct{ text, want string }{
		{"", "1: the file is empty"},
		{"# only a comment\n", "1: the file is empty"},
		{"- a\n- b", `1: the file: must be lines of the form "key: value"`},
		{minimal + "---\n" + minimal, "4: a second YAML document"},
		{minimal + "name: M\xfcller", " is not UTF-8"},
		{minimal + strings.Repeat("#", maxFileSize), " is over the limit of 256 KB"},
		{minimal + "limits: " + strings.Repeat("[", 1000), "3: nested far deeper"},
		{minimal + "limits:\n" + strings.Repeat("- ", 1000), "4: nested far deeper"},
		{minimal + "throttle:\n\trate: 5", "4: not valid YAML"},
		{minimal + "throttle: {rate: 5", "3: not valid YAML"},
		{minimal + "mode: live", "3: mode: already set on line 2"},
		{minimal + "lanes: *n", "3: lanes: the alias has no anchor"},
		{minimal + "concurrency: &c\n  <<: *c", "3: concurrency: merges more than 8"},
		{"mode: sandbox", "1: id: is missing"},
		{"id: acme", "1: mode: is missing"},
		{"id: Acme_Bank\nmode: sandbox", `1: id: "Acme_Bank" is not an id`},
		{"id: " + strings.Repeat("a", 33) + "\nmode: sandbox", "1: id:"},
		{"id: acme\nmode: sandbx", `2: mode: "sandbx" is not allowed: did you mean "sandbox"?`},
		{minimal + "timezone: UTC", `3: timezone: unknown key: did you mean "time_zone"?`},
		{minimal + "time_zone: Berlin", `3: time_zone: "Berlin" is not a time zone`},
		{minimal + "time_zone: Local", "3: time_zone:"},
		{minimal + "name: [a]", "3: name: must be a single value"},
		{minimal + "lanes: 0", "3: lanes: 0 is out of range: use 1 to 256"},
		{minimal + "lanes: 257", "3: lanes: 257 is out of range"},
		{minimal + "throttle: 500", "3: throttle: must be lines"},
		{minimal + "throttle: {burst: 5}", "3: throttle.rate: is missing"},
		{minimal + "concurrency: {gatway: 4}", `3: concurrency.gatway: unknown key: did you mean "gateway"?`},
		{minimal + "concurrency: {api: 4}", "3: concurrency.api: unknown key: use one of default, entitlements"},
		{minimal + "concurrency: {default: 1001}", "3: concurrency.default: 1001 is out of range"},
		{minimal + "tier: small", "3: tier: only a pooled tenant"},
		{minimal + "isolation: pooled\ntier: huge", `4: tier: "huge" is not allowed: use one of small, medium`},
		{minimal + "isolation: pooled\nthrottle: {rate: 5}", "4: throttle: a pooled tenant"},
		{minimal + "retention: 5", `3: retention: "5" is not a duration`},
		{minimal + "limits: {currency: EUR}", "3: limits: must be a list"},
		{minimal + "limits:\n  - daily: 5", "4: limits[0].currency: is missing"},
		{minimal + "limits:\n  - currency: EURO", `4: limits[0].currency: "EURO" is not a currency`},
		{minimal + "limits:\n  - currency: EUR\n    daily:\n", "5: limits[0].daily: has no value"},
		{limit("daily: 10.50"), `4: limits[0].daily: "10.50" is not a whole number`},
		{limit("daily: 1.000"), `4: limits[0].daily: "1.000" is not a whole number`},
		{limit(`daily: "1,000"`), `4: limits[0].daily: "1,000" is not a whole number`},
		{limit("daily: 1,000"), "4: limits[0].000: a comma split a number"},
		{limit("daily: -1"), "4: limits[0].daily: -1 is out of range"},
		{limit("monthly: 9007199254740992"), "4: limits[0].monthly: 9007199254740992 is out of range"},
		{limit("per_transfer: 99999999999999999999"), "4: limits[0].per_transfer:"},
		{limit("channel: app"), `4: limits[0].channel: "app" is not allowed`},
		{limit("rail: sepa"), "4: limits[0].rail: \"sepa\" is not allowed: use one of instant, standard, wire"},
		{rule("amout > 5"), "7: fraud.rules[0].when: undeclared reference to 'amout'"},
		{rule("amount"), "7: fraud.rules[0].when: gives int"},
		{rule("!new_payee && amount > 5"), "7: YAML reads a value that starts with ! as a tag"},
		{minimal + "fraud:\n  rules:\n    - {name: r, when: duplicate}", "5: fraud.rules[0].action: is missing"},
		{live, "2: mode: a live tenant needs a gateway"},
		{live + "gateway: {url: 'http://pay.example.com'}", "3: gateway.url: a live tenant needs https"},
		{live + "gateway: {url: 'http://localhost'}", "3: gateway.url: a live tenant needs https"},
		{live + "gateway: {url: 'https://a.example'}\nledger: {url: 'http://b.example'}", "4: ledger.url: a live tenant needs https"},
		{minimal + "gateway: {url: 'http://a.example', auth: {bearer: token}}", "3: gateway.url: auth needs https"},
		{minimal + "gateway: {timeout: 5s}", "3: gateway.url: is missing: add it, or remove gateway"},
		{minimal + "gateway: {url: pay.example.com}", "3: gateway.url: is not a URL"},
		{minimal + "gateway: {url: 'https://a.example:99999'}", "3: gateway.url: is not a URL"},
		{minimal + "gateway: {url: 'https://a.example?v=1'}", "3: gateway.url: Sluice adds paths"},
		{minimal + "gateway: {url: 'https://a.example', timeout: 21s}", "3: gateway.timeout: 21s is out of range: use 1ms to 20s"},
		{minimal + "gateway: {url: 'https://a.example', protocol: xml}", "3: gateway.protocol:"},
		{minimal + "checks:\n  balance: {url: 'https://a.example'}", "4: checks.balance: unknown key"},
		{minimal + "checks:\n  fraud:\n", "4: checks.fraud.url: is missing"},
		{minimal + "checks:\n  fraud: {url: 'https://a.example', instead: maybe}", "4: checks.fraud.instead:"},
	} {
		if got := refusal(t, c.text); !strings.HasPrefix(got, "t.yaml:"+c.want) || strings.Contains(got, "\n") {
			t.Errorf("%.200q\n got %s\nwant t.yaml:%s", c.text, got, c.want)
		}
	}
}

func TestAllProblemsAtOnceInLineOrder(t *testing.T) {
	got := refusal(t, "lanes: 0\r\n# comment\r\nid: acme\r\n\r\nmode: test\r\ncolour: red\r\nid: b\r\n")
	var lines []string
	for message := range strings.Lines(got) {
		lines = append(lines, strings.Split(message, ":")[1])
	}
	if strings.Join(lines, " ") != "1 5 6 7" {
		t.Errorf("got %s", got)
	}
}

func TestPastedSecretIsRefusedAndNotRepeated(t *testing.T) {
	for _, pasted := range []string{"Invented_Value_1", strings.Repeat("ab12", 8), "00000000-1111-2222-3333-444444444444"} {
		for _, endpoint := range []string{
			"{url: 'https://a.example', auth: {bearer: %}}",
			"{url: 'https://a.example', auth: %}",
			"{url: 'https://a.example', auth: {oauth: {token_url: 'https://b.example', client_id: a, client_secret: %}}}",
			"{url: 'https://user:%@a.example'}",
			"{url: 'https://a.example/?api_key=%'}",
			"{url: 'https://a.example', auth: {bearer: %",
		} {
			got := refusal(t, minimal+"checks:\n  fraud: "+strings.ReplaceAll(endpoint, "%", pasted))
			if strings.Contains(got, pasted) {
				t.Errorf("repeated in %s", got)
			}
		}
	}
}
