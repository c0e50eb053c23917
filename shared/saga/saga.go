// Package saga is the life of a transfer as a pure function: (transfer, input, now) → (transfer, effects).
// It does no I/O and reads no clock.
//
// A caller's duties, in order:
//
//  1. Apply inputs to the stored transfer.
//  2. Commit it on the version that was read, in one transaction with the account if Funds changed.
//  3. If Effects.Fact is set, put the new state in the log.
//  4. Only then send Commands, answer a request or call the gateway.
//
// A crash after any of these leaves the deadline, on which the sweeper repeats 3 and 4. In particular the
// intent to pay (Claim) is stored and logged before the gateway is called, so whoever finds a transfer
// InDoubt asks the gateway rather than sending again.
package saga

import "slices"

// maxNotes keeps the newest sealed notes, so that the item stays far below the table's limit.
const maxNotes = 32

// run is one input being applied.
type run struct {
	*Transfer
	in  *Input
	now Time
	fx  Effects
}

// Begin starts the saga of a transfer whose request fields are set. Its acceptance is a fact.
func (t *Transfer) Begin() {
	r := run{Transfer: t, now: t.CreatedAt}
	r.note(WasAccepted, NoStep, "")
	if t.ExecuteAt > t.CreatedAt {
		t.Stage, t.Due = StageScheduled, t.ExecuteAt
		r.note(WasScheduled, NoStep, t.ExecuteOn)
		return
	}
	r.enter(StageChecking)
}

// Apply advances the transfer in place. A stale or repeated input changes nothing and is no error.
// The error is a *Refusal, for a request that a person or a gateway should hear "no" to, or ErrUnknownInput.
func (t *Transfer) Apply(in *Input, now Time) (Effects, error) {
	if in.Step > Gateway {
		return Effects{}, ErrUnknownInput
	}
	r := run{Transfer: t, in: in, now: now}
	var err error
	switch in.Kind {
	case Checked:
		err = r.checked()
	case CalledBack:
		err = r.calledBack()
	case Failed, Park, Requeue:
		r.delayed()
	case Hold, HoldPlaced, HoldRefused:
		r.holding()
	case Booked:
		r.booked()
	case Rescreen:
		r.rescreen()
	case Claim:
		r.claim()
	case Paid, Declined:
		r.gatewayDecided()
	case Accepted, NotTaken, Unknown, NeverReceived:
		r.gatewayUndecided()
	case Return:
		err = r.returned()
	case Cancel:
		err = r.cancel()
	case Approve, Reject, Block:
		err = r.review()
	case Thaw:
		err = r.thaw()
	case Replay:
		err = r.replay()
	case Resolve:
		err = r.resolve()
	case Expired:
		r.expired()
	case Unpark:
		r.unpark()
	case Restored:
		r.restored()
	case RestoredAfterGap:
		r.restoredAfterGap()
	default:
		err = ErrUnknownInput
	}
	for _, note := range [...][]byte{in.Note, in.OutsideNote} {
		if r.fx.Changed && len(note) > 0 {
			t.Notes = append(t.Notes[max(0, len(t.Notes)-maxNotes+1):], note)
		}
	}
	return r.fx, err
}

// Commands lists the steps that owe an answer for the current Round.
func (t *Transfer) Commands() []Step {
	if t.Resting {
		return nil
	}
	steps := t.Waiting()
	if len(t.Halves) > 0 { // a deferred check is not asked again
		steps = slices.DeleteFunc(steps, func(step Step) bool { return !t.Awaits(step, t.Round) })
	}
	return steps
}

// Waiting lists the steps that the current stage needs.
func (t *Transfer) Waiting() []Step {
	switch t.Stage {
	case StageChecking:
		steps := make([]Step, 0, NumChecks)
		for step, verdict := range t.Verdicts {
			if verdict == Unanswered || verdict == Deferred {
				steps = append(steps, Step(step))
			}
		}
		return steps
	case StageHolding, StageBooking:
		return []Step{Balance}
	case StagePaying:
		return []Step{Gateway}
	}
	return nil
}

// Awaits reports whether a command is still wanted. This is the fence: a redelivered or redriven command
// from an earlier stage does nothing.
func (t *Transfer) Awaits(step Step, round int) bool {
	if round < t.Since || t.Resting {
		return false
	}
	switch step {
	case Balance:
		return t.Stage == StageHolding || t.Stage == StageBooking
	case Gateway:
		return t.Stage == StagePaying
	}
	return t.Stage == StageChecking && t.Verdicts[step] == Unanswered
}

// Checked reports whether any check has answered, which proves that the acceptance reached the log.
func (t *Transfer) Checked() bool { return t.Verdicts != [NumChecks]Verdict{} }

func (r *run) note(what Happening, step Step, detail string) {
	r.record(what, step, r.now, detail)
	r.fx.Changed = true
}

// fact notes something that the outside world will learn of or depend on.
func (r *run) fact(what Happening, step Step, detail string) {
	r.note(what, step, detail)
	r.fx.Fact = true
}

// enter moves to a stage with a clean slate, and commands its steps if it has any.
func (r *run) enter(stage Stage) {
	r.Stage, r.Attempts, r.Waits, r.Parked, r.Resting, r.Halves = stage, 0, 0, false, false, nil
	if r.Stall.Code != CauseContradiction {
		r.Stall = Reason{}
	}
	r.fx.Changed = true
	if stage == StageReview || stage == StageDone {
		r.fx.Dispatch = false
		return
	}
	r.dispatch()
	r.Since = r.Round
}

// end decides the outcome. It shows only once the money agrees, which with an outside ledger takes a call.
func (r *run) end(outcome Status, funds Funds, reason Reason) {
	r.Reason, r.Ending, r.EndingFunds, r.Resolution, r.Approvers = reason, outcome, funds, "", nil
	r.fx.Fact = true
	if r.OutsideLedger && funds != r.Funds && funds != Frozen {
		r.note(WasDecided, NoStep, string(outcome))
		r.enter(StageBooking)
		return
	}
	r.finish()
}

// endUnpaid ends the transfer and gives back whatever it holds.
func (r *run) endUnpaid(outcome Status, reason Reason) {
	if r.Funds == Held {
		r.end(outcome, Released, reason)
		return
	}
	r.end(outcome, Untouched, reason)
}

var endings = map[Status]Happening{
	Settled: WasSettled, Rejected: WasRejected, Cancelled: WasCancelled, Blocked: WasBlocked, Returned: WasReturned,
}

func (r *run) finish() {
	r.Outcome, r.Funds, r.Ending, r.EndingFunds = r.Ending, r.EndingFunds, "", Untouched
	r.ClaimUntil, r.DoubtSince = 0, 0
	r.enter(StageDone)
	if r.Funds == Thawed {
		r.fact(WasThawed, NoStep, "")
		return
	}
	r.fact(endings[r.Outcome], NoStep, r.Reason.Code)
}

// decided is the outcome, whether or not the money has caught up.
func (t *Transfer) decided() Status {
	if t.Ending != "" {
		return t.Ending
	}
	return t.Outcome
}
