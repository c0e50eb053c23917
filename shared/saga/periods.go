package saga

// EndToEnd indexes the whole saga among a transfer's Periods. The steps' own numbers index theirs.
const EndToEnd = int(Gateway) + 1

// Period is a stretch of time. To is zero for one that never ended.
type Period struct{ From, To Time }

// Periods reads from the timeline when each step was commanded and first answered, up to the first final status.
// Time in review belongs to no step.
func (t *Transfer) Periods() (periods [EndToEnd + 1]Period) {
	started, checked, commanded := t.CreatedAt, t.CreatedAt, t.CreatedAt
	note := func(i int, from, to Time) {
		if periods[i].To == 0 {
			periods[i] = Period{from, max(from+1, to)}
		}
	}
	for _, e := range t.Events() {
		switch e.What {
		case WasStarted:
			started = e.At
		case CheckPassed, CheckRefused, CheckFlagged:
			note(int(e.Step)%NumChecks, started, e.At)
			checked = e.At
		case WasHeld, HoldWasRefused:
			note(int(Balance), checked, e.At)
			commanded = e.At
		case WasApproved:
			commanded = e.At
		case WasSettled, WasRejected, WasCancelled, WasBlocked:
			note(EndToEnd, started, e.At)
			if t.Claims > 0 {
				note(int(Gateway), commanded, e.At)
			}
			return periods
		}
	}
	return periods
}
