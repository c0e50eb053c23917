package capacity

import (
	"crypto/md5" //nolint:gosec // Kinesis places a partition key by it
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"time"

	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// A shard's documented limits, each for a second.
const (
	shardRecords  = 1000
	shardBytesIn  = 1_000_000
	shardBytesOut = 2_000_000 // shared by the consumers that poll
)

const (
	// shardHeadroom allows for lanes that hash to one shard, since a provisioned stream does not scale by itself.
	shardHeadroom = 3
	// fullShard is how much of a shard a plan's lanes may take.
	fullShard = 0.8
	// maxWidenings ends the search for lanes. A shard that is still too full shows among the quotas.
	maxWidenings = 300

	// callOverhead is how long a call's place is taken besides the call: delivery, and the writes around it.
	callOverhead = 300 * time.Millisecond
	// slowestCall is how many times the usual call the slowest of a batch takes. It keeps the whole batch's places.
	slowestCall = 2.5
	// callHeadroom allows for batches that are not full.
	callHeadroom = 1.5
)

// Size is what a provisioned stream and table are given.
type Size struct {
	Shards          int `json:"shards"`
	ReadUnits       int `json:"read_units"`
	WriteUnits      int `json:"write_units"`
	IndexReadUnits  int `json:"index_read_units"`
	IndexWriteUnits int `json:"index_write_units"`
}

// TableUtilization is the percentage of a provisioned table's capacity that it scales to keep in use.
const TableUtilization = 70

// SizeFor works out the capacity for a peak of so many transfers a second, shared as in the meter.
func SizeFor(rate float64) Size {
	r := Request{Tenants: Invent(rate, MeteredTenants)}
	return sizeOf(rate, r.load().Usage)
}

// indexReads serve the sweeper and the lists of open transfers, which read little until there is a backlog.
const indexReads = 0.1 // of the table's

func sizeOf(rate float64, aSecond Usage) Size {
	units := func(n float64) int { return roundUp(n * 100 / TableUtilization) }
	return Size{
		Shards: roundUp(shardHeadroom * rate / ShardRate()), ReadUnits: units(aSecond[ReadUnits]), WriteUnits: units(aSecond[WriteUnits]),
		IndexReadUnits: units(indexReads * aSecond[ReadUnits]), IndexWriteUnits: units(aSecond[IndexWriteUnits]),
	}
}

func roundUp(n float64) int { return max(1, int(math.Ceil(n))) }

// ShardRate is how many transfers a second one shard carries.
func ShardRate() float64 {
	steady := Stored().Steady
	bytes := steady.Usage[StreamFanOut]
	return min(shardRecords/steady.Records, shardBytesIn/bytes, shardBytesOut/(float64(Pollers())*bytes))
}

// Pollers counts the functions that share a shard's reads.
func Pollers() int {
	return len(slices.DeleteFunc(topology.With(topology.OnStream), func(f topology.Function) bool { return f.FanOut }))
}

// ShardOf is the shard that a partition key goes to, of shards that divide the hash range evenly.
func ShardOf(partitionKey string, shards int) int {
	sum := md5.Sum([]byte(partitionKey)) //nolint:gosec // see the import
	position, _ := bits.Mul64(binary.BigEndian.Uint64(sum[:]), uint64(shards))
	return int(position)
}

// Layout is how a tenant's file should be set for its rate.
type Layout struct {
	Tenant      string         `json:"tenant"`
	Rate        float64        `json:"rate"`
	Lanes       int            `json:"lanes"`
	Concurrency map[string]int `json:"concurrency,omitempty"`
}

// Arrange sets lanes and concurrency for tenants whose own systems answer in the given time. Each gets the fewest lanes
// that leave no shard too full, because fewer lanes make larger and so cheaper batches.
func Arrange(tenants []Tenant, shards int, latency time.Duration) []Layout {
	layouts := make([]Layout, len(tenants))
	for i, t := range tenants {
		layouts[i] = Layout{Tenant: t.ID, Rate: t.Rate, Lanes: min(tenant.MaxLanes, roundUp(t.Rate/(fullShard*ShardRate())))}
	}
	for range maxWidenings {
		load, widest := fullestShard(layouts, shards)
		if load <= fullShard*ShardRate() || widest.Lanes == tenant.MaxLanes {
			break
		}
		widest.Lanes = min(tenant.MaxLanes, widest.Lanes+1+widest.Lanes/4)
	}
	for i, t := range tenants {
		// A built-in step has two FIFO groups a lane, and so no use for more invocations.
		steps := 2 * layouts[i].Lanes
		layouts[i].Concurrency = map[string]int{"default": steps}
		for _, f := range topology.With(topology.OnQueue) {
			if t.MakesCalls(f.Name) {
				layouts[i].Concurrency[f.Name] = min(tenant.MaxCalls, max(steps, callsFor(t.Rate, latency)))
			}
		}
	}
	return layouts
}

// callsFor is the cap on calls at once that a rate needs.
func callsFor(rate float64, latency time.Duration) int {
	return roundUp(callHeadroom * rate * (slowestCall*latency.Seconds() + callOverhead.Seconds()))
}

// fullestShard returns that shard's transfers a second, and the tenant with the widest lane on it.
func fullestShard(tenants []Layout, shards int) (load float64, widest *Layout) {
	loads, widests := make([]float64, shards), make([]*Layout, shards)
	width := func(t *Layout) float64 { return t.Rate / float64(t.Lanes) }
	for i := range tenants {
		t := &tenants[i]
		for lane := range t.Lanes {
			n := ShardOf(store.LaneKey(t.Tenant, lane), shards)
			loads[n] += width(t)
			if widests[n] == nil || width(t) > width(widests[n]) {
				widests[n] = t
			}
		}
	}
	load = slices.Max(loads)
	return load, widests[slices.Index(loads, load)]
}
