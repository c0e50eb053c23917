package sim

import "sluice/shared/saga"

// mark names a rare branch. A run of many seeds fails if one was never reached, since it then proves nothing about it.
type mark string

var allMarks []mark

func rare(name string) mark {
	allMarks = append(allMarks, mark(name))
	return mark(name)
}

var (
	timedOut            = rare("invocation killed at its timeout")
	repeatAnswered      = rare("repeated request answered with the first transfer")
	unansweredFinished  = rare("transfer finished although its acceptance was never answered")
	cancelledWhileHeld  = rare("cancel beat the claim and released the hold")
	cancelTooLate       = rare("cancel lost to the claim")
	sentAgain           = rare("claim never reached the gateway, and was sent again after asking")
	askedInFlight       = rare("gateway asked while the payment was still on its way")
	askedForgotten      = rare("gateway asked about a payment that it has forgotten")
	settledByAsking     = rare("gateway paid, the reply was lost, and an inquiry settled it")
	ruled               = rare("a person's ruling ended a transfer")
	redriven            = rare("dead letters redriven")
	noFunds             = rare("hold refused for lack of funds")
	overAllowance       = rare("hold refused over a daily or monthly limit")
	releasedNextDay     = rare("hold released after its day had ended")
	caughtByRescreening = rare("payee listed while the transfer waited, and caught")
	parkedByBreaker     = rare("parked behind an open breaker")
	parkedByPause       = rare("parked behind a pause")
	lanesChanged        = rare("lanes changed in mid-traffic")
	webhookRetried      = rare("webhook delivered after a failure")
	forgeryRefused      = rare("wrongly signed callback turned away")
	callbackFirst       = rare("check's callback overtook its pending reply")
	holdAfterRelease    = rare("hold reached the bank's ledger after its release")
	crashedInMidFile    = rare("batch worker died in mid-file")
	tableLost           = rare("table destroyed and rebuilt")
	lostInMidTraffic    = rare("table destroyed with work in hand")
	rebuildResumed      = rare("rebuild interrupted and resumed")
	sharedTransaction   = rare("several transfers booked in one transaction")
)

// lineLost is too rare to be required of a few hundred seeds. It has a test of its own.
const lineLost mark = "a booking was stored, overtaken in the log, and lost with the table"

// Every fault must strike, every kind of timeline event must happen, and every cause must stall a transfer.
func init() {
	for _, f := range faults {
		rare(f.name)
	}
	for what := saga.WasAccepted; what < saga.WasRestored; what++ {
		rare(string(eventMark(what)))
	}
	for _, cause := range []string{
		saga.CauseSilent, saga.CauseUnavailable, saga.CauseLists, saga.CauseRefused, saga.CauseUnknown, saga.CausePending, saga.CauseContradiction,
	} {
		rare(string(stallMark(cause)))
	}
}

func eventMark(what saga.Happening) mark { return mark("event " + what.String()) }

func stallMark(cause string) mark { return mark("stalled: " + cause) }

func (w *world) reach(m mark) {
	w.reached[m] = true
	if w.trace != nil {
		w.note("(%s)", m)
	}
}

// observe marks the rare branches that a change shows, and calls a person where one is needed.
func (w *world) observe(o *order, was, t *saga.Transfer) {
	added := *t
	added.History = t.History[min(len(was.History), len(t.History)):]
	for _, e := range added.Events() {
		w.reached[eventMark(e.What)] = true
		switch {
		case e.What == saga.WasStalled || e.What == saga.WasContradicted:
			w.reach(stallMark(t.Stall.Code))
			w.summon(o)
		case e.What == saga.WentToReview:
			w.summon(o)
		case e.What == saga.WasParked && e.Detail == saga.CauseBreaker:
			w.reach(parkedByBreaker)
		case e.What == saga.WasParked:
			w.reach(parkedByPause)
		case e.What == saga.HoldWasRefused && e.Detail == saga.CodeNoFunds:
			w.reach(noFunds)
		case e.What == saga.HoldWasRefused && e.Detail == saga.CodeOverAllowance:
			w.reach(overAllowance)
		case e.What == saga.CheckFlagged && t.Funds == saga.Held:
			w.reach(caughtByRescreening)
		case e.What == saga.WasCancelled && was.Stage == saga.StagePaying:
			w.reach(cancelledWhileHeld)
		case e.What == saga.WasSettled && !o.accepted && o.file == nil:
			w.reach(unansweredFinished)
		}
	}
	if t.Stage != was.Stage {
		w.race(o)
	}
	if was.InDoubt() && !t.InDoubt() && t.Round > was.Round && t.Stage == saga.StagePaying {
		w.reach(sentAgain)
	}
	if len(t.Halves) > len(was.Halves) && t.Verdicts == was.Verdicts {
		w.reach(callbackFirst)
	}
	if was.Resolution != "" && t.Reason.Code == saga.CodeNarrative {
		w.reach(ruled)
	}
	if was.Funds == saga.Held && t.Funds == saga.Released && dateOf(t.Day) < w.dateAt(o.bank, 0) {
		w.reach(releasedNextDay)
	}
}
