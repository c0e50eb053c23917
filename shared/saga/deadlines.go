package saga

import (
	"slices"
	"time"
)

const (
	// AnswerWithin is how long a command may go unanswered before the sweeper looks into it.
	AnswerWithin = 30 * time.Second
	// keepDeadline lets a healthy transfer keep one deadline throughout, since moving it costs index writes.
	keepDeadline = 10 * time.Second
	// MaxAttempts at one stage span about two minutes of backoff, or four of silence.
	MaxAttempts = 8
	// resendEvery bounds how long a lost command can hide in a backlog, without doubling the backlog.
	resendEvery = 4
	maxBackoff  = 15 * time.Minute
)

// backoff doubles from one second.
func backoff(n int) time.Duration { return min(time.Second<<min(max(n, 1)-1, 20), maxBackoff) }

// dispatch starts a new round of commands.
func (r *run) dispatch() {
	r.Round++
	r.Resting, r.Parked = false, false
	if left := r.Due.Sub(r.now); left < keepDeadline || left > AnswerWithin {
		r.Due = r.now.Add(AnswerWithin)
	}
	r.fx.Changed, r.fx.Dispatch = true, true
}

func (r *run) restUntil(due Time) {
	r.Resting, r.Due = true, due
	r.fx.Changed, r.fx.Dispatch = true, false
}

func (r *run) stall(step Step, why Reason) {
	r.Stall, r.Parked = why, false
	r.fx.Dispatch = false
	r.fact(WasStalled, step, why.Code)
}

// fail spends an attempt, and rests for a backoff or for good.
func (r *run) fail(step Step, why Reason) {
	r.Attempts++
	r.note(AttemptFailed, step, why.Code)
	r.restUntil(r.now.Add(backoff(r.Attempts)))
	if r.Attempts >= MaxAttempts {
		r.stall(step, why)
	}
}

// delayed handles a step that did not do its work.
func (r *run) delayed() {
	in := r.in
	if !r.Awaits(in.Step, in.Round) || in.Round != r.Round || r.IsStalled() {
		return
	}
	switch in.Kind {
	case Failed:
		r.fail(in.Step, in.Reason)
	case Park:
		r.note(WasParked, in.Step, in.Reason.Code)
		r.restUntil(r.now)
		r.Parked, r.ScreenedAt = true, 0 // however short the wait, a change of lists in it counts
	default:
		r.dispatch()
	}
}

func (r *run) expired() {
	if r.now < r.Due || r.Parked || r.IsStalled() || r.Stage == StageReview || r.Stage == StageDone {
		return
	}
	if r.Stage == StageScheduled {
		r.fact(WasStarted, NoStep, "")
		r.enter(StageChecking)
		return
	}
	if r.overdueCallback() || r.awaitCallbacks() {
		return
	}
	step := r.Waiting()[0]
	if r.Stage == StageChecking {
		step = Step(slices.Index(r.Verdicts[:], Unanswered))
	}
	switch {
	case r.Resting:
		r.dispatch()
	case r.in.Backlog:
		r.Waits++
		r.fx.Changed = true
		if r.Waits%resendEvery == 0 {
			r.dispatch()
		}
		r.Due = r.now.Add(max(AnswerWithin, backoff(r.Waits+5)))
	case r.Attempts+1 >= MaxAttempts:
		// Not resting, so that the command still works if it is redriven from a dead-letter queue.
		r.stall(step, Reason{CauseSilent, "the " + step.String() + " step did not answer"})
	default:
		r.Attempts++
		r.note(WasRetried, step, "")
		r.dispatch()
	}
}

func (r *run) unpark() {
	if r.Parked {
		r.dispatch()
	}
}
