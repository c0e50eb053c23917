package saga

import "slices"

// Half is the answer that came first, of a check that answers twice: the step says Deferred and the tenant's
// service calls back, in either order.
type Half struct {
	Step    Step    `msgpack:"s"`
	Verdict Verdict `msgpack:"v"`
	Reason  Reason  `msgpack:"j,omitempty"`
	Until   Time    `msgpack:"u,omitempty"` // when the callback is overdue; zero if this is the callback
}

var strictness = [...]int{Pass: 1, Review: 2, Refuse: 3, Deferred: 0}

// Outranks reports whether the verdict is the stricter of the two.
func (v Verdict) Outranks(other Verdict) bool { return strictness[v] > strictness[other] }

// half is zero if the step has none.
func (t *Transfer) half(step Step) Half {
	if i := slices.IndexFunc(t.Halves, func(h Half) bool { return h.Step == step }); i >= 0 {
		return t.Halves[i]
	}
	return Half{}
}

// complete joins a verdict with the half that was waiting for it. The stricter stands.
func (r *run) complete(verdict Verdict, reason Reason) (Verdict, Reason) {
	first := r.half(r.in.Step)
	r.Halves = slices.DeleteFunc(r.Halves, func(h Half) bool { return h.Step == r.in.Step })
	if first.Verdict.Outranks(verdict) {
		return first.Verdict, first.Reason
	}
	return verdict, reason
}

// withCallback is the verdict of a step's answer, given any callback that overtook it.
func (r *run) withCallback() (Verdict, Reason) {
	in := r.in
	if in.Verdict != Deferred {
		return r.complete(in.Verdict, in.Reason)
	}
	builtIn := Pass
	if in.Flagged {
		builtIn = Review
	}
	if r.half(in.Step).Verdict != Unanswered {
		return r.complete(builtIn, in.Reason)
	}
	r.Halves = append(r.Halves, Half{in.Step, builtIn, in.Reason, max(in.Until, 1)})
	return Deferred, Reason{}
}

func (r *run) calledBack() error {
	in := r.in
	if in.Step >= NumChecks || in.Verdict == Unanswered || in.Verdict >= Deferred {
		return ErrUnknownInput
	}
	if r.Stage != StageChecking || in.Round < r.Since || in.Round > r.Round {
		return nil
	}
	switch had, first := r.Verdicts[in.Step], r.half(in.Step); {
	case had == Deferred && r.now < first.Until:
		r.rule(r.complete(in.Verdict, in.Reason))
	case had == Unanswered && first.Verdict == Unanswered: // it waits for the built-in half
		r.Halves = append(r.Halves, Half{Step: in.Step, Verdict: in.Verdict, Reason: in.Reason})
	default:
		return nil
	}
	// A callback is not sent again, so it must outlive the table.
	r.fx.Changed, r.fx.Fact = true, true
	return nil
}

// nextCallback is the deferred check whose time runs out first.
func (t *Transfer) nextCallback() (next Half, found bool) {
	for _, h := range t.Halves {
		if h.Until != 0 && (!found || h.Until < next.Until) {
			next, found = h, true
		}
	}
	return next, found
}

// awaitCallbacks rests until the next callback's deadline, if nothing else is outstanding.
func (r *run) awaitCallbacks() bool {
	next, deferred := r.nextCallback()
	if !deferred || slices.Contains(r.Verdicts[:], Unanswered) {
		return false
	}
	if r.IsStalled() && r.Stall.Code != CauseContradiction { // by a check that has now answered
		r.Stall, r.fx.Fact = Reason{}, true
	}
	r.Parked = false
	r.restUntil(next.Until)
	return true
}

// overdueCallback stalls: silence never passes. A replay asks the deferred checks again, in a round of their own.
func (r *run) overdueCallback() bool {
	next, deferred := r.nextCallback()
	if !deferred || r.now < next.Until {
		return false
	}
	for _, h := range r.Halves {
		r.Verdicts[h.Step] = Unanswered
	}
	r.Halves, r.Resting, r.Since = nil, true, r.Round+1
	r.stall(next.Step, Reason{CauseSilent, "the " + next.Step.String() + " check did not call back in time"})
	return true
}
