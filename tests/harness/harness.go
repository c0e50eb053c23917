// Package harness starts Sluice for tests: in the test's process, or as the real binary.
package harness

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"sluice/cmd/sluice/server"
	"sluice/shared/platform/embedded"
	"sluice/tenants"
	"sluice/tests/e2e"
)

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TenantsDir writes tenants' files to a new folder; with none given, the samples.
func TenantsDir(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	if len(files) == 0 {
		Must(t, os.CopyFS(dir, tenants.Samples()))
	}
	for i, file := range files {
		Must(t, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)+".yaml"), []byte(file), fs.FileMode(0o600)))
	}
	return dir
}

// Options describes a server on a new data folder, logging to the test.
func Options(t testing.TB, tenantFiles ...string) server.Options {
	t.Helper()
	settings, err := tenants.LoadDir(TenantsDir(t, tenantFiles...))
	Must(t, err)
	return server.Options{Options: embedded.Options{Dir: t.TempDir(), Tenants: settings, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}}
}

// Server is a Sluice in the test's process.
type Server struct {
	*server.Server
	e2e.Target
	stopped bool
}

// Start runs a server until Stop, or the end of the test.
func Start(t testing.TB, options server.Options) *Server {
	t.Helper()
	started, err := server.Start(t.Context(), options)
	Must(t, err)
	s := &Server{Server: started, Target: e2e.Target{URL: started.URL, Credentials: started.Credentials}}
	t.Cleanup(func() { s.Stop(t) })
	return s
}

// Stop drains and closes the server, once.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	if !s.stopped {
		s.stopped = true
		Must(t, s.Server.Stop())
	}
}
