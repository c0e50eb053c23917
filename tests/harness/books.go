package harness

import (
	"testing"

	"sluice/cmd/sluice/server"
	"sluice/shared/rebuild"
	"sluice/shared/store"
	"sluice/shared/verify"
)

// Audit runs what sluice verify runs.
func Audit(t testing.TB, s *store.Store) verify.Report {
	t.Helper()
	audit := verify.Audit{Store: s, Tail: s.Log.Replay}
	Must(t, audit.Run(t.Context()))
	return audit.Report
}

// Sound fails the test if an audit finds anything.
func Sound(t testing.TB, s *store.Store) {
	t.Helper()
	if report := Audit(t, s); report.Total > 0 {
		t.Errorf("%d discrepancies, such as %+v", report.Total, report.Discrepancies[:min(report.Total, 5)])
	}
}

// Rebuilt rebuilds a stopped server's folder, and returns the options of a server on the new one.
func Rebuilt(t testing.TB, options server.Options) (server.Options, rebuild.Report) {
	t.Helper()
	from := options.Dir
	options.Dir = t.TempDir()
	report, err := server.Rebuild(t.Context(), from, options.Options, rebuild.Options{})
	Must(t, err)
	return options, report
}
