package meter

import (
	"context"
	"encoding/base64"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"sluice/shared/capacity"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/port"
	"sluice/shared/topology"
)

const (
	// billedRecord is what an on-demand stream rounds each record up to.
	billedRecord = 1 << 10
	pollEvery    = time.Second
	maxEvent     = 6 << 20
)

var (
	shardRecords = limit{"records into a shard", 1000}
	shardIn      = limit{"bytes into a shard", 1_000_000}
	shardOut     = limit{"bytes polled from a shard", 2_000_000}
)

type record struct {
	invoke.StreamRecord
	size    int
	arrived time.Time
	hops    hops
}

// shard stands in for one of Kinesis's.
type shard struct {
	name    string
	mu      sync.Mutex
	records []record
	grew    chan struct{} // wakes the fan-out consumer
}

func (c *cloud) putRecords(p *process, in *kinesis.PutRecordsInput) *kinesis.PutRecordsOutput {
	streamPut.wait()
	out, bytes := &kinesis.PutRecordsOutput{}, 0
	for _, entry := range in.Records {
		s := c.shards[capacity.ShardOf(*entry.PartitionKey, len(c.shards))]
		r := record{size: len(entry.Data) + len(*entry.PartitionKey), arrived: time.Now(), hops: p.onward(entry.Data)}
		r.Kinesis.Data = base64.StdEncoding.EncodeToString(entry.Data)
		s.mu.Lock()
		r.Kinesis.SequenceNumber = strconv.Itoa(len(s.records))
		s.records = append(s.records, r)
		s.mu.Unlock()
		wake(s.grew)

		out.Records, bytes = append(out.Records, types.PutRecordsResultEntry{SequenceNumber: &r.Kinesis.SequenceNumber}), bytes+len(r.Kinesis.Data)
		p.use(records, "", 1)
		p.use(capacity.StreamIn, "", billedRecord*units(r.size, billedRecord))
		p.use(capacity.StreamRetention, "", float64(r.size))
		p.press(shardRecords, s.name, 1)
		p.press(shardIn, s.name, float64(r.size))
		p.press(shardOut, s.name, float64(r.size*capacity.Pollers())) // a mapping polls all through its window
	}
	p.throughEndpoint(bytes)
	return out
}

func wake(waiting chan struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}

func (s *shard) from(position int) []record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.records[position:]
}

// consume is a mapping's reader of one shard, which has one invocation at a time. Fan-out delivers a record after the
// published time, with all that has arrived since. A poller asks once a second, or waits out its window.
func (c *cloud) consume(ctx context.Context, f topology.Function, s *shard) {
	every := max(pollEvery, f.Window.Truncate(time.Second))
	next := time.Now().Add(rand.N(every))
	for position := 0; ctx.Err() == nil; {
		if f.FanOut && len(s.from(position)) == 0 {
			select {
			case <-s.grew:
			case <-ctx.Done():
			}
			continue
		} else if f.FanOut {
			next = s.from(position)[0].arrived.Add(fanOutDelivery.draw())
		}
		_ = port.SystemClock{}.Sleep(ctx, time.Until(next)) // at the end, what is left is delivered at once
		next = time.Now().Add(every)
		if pending := s.from(position); len(pending) > 0 {
			done := c.deliver(f, pending)
			position += done
			if done < len(pending) { // a full batch waits for no window
				next = time.Now()
			}
		}
	}
}

// deliver invokes a function with one batch, and returns how many records it finished.
func (c *cloud) deliver(f topology.Function, pending []record) int {
	var event invoke.StreamEvent
	bytes, arriving := 0, hops{}
	for _, r := range pending {
		if len(event.Records) == f.Batch || base64.StdEncoding.EncodedLen(bytes+r.size) > maxEvent {
			break
		}
		event.Records, bytes = append(event.Records, r.StreamRecord), bytes+r.size
		if f.FanOut {
			arriving.merge(r.hops)
		}
	}
	c.invoke(f, bytes, arriving, func(ctx context.Context, p *process) error {
		if f.FanOut {
			p.use(capacity.StreamFanOut, "", float64(bytes))
		} else {
			p.use(capacity.StreamOut, "", float64(bytes))
		}
		_, err := p.onStream(ctx, event) // a batch left unfinished is logged, which fails the run
		return err
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mostLag = max(c.mostLag, time.Since(pending[0].arrived)-f.Window)
	return len(event.Records)
}
