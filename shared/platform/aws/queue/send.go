package queue

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/port"
)

const (
	// maxBatchBytes holds the largest message. SQS bills each 64 KB as a request, so larger batches save nothing.
	maxBatchBytes = 256 << 10
	// maxRuns is how many requests one queue gets at once, so that a slow queue cannot take every slot.
	maxRuns = 8
	// batchTimeout bounds how long a stuck queue keeps the sender, and with it a shard, waiting.
	batchTimeout = 8 * time.Second
)

var errNotSent = errors.New("the message was not sent")

// outgoing is a message and its place in Send's result.
type outgoing struct {
	port.Message
	err *error
}

// Send implements port.Queues.
func (q *Queues) Send(ctx context.Context, messages ...port.Message) []error {
	errs := make([]error, len(messages))
	byQueue := map[port.Queue][]outgoing{}
	for i, m := range messages {
		if errs[i] = m.Validate(); errs[i] == nil {
			errs[i] = errNotSent
			byQueue[m.Queue] = append(byQueue[m.Queue], outgoing{m, &errs[i]})
		}
	}
	var all [][]outgoing
	for _, pending := range byQueue {
		all = append(all, runs(pending)...)
	}
	_ = calls.Each(all, func(run []outgoing) error { // errors go to errs
		q.sendRun(ctx, run)
		return nil
	})
	return errs
}

// runs divides one queue's messages into lists that can be sent side by side, because no group is in two.
// A list ends at a full batch where the groups allow.
func runs(pending []outgoing) [][]outgoing {
	slices.SortStableFunc(pending, func(a, b outgoing) int { return cmp.Compare(a.Group, b.Group) })
	length := maxBatch * (1 + (len(pending)-1)/(maxBatch*maxRuns))
	var runs [][]outgoing
	for len(pending) > 0 {
		n := min(length, len(pending))
		for n < len(pending) && pending[n].Group == pending[n-1].Group {
			n++
		}
		runs, pending = append(runs, pending[:n]), pending[n:]
	}
	return runs
}

// sendRun sends batch after batch, and holds back the rest of a group once one of its messages has failed.
func (q *Queues) sendRun(ctx context.Context, run []outgoing) {
	name := q.stage.Queue(run[0].Queue)
	size := func(m outgoing) int { return base64.StdEncoding.EncodedLen(len(m.Body)) }
	broken := map[string]bool{}
	var queueErr error
	for _, batch := range calls.Batches(run, maxBatch, maxBatchBytes, size) {
		batch = slices.DeleteFunc(batch, func(m outgoing) bool { return broken[m.Group] })
		if queueErr == nil && len(batch) > 0 {
			queueErr = q.sendBatch(ctx, name, batch)
		}
		for _, m := range batch {
			if *m.err != nil {
				*m.err, broken[m.Group] = failure(name, cmp.Or(queueErr, *m.err)), queueErr == nil
			}
		}
	}
}

// sendBatch clears the error of each message that SQS confirms, and retries those that failed by SQS's fault.
// It returns an error only when the queue as a whole is failing.
func (q *Queues) sendBatch(ctx context.Context, name string, left []outgoing) error {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	return calls.Persist(ctx, func() (int, error) {
		entries := make([]types.SendMessageBatchRequestEntry, len(left))
		for i, m := range left {
			entries[i] = types.SendMessageBatchRequestEntry{
				Id: aws.String(strconv.Itoa(i)), MessageGroupId: &m.Group, MessageDeduplicationId: &m.DedupID,
				MessageBody: aws.String(base64.StdEncoding.EncodeToString(m.Body)),
			}
		}
		out, err := q.client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: q.url(name), Entries: entries})
		if err != nil {
			return 0, err
		}
		var again []outgoing
		for i, m := range left {
			id := *entries[i].Id
			if slices.ContainsFunc(out.Successful, func(e types.SendMessageBatchResultEntry) bool { return aws.ToString(e.Id) == id }) {
				*m.err = nil
			} else if f := slices.IndexFunc(out.Failed, func(e types.BatchResultErrorEntry) bool { return aws.ToString(e.Id) == id }); f >= 0 {
				*m.err = entryFailure(out.Failed[f])
				if !out.Failed[f].SenderFault {
					again, err = append(again, m), *m.err
				}
			}
		}
		left = again
		return len(left), err
	})
}
