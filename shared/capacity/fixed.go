package capacity

import (
	"time"

	"sluice/shared/topology"
)

// What the stacks of infra/ hold.
const (
	zones              = 3
	interfaceEndpoints = 4
	keys               = 2
	stageAlarmMetrics  = 45 // about
	alarmMetricsAQueue = 2
	// A tenant, and the stage as a whole, always report about this many custom metrics.
	usualMetrics = 4

	// idleReceives is what a queue's mapping asks in a minute when there is nothing.
	idleReceives = 15
)

// fixed is what a month costs with no transfers, less DAX.
func (r *Request) fixed(queueOwners int) Usage {
	const minutes = hoursAMonth * 60
	queues, tenants := float64(queueOwners*len(topology.With(topology.OnQueue))), float64(len(r.Tenants))
	sweeps := minutes * float64(time.Minute) / float64(topology.Named(topology.Sweeper).Every)
	usage := Stored().Idle.Usage.Times(sweeps * tenants / MeteredTenants)
	usage[LambdaRequests] = sweeps
	usage[QueueRequests] += queues * idleReceives * minutes
	usage[stream], usage[key], usage[dashboard] = 1, keys, 1
	usage[alarm], usage[customMetric] = stageAlarmMetrics+alarmMetricsAQueue*queues, usualMetrics*(1+tenants)
	if r.Firewall {
		usage[firewall] = 1
	}
	if r.DAX {
		usage[natGateway], usage[endpoint] = zones, zones*interfaceEndpoints
	}
	return usage.Billable(1.0 / secondsAMonth)
}

// provision replaces the on-demand charges of the stream and the table.
func provision(size Size, load Figures, fixed, byUse Usage) {
	byUse[streamPutUnits], byUse[shardFanOut] = load.Records*secondsAMonth, byUse[StreamFanOut]
	for _, item := range []Item{stream, StreamIn, StreamOut, StreamFanOut, StreamRetention, WriteUnits, IndexWriteUnits, ReadUnits} {
		delete(fixed, item)
		delete(byUse, item)
	}
	fixed[shard] = float64(size.Shards)
	fixed[writeCapacity], fixed[readCapacity] = float64(size.WriteUnits+size.IndexWriteUnits), float64(size.ReadUnits+size.IndexReadUnits)
}

// daxNode is a node type. A larger one costs a multiple of dax.r5.large.
type daxNode struct {
	name     string
	units    float64 // cache hits a second
	pricedAs Item
	times    float64
}

// The small node's capacity is assumed: AWS publishes none for burstable types.
var daxNodes = []daxNode{
	{"dax.t3.small", 7500, smallDAX, 1},
	{"dax.r5.large", 75_000, largeDAX, 1},
	{"dax.r5.xlarge", 150_000, largeDAX, 2},
	{"dax.r5.2xlarge", 300_000, largeDAX, 4},
	{"dax.r5.4xlarge", 600_000, largeDAX, 8},
	{"dax.r5.8xlarge", 1_000_000, largeDAX, 16},
}

// daxUnits is what each node must do with one of the three down. Items last a second, so every read counts as a miss.
func daxUnits(reads float64) float64 {
	const miss = 10 // hits
	return reads * miss / (zones - 1)
}

func daxFor(reads float64) daxNode {
	for _, node := range daxNodes {
		if daxUnits(reads) <= node.units {
			return node
		}
	}
	return daxNodes[len(daxNodes)-1]
}
