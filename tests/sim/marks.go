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
	if w.reached[m] = true; w.trace != nil {
		w.note("(%s)", m)
	}
}
