// Package local tests the embedded platform from outside.
package local

import (
	"testing"

	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestEndToEnd(t *testing.T) {
	t.Parallel()
	options := harness.Options(t)
	server := harness.Start(t, options)
	e2e.Run(t, server.Target)

	// Whatever any feature stored must pass an audit, before a rebuild and after it.
	harness.Sound(t, server.Store)
	server.Stop(t)
	options, _ = harness.Rebuilt(t, options)
	harness.Sound(t, harness.Start(t, options).Store)
}

func TestSimulatorOutcomes(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Options(t)).Session(t, "acme")
	account := s.Account(1000)
	cases := []struct {
		reference string
		status    saga.Status
		code      string
		id        string
	}{
		{reference: "pending", status: saga.Settled},
		{reference: "pending-reject:AM05", status: saga.Rejected, code: "AM05"},
		{reference: "busy", status: saga.Settled},
		{reference: "timeout-paid", status: saga.Settled},
		{reference: "timeout-unpaid", status: saga.Settled},
		{reference: "stall", status: saga.Stalled, code: saga.CauseUnknown},
	}
	for i, c := range cases {
		sent, err := s.Send(t.Context(), e2e.Request(account, 100, e2e.Reference("simulate:"+c.reference)))
		s.Must(err)
		cases[i].id = sent.ID
	}
	for _, c := range cases {
		s.Rests(c.id, c.status, c.code)
	}
	s.Balance(account, 500, 100)
	stalled := cases[len(cases)-1].id
	s.Must(s.Act(stalled, "replay", nil))
	s.Rests(stalled, saga.Settled, "")
	s.Balance(account, 500, 0)
}
