package meter

import (
	"context"
	"encoding/base64"
	"path"
	"slices"
	"strconv"
	"sync"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"sluice/shared/capacity"
	"sluice/shared/topology"
)

// billedRequest is the size past which an SQS request counts as two.
const billedRequest = 64 << 10

// groupMessages is what one partition of a high-throughput FIFO queue takes in batches.
var groupMessages = limit{"messages of a FIFO group", 3000}

type message struct {
	group, body string
	hops        hops
}

// fifo stands in for an SQS FIFO queue.
type fifo struct {
	name    string
	changed chan struct{} // wakes one poller

	mu       sync.Mutex
	waiting  []message
	inFlight map[string]bool // groups
	seen     map[string]bool // deduplication ids
}

func (c *cloud) sendMessages(p *process, in *sqs.SendMessageBatchInput) *sqs.SendMessageBatchOutput {
	queueCall.wait()
	q, out, bytes := c.queues[path.Base(*in.QueueUrl)], &sqs.SendMessageBatchOutput{}, 0
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entry := range in.Entries {
		out.Successful, bytes = append(out.Successful, types.SendMessageBatchResultEntry{Id: entry.Id}), bytes+len(*entry.MessageBody)
		if !q.seen[*entry.MessageDeduplicationId] {
			body, _ := base64.StdEncoding.DecodeString(*entry.MessageBody) // the handler would report a bad one
			q.seen[*entry.MessageDeduplicationId] = true
			q.waiting = append(q.waiting, message{*entry.MessageGroupId, *entry.MessageBody, p.onward(body)})
			p.press(groupMessages, q.name+*entry.MessageGroupId, 1)
		}
	}
	p.use(capacity.QueueRequests, "send", units(bytes, billedRequest))
	p.throughEndpoint(bytes)
	wake(q.changed)
	return out
}

func (c *cloud) queueDepth(p *process, in *sqs.GetQueueAttributesInput) *sqs.GetQueueAttributesOutput {
	queueCall.wait()
	p.use(capacity.QueueRequests, "count", 1)
	var waiting, inFlight int
	if q := c.queues[path.Base(*in.QueueUrl)]; q != nil { // or else a dead-letter queue
		q.mu.Lock()
		defer q.mu.Unlock()
		waiting, inFlight = len(q.waiting), len(q.inFlight)
	}
	return &sqs.GetQueueAttributesOutput{Attributes: map[string]string{
		string(types.QueueAttributeNameApproximateNumberOfMessages):           strconv.Itoa(waiting),
		string(types.QueueAttributeNameApproximateNumberOfMessagesNotVisible): strconv.Itoa(inFlight),
	}}
}

// receive takes as much as it can of the oldest free group, and then of the next.
func (q *fifo) receive(most int) (batch []message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(batch) < most {
		first := slices.IndexFunc(q.waiting, func(m message) bool { return !q.inFlight[m.group] })
		if first < 0 {
			return batch
		}
		group := q.waiting[first].group
		q.inFlight[group] = true
		q.waiting = slices.DeleteFunc(q.waiting, func(m message) bool {
			taken := m.group == group && len(batch) < most
			if taken {
				batch = append(batch, m)
			}
			return taken
		})
	}
	wake(q.changed) // there may be more
	return batch
}

// poll is one of a mapping's pollers, of which there are as many as its cap. It never waits for a batch to fill.
func (c *cloud) poll(ctx context.Context, f topology.Function, q *fifo) {
	for ctx.Err() == nil {
		batch := q.receive(f.Batch)
		if len(batch) == 0 {
			select {
			case <-q.changed:
			case <-ctx.Done():
			}
			continue
		}
		var event events.SQSEvent
		bytes, arriving := 0, hops{}
		for i, m := range batch {
			event.Records = append(event.Records, events.SQSMessage{
				MessageId: strconv.Itoa(i), Body: m.body, EventSourceARN: q.name,
				Attributes: map[string]string{"MessageGroupId": m.group, "ApproximateReceiveCount": "1"},
			})
			bytes += len(m.body)
			arriving.merge(m.hops)
		}
		queueDelivery.wait()
		c.invoke(f, bytes, arriving, func(ctx context.Context, p *process) error {
			p.use(capacity.QueueRequests, "receive and delete", units(bytes, billedRequest)+1)
			_, err := p.onQueue(ctx, event) // a failed message is logged, which fails the run
			return err
		})
		queueCall.wait() // the delete frees the groups
		q.mu.Lock()
		for _, m := range batch {
			delete(q.inFlight, m.group)
		}
		q.mu.Unlock()
	}
}
