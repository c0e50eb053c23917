package main

import (
	"path/filepath"
	"strings"
	"testing"

	"sluice/cmd/sluice/server"
	"sluice/tests/harness"
)

func TestBenchUsesASandboxOfACredentialsFile(t *testing.T) {
	options := harness.Options(t)
	url := harness.Start(t, options).Target.URL
	args := strings.Fields("bench --tenant globex --rate 100 --duration 100ms --accounts 2 --plain --url " + url)
	args = append(args, "--credentials", filepath.Join(options.Dir, server.CredentialsFile))
	says(t, args, "globex", "The books agree")

	// The sample's limits allow no yen, so nothing ends as it should.
	if err := run(t.Context(), append(args, "--currency", "JPY"), t.Output(), t.Output()); err == nil || !strings.Contains(err.Error(), "ended rejected AM03") {
		t.Errorf("got %v", err)
	}
}
