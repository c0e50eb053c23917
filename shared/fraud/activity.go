package fraud

import (
	"math"
	"slices"
)

// Times are Unix milliseconds.
const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
)

const (
	// MaxPayees is where Features.Payees24h stops counting.
	MaxPayees = 32
	// payeeMask keeps three bytes of a payee's hash: plenty to tell MaxPayees apart.
	payeeMask = 1<<24 - 1

	// The habit is the median of the last habitLength amounts, once there are habitMinimum.
	habitLength  = 9
	habitMinimum = 5
)

// A window is counted in whole buckets, so it reaches back up to one bucket more than its length.
var (
	lastHour = window{length: hour, bucket: 5 * minute}
	lastDay  = window{length: day, bucket: hour}
)

// Activity is one account's recent traffic. The zero value is an account with none.
// Load it, Observe a batch, Trim, and store it with msgpack. It is not safe for concurrent use.
type Activity struct {
	minutes buckets // of lastHour; no sums
	hours   buckets // of lastDay
	payees  []payee // the MaxPayees seen last
	amounts []int64 // the last habitLength, oldest first
	recent  recent
}

type payee struct {
	hash uint32
	hour int64 // the bucket of lastDay in which it was last paid
}

// Observe counts p, once however often it is redelivered, and returns its features.
// Payments may arrive out of order: those later than p that came first are in its windows too.
func (a *Activity) Observe(p Payment) Features {
	seen, listed := a.recent.find(p)
	if !listed {
		seen.usual, seen.duplicate = a.habit(), a.recent.repeats(seen)
		if !a.countedLongAgo(p) {
			a.count(p)
			a.recent.add(seen)
		}
	}
	f := describe(p)
	f.UsualAmount, f.Duplicate = seen.usual, seen.duplicate

	// The floors matter for a payment so late that its own bucket is gone.
	inHour, inDay := a.minutes.since(lastHour.first(p.At)), a.hours.since(lastDay.first(p.At))
	f.Count1h = max(1, inHour.count)
	f.Count24h, f.Sum24h = max(1, inDay.count), max(p.Amount, inDay.sum)
	f.Payees24h = max(1, a.payeesSince(lastDay.first(p.At)))
	return f
}

// Trim forgets what no later payment needs. Call it before storing.
func (a *Activity) Trim() {
	due := a.recent.trim() - listedFor // a payment this late still gets whole windows
	a.minutes.dropBefore(lastHour.first(due))
	a.hours.dropBefore(lastDay.first(due))
	a.payees = slices.DeleteFunc(a.payees, func(p payee) bool { return p.hour < lastDay.first(due) })
}

// countedLongAgo judges a payment that is not listed. One from the time that the list has forgotten
// is taken for a redelivery, unless its hour's sum is too small to contain it.
func (a *Activity) countedLongAgo(p Payment) bool {
	if p.At >= a.recent.floor {
		return false
	}
	i, found := a.hours.search(lastDay.index(p.At))
	return found && a.hours[i].sum >= p.Amount
}

func (a *Activity) count(p Payment) {
	a.minutes.add(lastHour.index(p.At), 0)
	a.hours.add(lastDay.index(p.At), p.Amount)
	a.notePayee(payee{hash: uint32(p.Payee & payeeMask), hour: lastDay.index(p.At)})
	if len(a.amounts) >= habitLength {
		a.amounts = slices.Delete(a.amounts, 0, 1)
	}
	a.amounts = append(a.amounts, p.Amount)
}

func (a *Activity) habit() int64 {
	if len(a.amounts) < habitMinimum {
		return 0
	}
	sorted := append(make([]int64, 0, habitLength), a.amounts...)
	slices.Sort(sorted)
	return sorted[(len(sorted)-1)/2]
}

func (a *Activity) notePayee(paid payee) {
	oldest := 0
	for i, known := range a.payees {
		if known.hash == paid.hash {
			a.payees[i].hour = max(known.hour, paid.hour)
			return
		}
		if known.hour < a.payees[oldest].hour {
			oldest = i
		}
	}
	switch {
	case len(a.payees) < MaxPayees:
		a.payees = append(a.payees, paid)
	case a.payees[oldest].hour < paid.hour:
		a.payees[oldest] = paid
	}
}

func (a *Activity) payeesSince(first int64) (count int64) {
	for _, known := range a.payees {
		if known.hour >= first {
			count++
		}
	}
	return count
}

// AddAmounts adds two amounts, neither negative, and stops at the largest int64.
func AddAmounts(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
