package gateway

import (
	"cmp"
	"context"
	"strings"

	"sluice/shared/saga"
)

// SimulatePrefix starts a reference that picks the simulator's outcome. docs/sandbox.md lists them.
const SimulatePrefix = "simulate:"

// Simulator is the gateway of a sandbox that names none. It keeps no state, so it behaves the same in every
// process and after a restart: the reference and the transfer's own history decide each answer.
type Simulator struct{}

func scenario(p Payment) (name, code string) {
	rest, magic := strings.CutPrefix(strings.ToLower(p.Order.Reference), SimulatePrefix)
	if !magic {
		return "", ""
	}
	rest, _, _ = strings.Cut(rest, " ")
	name, code, _ = strings.Cut(rest, ":")
	return name, cmp.Or(strings.ToUpper(code), "AC04")
}

func simulated(kind saga.Kind, p Payment, reason string) Answer {
	return Answer{Kind: kind, Reason: reason, Reference: "sim-" + p.Order.ID[max(0, len(p.Order.ID)-12):]}
}

func (Simulator) Pay(_ context.Context, p Payment) Answer {
	first := p.Transfer.Claims == 1
	switch name, code := scenario(p); {
	case name == "reject":
		return simulated(saga.Declined, p, code)
	case name == "return":
		return simulated(saga.Return, p, code)
	case name == "pending", name == "pending-reject", name == "stall":
		return simulated(saga.Accepted, p, "")
	case name == "busy" && first:
		return Answer{Kind: saga.NotTaken, Reason: "the simulated gateway answered 429"}
	case name == "timeout-paid", name == "outage", name == "timeout-unpaid" && first:
		return Answer{Kind: saga.Unknown, Reason: "the simulated gateway did not answer"}
	}
	return simulated(saga.Paid, p, "")
}

func (Simulator) Ask(_ context.Context, p Payment) Answer {
	switch name, code := scenario(p); {
	case name == "pending", name == "timeout-paid", name == "stall" && replayed(p.Transfer):
		return simulated(saga.Paid, p, "")
	case name == "pending-reject":
		return simulated(saga.Declined, p, code)
	case name == "outage":
		return Answer{Kind: saga.Unknown, Reason: "the simulated gateway did not answer"}
	}
	return Answer{Kind: saga.NeverReceived}
}

func replayed(t *saga.Transfer) bool {
	for _, e := range t.Events() {
		if e.What == saga.WasReplayed {
			return true
		}
	}
	return false
}
