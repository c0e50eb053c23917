package meter

import (
	"math"
	"math/rand/v2"
	"time"
)

// latency is log-normal, with this median and 99th percentile in milliseconds.
// Nothing is known of the slowest hundredth, so it takes that percentile's time.
type latency struct{ p50, p99 float64 }

// Published: docs/capacity.md gives the sources. A delivery is the published time from producer to consumer,
// less the producer's call.
var (
	itemWrite      = latency{7.6, 16}
	transaction    = latency{25, 93} // of five items
	fanOutDelivery = latency{49 - streamPut.p50, 109 - streamPut.p50}
	queueDelivery  = latency{28 - queueCall.p50, 645 - queueCall.p50}
	cacheHit       = latency{1, 2}
)

// Assumed.
var (
	itemRead   = itemWrite
	streamPut  = latency{20, 40}
	queueCall  = latency{10, 25}
	objectCall = latency{40, 150}
	keyCall    = latency{10, 25}
	// tenantCall is a tenant's gateway or webhook endpoint.
	tenantCall = latency{100, 300}
)

const (
	// eachFurtherItem slows a transaction of more than five items.
	eachFurtherItem = 500 * time.Microsecond
	coldStart       = 100 * time.Millisecond

	// CPU time on a whole core. Lambda gives a function one for each coreMB of memory.
	cpuPerInvocation = 300 * time.Microsecond
	cpuPerCall       = 300 * time.Microsecond
	cpuPerKB         = 40 * time.Microsecond // of the event
	coreMB           = 1769
)

func (l latency) draw() time.Duration {
	const z99 = 2.326
	return time.Duration(l.p50 * math.Pow(l.p99/l.p50, min(1, rand.NormFloat64()/z99)) * float64(time.Millisecond))
}

func (l latency) wait() { time.Sleep(l.draw()) }
