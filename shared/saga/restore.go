package saga

// restored assumes the worst of anything that the log may have missed.
func (r *run) restored() {
	if len(r.Waiting()) == 0 {
		return
	}
	r.fact(WasRestored, NoStep, "")
	if r.Stage == StagePaying && r.Claims > 0 && !r.InDoubt() {
		r.DoubtSince = r.now
	}
	// Past any round that the lost table reached, so that queues do not drop the commands as repeats.
	r.Round += 1000
	if !r.IsStalled() {
		r.Parked = false
		r.restUntil(r.now)
	}
}

// restoredAfterGap counts as claimed whatever could have reached the gateway in the part of the log that was lost.
func (r *run) restoredAfterGap() {
	couldBePaid := r.Stage < StageBooking && (r.Stage != StageScheduled || r.Due <= r.now) && !r.InDoubt()
	if couldBePaid {
		r.Claims, r.ClaimUntil, r.DoubtSince = max(r.Claims, 1), r.now, r.now
	}
	r.restored()
	if couldBePaid && !r.fx.Changed {
		r.fact(WasRestored, NoStep, "")
	}
}
