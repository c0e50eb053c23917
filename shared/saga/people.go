package saga

import (
	"slices"
	"strings"
)

// approvalsNeeded is the four-eyes rule.
const approvalsNeeded = 2

// PersonSeparator joins the names of all the people who have seen one key.
const PersonSeparator = "+"

// samePerson reports whether one person could be behind both acts.
func samePerson(a, b string) bool {
	names := strings.Split(a, PersonSeparator)
	return slices.ContainsFunc(strings.Split(b, PersonSeparator), func(name string) bool { return slices.Contains(names, name) })
}

func (r *run) cancel() error {
	switch decided := r.decided(); {
	case decided == Cancelled:
	case decided != "":
		return &Refusal{Why: "the transfer is already " + string(decided)}
	case r.Claims > 0:
		return &Refusal{Why: "the transfer has gone to the gateway"}
	case r.Verdicts[Sanctions] == Review || r.half(Sanctions).Verdict == Review:
		// The wording must not tip anyone off.
		return &Refusal{Why: "the transfer cannot be cancelled while it is under review"}
	default:
		r.endUnpaid(Cancelled, Reason{CodeCancelled, "cancelled on request"})
	}
	return nil
}

func (r *run) review() error {
	kind := r.in.Kind
	switch decided := r.decided(); {
	case kind == Block && decided == Blocked:
	case r.Stage != StageReview:
		return &Refusal{Why: "the transfer is not in review"}
	case kind == Reject:
		r.note(WasDecided, NoStep, r.in.By)
		r.endUnpaid(Rejected, Reason{r.Reason.Code, "rejected in review"})
	case kind == Block:
		r.note(WasDecided, NoStep, r.in.By)
		r.end(Blocked, Frozen, Reason{r.Reason.Code, "blocked in review"})
	default:
		enough, err := r.approve()
		if !enough {
			return err
		}
		for i := range r.Verdicts {
			r.Verdicts[i] = Pass
		}
		r.Reason, r.Approvers, r.ScreenedAt = Reason{}, nil, 0
		r.enter(StagePaying)
	}
	return nil
}

func (r *run) thaw() error {
	switch {
	case r.Funds == Thawed || r.EndingFunds == Thawed:
		return nil
	case r.Funds != Frozen:
		return &Refusal{Why: "only a blocked transfer's funds can be released"}
	}
	enough, err := r.approve()
	if enough {
		r.end(Blocked, Thawed, r.Reason)
	}
	return err
}

func (r *run) approve() (enough bool, err error) {
	switch by := r.in.By; {
	case samePerson(by, r.Submitter):
		return false, &Refusal{Why: "whoever submitted a transfer, or issued the key that did, cannot approve it", Forbidden: true}
	case slices.ContainsFunc(r.Approvers, func(approver string) bool { return samePerson(by, approver) }):
		return false, &Refusal{Why: "you have approved this already; the second approval must be another person's", Forbidden: true}
	}
	r.Approvers = append(r.Approvers, r.in.By)
	r.fact(WasApproved, NoStep, r.in.By)
	return len(r.Approvers) >= approvalsNeeded, nil
}

func (r *run) replay() error {
	if !r.IsStalled() || r.Stall.Code == CauseContradiction {
		return &Refusal{Why: "only a stalled transfer can be replayed, and a contradiction must be resolved instead"}
	}
	r.resume(WasReplayed)
	return nil
}

// resume lifts a stall, and starts the stage's attempts again.
func (r *run) resume(what Happening) {
	r.Stall, r.Attempts, r.Waits = Reason{}, 0, 0
	r.fact(what, NoStep, r.in.By)
	if len(r.Waiting()) > 0 {
		r.dispatch()
	}
}

func (r *run) resolve() error {
	switch ruling := r.in.Resolution; {
	case r.Stall.Code == CauseContradiction:
		// This closes the exception. Any correction is a deposit, a withdrawal or a return of its own.
		r.resume(WasResolved)
	case ruling != Settled && ruling != Rejected:
		return &Refusal{Why: "say whether the transfer was paid"}
	case !r.IsStalled() || r.Stage != StagePaying || r.Claims == 0:
		return &Refusal{Why: "only a transfer that stalled at the gateway can be resolved; replay or cancel others"}
	default:
		// The gateway is asked once more, and its answer beats the ruling.
		r.Resolution = ruling
		r.resume(WasResolved)
		if !r.InDoubt() {
			r.applyResolution()
		}
	}
	return nil
}
