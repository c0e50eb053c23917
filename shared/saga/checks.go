package saga

import (
	"slices"
	"time"
)

// FreshScreening is how long a screening stands although the lists have changed.
// A transfer that waited longer, in review, a pause or a backlog, is screened again.
const FreshScreening = time.Second

var verdictEvents = [...]Happening{Pass: CheckPassed, Refuse: CheckRefused, Review: CheckFlagged, Deferred: CheckDeferred}

func (r *run) checked() error {
	in := r.in
	if in.Step >= NumChecks || in.Verdict == Unanswered || in.Verdict > Deferred {
		return ErrUnknownInput
	}
	// A late answer is as good as a prompt one, so this takes it even while resting or stalled.
	if r.Stage != StageChecking || in.Round < r.Since || r.Verdicts[in.Step] != Unanswered {
		return nil
	}
	r.NewPayee = r.NewPayee || in.NewPayee
	if in.ListVersion != "" {
		r.ListVersion, r.ScreenedAt = in.ListVersion, in.At // not now: the verdict may have waited in the log
	}
	r.rule(r.withCallback())
	return nil
}

// rule records a check's verdict.
func (r *run) rule(verdict Verdict, reason Reason) {
	step := r.in.Step
	r.Verdicts[step] = verdict
	r.note(verdictEvents[verdict], step, reason.Code)
	if verdict == Refuse && slices.Index(r.Verdicts[:], Refuse) == int(step) {
		r.Reason = reason
	}
	r.join()
}

// join goes on once the answers allow. A refusal waits only for the checks that are reported before it.
func (r *run) join() {
	for _, verdict := range r.Verdicts {
		switch verdict {
		case Unanswered, Deferred:
			r.awaitCallbacks()
			return
		case Refuse:
			r.endUnpaid(Rejected, r.Reason)
			return
		}
	}
	if r.Funds == Held {
		r.afterHold()
		return
	}
	r.enter(StageHolding)
}

// RefusedInConfidence reports that the reason is the sanctions or the fraud check's, whatever its code.
func (t *Transfer) RefusedInConfidence() bool {
	return t.Outcome == Rejected && slices.Index(t.Verdicts[:], Refuse) >= int(Sanctions)
}

func (r *run) holding() {
	if r.Stage != StageHolding || !r.Awaits(Balance, r.in.Round) {
		return
	}
	refuse := func() {
		r.note(HoldWasRefused, Balance, r.in.Reason.Code)
		r.Reason, r.Ending = r.in.Reason, Rejected
		if r.Funds == Held {
			r.EndingFunds = Released // only the allowance: the outside ledger holds nothing
		}
		r.finish()
	}
	switch kind := r.in.Kind; {
	case kind == Hold && r.Funds == Untouched && r.in.Reason.Code != "":
		refuse()
	case kind == Hold && r.Funds == Untouched:
		r.Funds, r.Day = Held, r.in.Day
		r.fx.Changed, r.fx.Fact = true, true
		if !r.OutsideLedger {
			r.note(WasHeld, Balance, "")
			r.afterHold()
		}
	case kind == HoldPlaced && r.Funds == Held:
		r.fact(WasHeld, Balance, "")
		r.afterHold()
	case kind == HoldRefused && r.Funds == Held:
		refuse()
	}
}

func (r *run) afterHold() {
	switch flagged := slices.Index(r.Verdicts[:], Review); {
	case flagged < 0:
		r.enter(StagePaying)
		return
	case r.Verdicts[Sanctions] == Review:
		r.Reason = Reason{CodeSanctions, "a party may be on a sanctions list"}
	case r.Verdicts[Fraud] == Review:
		r.Reason = Reason{CodeFraud, "flagged as possible fraud"}
	default:
		r.Reason = Reason{CodeNeutral, "flagged by the " + Step(flagged).String() + " check"}
	}
	r.enter(StageReview)
	r.fact(WentToReview, NoStep, r.Reason.Code)
}

func (r *run) booked() {
	if r.Stage == StageBooking && r.in.Round >= r.Since {
		r.finish()
	}
}

// NeedsRescreening reports whether the transfer waited while the lists changed to the given version.
func (t *Transfer) NeedsRescreening(listVersion string, now Time) bool {
	waited := now.Sub(t.ScreenedAt) > FreshScreening || t.ScreenedAt == 0
	return t.ListVersion != "" && t.ListVersion != listVersion && waited
}

func (r *run) rescreen() {
	if !r.Awaits(Gateway, r.in.Round) || r.InDoubt() {
		return
	}
	r.Verdicts[Sanctions], r.ListVersion = Unanswered, "" // an outside check that has taken over names no version
	r.note(WasRescreened, Sanctions, "")
	r.enter(StageChecking)
}
