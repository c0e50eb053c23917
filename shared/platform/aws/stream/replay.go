package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/port"
)

const (
	// A shard's pollers share five reads and 2 MB a second. Replay leaves half to the live consumers.
	readInterval       = 400 * time.Millisecond
	readBytesPerSecond = 1 << 20
	pageRecords        = 2000

	// clockSkew is how far Kinesis's clock may run ahead of ours.
	clockSkew = 5 * time.Minute
)

// Since returns the log with a Replay that leaves out older records.
func (l *Log) Since(since time.Time) *Log { return &Log{client: l.client, name: l.name, since: since} }

// Replay implements port.Log. It reads shards side by side, each only after its parents, and visits one page at a time.
func (l *Log) Replay(ctx context.Context, visit func([][]byte) error) error {
	horizon := time.Now().Add(clockSkew)
	unread, err := l.shards(ctx)
	if err != nil {
		return fmt.Errorf("stream %s: %w", l.name, err)
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mu sync.Mutex
	visitAlone := func(page [][]byte) {
		mu.Lock()
		defer mu.Unlock()
		if ctx.Err() == nil {
			if err := visit(page); err != nil {
				stop(err)
			}
		}
	}
	for len(unread) > 0 && ctx.Err() == nil {
		var ready []types.Shard
		ready, unread = eldest(unread)
		_ = calls.Each(ready, func(shard types.Shard) error { // the first error becomes ctx's cause
			if err := l.replayShard(ctx, shard.ShardId, horizon, visitAlone); err != nil {
				stop(fmt.Errorf("stream %s, %s: %w", l.name, *shard.ShardId, err))
			}
			return nil
		})
	}
	return context.Cause(ctx)
}

func (l *Log) shards(ctx context.Context) ([]types.Shard, error) {
	var shards []types.Shard
	for input := (&kinesis.ListShardsInput{StreamName: &l.name}); ; {
		out, err := l.client.ListShards(ctx, input)
		if err != nil {
			return nil, err
		}
		shards = append(shards, out.Shards...)
		if out.NextToken == nil {
			return shards, nil
		}
		input = &kinesis.ListShardsInput{NextToken: out.NextToken} // a token and a name together are refused
	}
}

// eldest separates the shards that have no parent among the others.
func eldest(shards []types.Shard) (ready, waiting []types.Shard) {
	present := map[string]bool{}
	for _, shard := range shards {
		present[*shard.ShardId] = true
	}
	for _, shard := range shards {
		if present[aws.ToString(shard.ParentShardId)] || present[aws.ToString(shard.AdjacentParentShardId)] {
			waiting = append(waiting, shard)
		} else {
			ready = append(ready, shard)
		}
	}
	return ready, waiting
}

// replayShard ends with the shard, at its tip, or, if writers outrun it, at records that arrived after horizon.
func (l *Log) replayShard(ctx context.Context, shard *string, horizon time.Time, visit func([][]byte)) error {
	reader := shardReader{client: l.client, from: kinesis.GetShardIteratorInput{
		StreamName: &l.name, ShardId: shard, ShardIteratorType: types.ShardIteratorTypeTrimHorizon,
	}}
	if !l.since.IsZero() {
		reader.from.ShardIteratorType, reader.from.Timestamp = types.ShardIteratorTypeAtTimestamp, &l.since
	}
	for {
		out, err := reader.next(ctx)
		if err != nil {
			return err
		}
		page, size := make([][]byte, len(out.Records)), 0
		for i, record := range out.Records {
			page[i], size = record.Data, size+len(record.Data)
		}
		if len(page) > 0 {
			visit(page)
		}
		atTip := len(page) == 0 && aws.ToInt64(out.MillisBehindLatest) == 0 // an empty page alone proves nothing
		outrun := slices.ContainsFunc(out.Records, func(r types.Record) bool { return aws.ToTime(r.ApproximateArrivalTimestamp).After(horizon) })
		if out.NextShardIterator == nil || atTip || outrun {
			return nil
		}
		if err := (port.SystemClock{}).Sleep(ctx, max(readInterval, time.Duration(size)*time.Second/readBytesPerSecond)); err != nil {
			return err
		}
	}
}

// shardReader outlasts throttling, and iterators that expire while a visitor works.
type shardReader struct {
	client   *kinesis.Client
	from     kinesis.GetShardIteratorInput
	iterator *string
}

func (r *shardReader) next(ctx context.Context) (out *kinesis.GetRecordsOutput, err error) {
	err = calls.Persist(ctx, func() (int, error) {
		if r.iterator == nil {
			start, err := r.client.GetShardIterator(ctx, &r.from)
			if err != nil {
				return 0, err
			}
			r.iterator = start.ShardIterator
		}
		out, err = r.client.GetRecords(ctx, &kinesis.GetRecordsInput{ShardIterator: r.iterator, Limit: aws.Int32(pageRecords)})
		if _, expired := errors.AsType[*types.ExpiredIteratorException](err); expired {
			r.iterator = nil
			return 1, err
		}
		if _, throttled := errors.AsType[*types.ProvisionedThroughputExceededException](err); throttled {
			return 1, err
		}
		return 0, err
	})
	if err != nil {
		return nil, err
	}
	r.iterator = out.NextShardIterator
	if n := len(out.Records); n > 0 {
		r.from.ShardIteratorType, r.from.StartingSequenceNumber = types.ShardIteratorTypeAfterSequenceNumber, out.Records[n-1].SequenceNumber
		r.from.Timestamp = nil
	}
	return out, nil
}
