package load

import "time"

// BurstFactor is how many times the rate a burst is.
const BurstFactor = 10

// phase is a stretch of the run with one rate.
type phase struct {
	name   string
	length time.Duration
	factor float64
}

// phases puts any burst in the middle, so that what follows shows the recovery.
func (o *Options) phases() []phase {
	if o.Burst == 0 {
		return []phase{{"steady", o.Duration, 1}}
	}
	return []phase{{"before", o.Duration / 2, 1}, {"burst", o.Burst, BurstFactor}, {"after", o.Duration - o.Duration/2, 1}}
}

// schedule lists when each transfer is due, from the start. It is fixed in advance, so a slow server is sent no less.
func schedule(phases []phase, rate float64) (due []time.Duration) {
	var start time.Duration
	for _, p := range phases {
		count := int(p.length.Seconds()*rate*p.factor + 0.5)
		for n := range count {
			due = append(due, start+time.Duration((float64(n)+0.5)/float64(count)*float64(p.length)))
		}
		start += p.length
	}
	return due
}
