package reference

import (
	"cmp"
	"strings"

	"sluice/shared/bank"
	"sluice/shared/gateway"
)

// CheckScript is how a check treats one transfer.
type CheckScript struct {
	bank.Ruling
	// Later answers pending, and gives the ruling by callback. A ruling that is itself pending never comes.
	Later bool
	// Early, with Later, sends the callback before the reply.
	Early bool
}

// PayScript is how the gateway treats one payment.
type PayScript struct {
	// Status is settled, rejected, or returned for one that settles and comes back after the delay.
	gateway.Status
	// Later answers pending, and gives the outcome by callback.
	Later bool
}

// scripts lists the words of a reference that start with simulate:, each split at its colons into three parts.
func scripts(reference string) (all [][3]string) {
	for word := range strings.FieldsSeq(strings.ToLower(reference)) {
		if rest, ok := strings.CutPrefix(word, gateway.SimulatePrefix); ok {
			var parts [3]string
			copy(parts[:], strings.Split(rest, ":"))
			all = append(all, parts)
		}
	}
	return all
}

// checkScriptOf reads simulate:STEP:[pending-|early-]VERDICT[:CODE].
func checkScriptOf(request *bank.CheckRequest) CheckScript {
	for _, parts := range scripts(request.Reference) {
		if parts[0] == request.Step {
			verdict, later := strings.CutPrefix(parts[1], "pending-")
			verdict, early := strings.CutPrefix(verdict, "early-")
			return CheckScript{bank.Ruling{Verdict: verdict, Reason: strings.ToUpper(parts[2])}, later || early, early}
		}
	}
	return CheckScript{Ruling: bank.Ruling{Verdict: bank.Pass}}
}

// payScriptOf reads the simulator's words for the outcomes that a healthy gateway has.
func payScriptOf(_, reference string) PayScript {
	for _, parts := range scripts(reference) {
		reason := cmp.Or(strings.ToUpper(parts[1]), "AC04")
		switch parts[0] {
		case "reject", "pending-reject":
			return PayScript{gateway.Status{Status: rejected, Reason: reason}, parts[0] != "reject"}
		case "return":
			return PayScript{Status: gateway.Status{Status: returned, Reason: reason}}
		case "pending":
			return PayScript{gateway.Status{Status: settled}, true}
		}
	}
	return PayScript{Status: gateway.Status{Status: settled}}
}
