package localstack

import "testing"

func TestOnlyLoopbackURLsAreUsed(t *testing.T) {
	for raw, want := range map[string]string{
		"http://127.0.0.1:4566":             "http://127.0.0.1:4566",
		"http://127.0.0.1:4566/":            "http://127.0.0.1:4566",
		"http://localhost:4566":             "http://127.0.0.1:4566",
		"http://[::1]:4566":                 "http://[::1]:4566",
		"127.0.0.1:4566":                    "",
		"http://192.0.2.1:4566":             "",
		"http://localhost.example.invalid":  "",
		"http://127.0.0.1@example.invalid/": "",
	} {
		got, err := loopbackURL(raw)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("loopbackURL(%q) = %q, %v; want %q", raw, got, err, want)
		}
	}
}
