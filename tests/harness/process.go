package harness

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"sluice/cmd/sluice/server"
	"sluice/tests/e2e"
)

// Build compiles the sluice command. Go's cache makes this a link at most.
func Build(t testing.TB) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "sluice")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "sluice/cmd/sluice").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return binary
}

// Process is a running sluice up.
type Process struct {
	*exec.Cmd
	e2e.Target
}

var address = regexp.MustCompile(`https?://[0-9.:]+[0-9]`)

// Up starts the binary on a free loopback port, and returns once it serves. The test's end kills it.
func Up(t testing.TB, binary, dataDir, tenantsDir string, flags ...string) *Process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"up", "--listen", "127.0.0.1:0", "--data", dataDir, "--tenants", tenantsDir}, flags...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	Must(t, err)
	Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it was killed, or has been waited for
	line, err := bufio.NewReader(out).ReadString('\n')
	Must(t, err)
	credentials, err := server.ReadCredentials(dataDir)
	Must(t, err)
	return &Process{cmd, e2e.Target{URL: address.FindString(line), Credentials: credentials}}
}
