package sim

import (
	"math"
	"slices"
	"time"
)

// fault is something that goes wrong at random.
type fault int

const (
	crash fault = iota
	stall
	callFails
	replyLost
	falseConflict
	writeLandsLate
	staleCache
	deadCache
	indexLags
	deliveryDropped
	deliveryRepeated
	deliveryDelayed
	invocationThrottled
	outsideBusy
	outsideFails
	outsideReplyLost
	outsideSlow
	numFaults
)

// faults gives each fault's name and its highest rate.
var faults = [numFaults]struct {
	name string
	most float64
}{
	crash:               {"crash between two calls", 0.04},
	stall:               {"stall between two calls", 0.04},
	callFails:           {"call fails", 0.08},
	replyLost:           {"write applied, reply lost", 0.15},
	falseConflict:       {"write applied, conflict reported", 0.15},
	writeLandsLate:      {"write fails, then lands", 0.05},
	staleCache:          {"stale cache", 1},
	deadCache:           {"dead cache", 0.5},
	indexLags:           {"listing index lags", 0.3},
	deliveryDropped:     {"delivery dropped", 0.2},
	deliveryRepeated:    {"delivery repeated", 0.4},
	deliveryDelayed:     {"delivery delayed and reordered", 0.3},
	invocationThrottled: {"invocation throttled", 0.2},
	outsideBusy:         {"outside system answers 429", 0.5},
	outsideFails:        {"outside system fails, having done nothing", 0.5},
	outsideReplyLost:    {"outside system acts, reply lost", 0.6},
	outsideSlow:         {"outside system is slow to register a request", 0.6},
}

// weather is the rate of each fault. The zero value is calm.
type weather [numFaults]float64

// drawWeather leaves out about half of the faults, since one that is always present hides others.
func (w *world) drawWeather() (drawn weather) {
	for f := range drawn {
		if w.chance(0.55) {
			drawn[f] = faults[f].most * w.random.Float64()
		}
	}
	return drawn
}

// trap makes a fault strike exactly once, after sparing some occasions.
type trap struct {
	fault     fault
	functions []string // nil: any
	spares    int      // below zero once it has struck
}

func (t *trap) springs(f fault, running *task) bool {
	if t == nil || t.fault != f || t.functions != nil && (running == nil || !slices.Contains(t.functions, running.name)) {
		return false
	}
	t.spares--
	return t.spares == -1
}

// strikesIn is strikes for a fault of one call, where the weather may be aimed at another.
func (w *world) strikesIn(call string, f fault) bool {
	return (w.aim == "" || w.aim == call) && w.strikes(f)
}

func (w *world) strikes(f fault) bool {
	if !w.trap.springs(f, w.current) && (w.weather[f] == 0 || !w.chance(w.weather[f])) {
		return false
	}
	w.reach(mark(faults[f].name))
	return true
}

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

// between draws evenly over the orders of magnitude, so that both races and long waits are common.
func (w *world) between(least, most time.Duration) time.Duration {
	return time.Duration(float64(least) * math.Pow(float64(most)/float64(least), w.random.Float64()))
}

// upTo draws evenly.
func (w *world) upTo(most time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(most) + 1))
}

func pick[T any](w *world, from ...T) T { return from[w.random.IntN(len(from))] }
