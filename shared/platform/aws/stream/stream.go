// Package stream is port.Log on Kinesis.
package stream

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/platform/aws/deployment"
	"sluice/shared/port"
)

const (
	maxPutRecords = 500
	// maxPutBytes is well under Kinesis's 10 MiB, so that a request fits calls.AttemptTimeout.
	maxPutBytes = 4 << 20
)

// Log is one stream.
type Log struct {
	client *kinesis.Client
	name   string
	since  time.Time
}

// Attach is the deployment.Adapter for the log.
func Attach(d deployment.Deployment, p *port.Platform) {
	p.Log = &Log{client: kinesis.NewFromConfig(d.Config), name: d.Stage.Stream()}
}

// Append implements port.Log.
func (l *Log) Append(ctx context.Context, records ...port.Record) error {
	entries := make([]types.PutRecordsRequestEntry, len(records))
	for i, record := range records {
		if err := record.Validate(); err != nil {
			return err
		}
		entries[i] = types.PutRecordsRequestEntry{PartitionKey: &record.Key, Data: record.Data}
	}
	size := func(e types.PutRecordsRequestEntry) int { return len(*e.PartitionKey) + len(e.Data) }
	for _, batch := range calls.Batches(entries, maxPutRecords, maxPutBytes, size) {
		if err := l.put(ctx, batch); err != nil {
			return fmt.Errorf("stream %s: %w", l.name, err)
		}
	}
	return nil
}

// put sends again every entry that a successful reply gives no sequence number.
func (l *Log) put(ctx context.Context, left []types.PutRecordsRequestEntry) error {
	return calls.Persist(ctx, func() (int, error) {
		out, err := l.client.PutRecords(ctx, &kinesis.PutRecordsInput{StreamName: &l.name, Records: left})
		if err != nil {
			return 0, err
		}
		if len(out.Records) != len(left) {
			return len(left), fmt.Errorf("%d results for %d records", len(out.Records), len(left))
		}
		var failed []types.PutRecordsRequestEntry
		for i, result := range out.Records {
			if aws.ToString(result.SequenceNumber) == "" {
				failed = append(failed, left[i])
				err = fmt.Errorf("a record was not stored: %s: %s", aws.ToString(result.ErrorCode), aws.ToString(result.ErrorMessage))
			}
		}
		left = failed
		return len(left), err
	})
}
