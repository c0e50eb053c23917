// Package stats is the read model of counts, amounts and latencies.
//
// A transfer counts once, under its latest status, in the minute, hour and day that it was accepted.
// What has been counted is remembered in the same transaction as the totals, so they stay exact however
// often, and in whatever order, facts arrive.
package stats

import (
	"math"
	"math/big"
	"time"

	"sluice/shared/saga"
)

// bucketsPerDoubling puts a percentile within 6% of the true value.
const bucketsPerDoubling = 6

// Histogram counts durations in buckets that grow geometrically from a microsecond.
type Histogram struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // sets the encoding
	First    int
	Counts   []int64
}

func (h *Histogram) add(bucket int, n int64) {
	if len(h.Counts) == 0 {
		h.First = bucket
	}
	if bucket < h.First {
		h.First, h.Counts = bucket, append(make([]int64, h.First-bucket), h.Counts...)
	}
	if short := bucket - h.First + 1 - len(h.Counts); short > 0 {
		h.Counts = append(h.Counts, make([]int64, short)...)
	}
	h.Counts[bucket-h.First] += n
}

// Count is how many durations the histogram holds.
func (h *Histogram) Count() (n int64) {
	for _, count := range h.Counts {
		n += count
	}
	return n
}

// Percentile is the middle of the bucket that holds the nearest rank.
func (h *Histogram) Percentile(p int64) time.Duration {
	rank := (h.Count()*p + 99) / 100
	for i, count := range h.Counts {
		if rank -= count; rank <= 0 && count > 0 {
			return time.Duration(math.Exp2((float64(h.First+i)+0.5)/bucketsPerDoubling) * float64(time.Microsecond))
		}
	}
	return 0
}

// Measures is what is known of a set of transfers in one currency.
type Measures struct {
	Count int64 `msgpack:"n"`
	// Amounts are summed in two halves, since a thousand of the largest would overflow one.
	High      int64                        `msgpack:"h,omitempty"`
	Low       int64                        `msgpack:"l,omitempty"`
	Latencies [saga.EndToEnd + 1]Histogram `msgpack:"t"` // of final transfers
}

const halfBits = 24

// Amount is the exact sum, in minor units.
func (m *Measures) Amount() *big.Int {
	sum := new(big.Int).Lsh(big.NewInt(m.High), halfBits)
	return sum.Add(sum, big.NewInt(m.Low))
}

func (m *Measures) merge(other *Measures) {
	m.Count, m.High, m.Low = m.Count+other.Count, m.High+other.High, m.Low+other.Low
	for i, h := range other.Latencies {
		for n, count := range h.Counts {
			if count != 0 {
				m.Latencies[i].add(h.First+n, count)
			}
		}
	}
}

// count adds a transfer, or with sign -1 takes it away.
func (m *Measures) count(t *saga.Transfer, final bool, sign int64) {
	m.Count, m.High, m.Low = m.Count+sign, m.High+sign*(t.Amount>>halfBits), m.Low+sign*(t.Amount&(1<<halfBits-1))
	if !final {
		return
	}
	for i, period := range t.Periods() {
		if period.To != 0 {
			m.Latencies[i].add(int(math.Log2(float64(period.To-period.From))*bucketsPerDoubling), sign)
		}
	}
}
