package saga

import "time"

const (
	// ClaimGrace covers clock skew, and a request still on its way when the claim ran out.
	ClaimGrace = 2 * time.Second
	// MaxPending is how long a gateway may say "pending" before a person looks: slow rails take days.
	MaxPending = 7 * 24 * time.Hour
)

func (r *run) claim() {
	if !r.Awaits(Gateway, r.in.Round) || r.InDoubt() || r.Stall.Code == CauseContradiction {
		return
	}
	r.Claims++
	r.ClaimUntil, r.DoubtSince = r.in.Until, r.now
	r.Due = max(r.Due, r.claimOver())
	r.Stall = Reason{}
	r.fact(WasSubmitted, Gateway, "")
}

// claimOver is when the last claimer can no longer be calling.
func (r *run) claimOver() Time { return r.ClaimUntil.Add(ClaimGrace) }

// gatewayDecided takes a definite answer whenever it comes: from the call, an inquiry or a callback.
func (r *run) gatewayDecided() {
	paid, decided := r.in.Kind == Paid, r.decided()
	switch {
	case decided == "" && r.Claims > 0:
		r.noteReference()
		if paid {
			r.end(Settled, Captured, Reason{})
		} else {
			r.endUnpaid(Rejected, r.in.Reason)
		}
	case paid && decided != Settled && decided != Returned:
		r.contradict("the gateway reports as paid a transfer that the books do not")
	case !paid && decided == Settled:
		r.contradict("the gateway reports as rejected a transfer that the books show as settled")
	}
}

func (r *run) noteReference() {
	if r.in.Reference != "" {
		r.Reference = r.in.Reference
	}
}

// contradict raises an exception once, and moves no money.
func (r *run) contradict(detail string) {
	if r.Contradicted {
		return
	}
	r.Contradicted = true
	r.Stall, r.Parked = Reason{CauseContradiction, detail}, false
	r.fact(WasContradicted, Gateway, "")
}

func (r *run) gatewayUndecided() {
	in := r.in
	if r.Stage != StagePaying || !r.InDoubt() {
		return
	}
	if in.Kind == Accepted {
		r.pendingAtGateway()
		return
	}
	if in.Claim != r.Claims {
		return // about an earlier call; a newer one may have been taken
	}
	switch {
	case in.Kind == NotTaken && r.Known:
	case in.Kind == NotTaken:
		r.DoubtSince = 0
		r.fx.Changed = true
		r.sendAgain()
	case r.Resting || r.IsStalled():
	case r.Resolution != "" && in.At > r.claimOver():
		r.applyResolution()
	case in.Kind == Unknown:
		r.fail(Gateway, in.Reason)
	case in.At <= r.claimOver():
		r.restUntil(r.claimOver() + 1)
	case r.Known:
		r.Resting = true
		r.stall(Gateway, Reason{CauseUnknown, "the gateway had this payment and now says that it never did"})
	case r.now.Sub(r.DoubtSince)+ClaimGrace >= in.Memory: // the two times come from different clocks
		r.Resting = true
		r.stall(Gateway, Reason{CauseUnknown, "the gateway may have forgotten this payment, so it is not sent again"})
	default:
		r.DoubtSince = 0
		r.dispatch()
	}
}

// sendAgain follows a claim under which the gateway certainly took nothing.
func (r *run) sendAgain() {
	switch {
	case r.Resolution != "":
		r.applyResolution()
	case r.IsStalled():
	case r.in.Reason.Code == "":
		r.dispatch()
	default:
		r.fail(Gateway, r.in.Reason)
	}
}

func (r *run) pendingAtGateway() {
	if r.Known && (r.Resting || r.IsStalled()) {
		return
	}
	if !r.Known {
		r.Known = true
		r.noteReference()
		r.fact(GatewayPending, Gateway, "")
	}
	// The gateway can say after all, so a person's ruling lapses.
	r.Resolution, r.Attempts, r.Parked = "", 0, false
	if r.IsStalled() && r.Stall.Code != CauseContradiction {
		r.Stall, r.fx.Fact = Reason{}, true
	}
	r.Waits++
	r.restUntil(r.now.Add(backoff(r.Waits)))
	if r.now.Sub(r.DoubtSince) > MaxPending {
		r.stall(Gateway, Reason{CausePending, "the gateway has said pending for more than seven days"})
	}
}

func (r *run) applyResolution() {
	if r.Resolution == Settled {
		r.end(Settled, Captured, Reason{})
		return
	}
	r.endUnpaid(Rejected, Reason{CodeNarrative, "resolved by a person as not paid"})
}

func (r *run) returned() error {
	switch amount := r.in.Amount; {
	case r.decided() == Returned:
		if amount != 0 && amount != r.ReturnedAmount {
			return &Refusal{Why: "the transfer was already returned, with another amount"}
		}
	case r.decided() != Settled: // an outside ledger may not have captured it yet
		return &Refusal{Why: "only a settled transfer can be returned"}
	case amount < 0 || amount > r.Amount:
		return &Refusal{Why: "a return cannot exceed the transfer's amount"}
	default:
		r.ReturnedAmount = amount
		if amount == 0 {
			r.ReturnedAmount = r.Amount
		}
		r.end(Returned, Refunded, r.in.Reason)
	}
	return nil
}
