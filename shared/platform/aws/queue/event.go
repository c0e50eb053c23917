package queue

import (
	"context"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"sluice/shared/port"
	"sluice/shared/topology"
)

// showTimeout fits within the margin that package invoke leaves after a handler's deadline.
const showTimeout = 1500 * time.Millisecond

// Deliver hands one queue's event to a handler and reports what must come back: the messages that failed,
// and whatever follows them in their groups.
func (q *Queues) Deliver(ctx context.Context, event events.SQSEvent, handler port.QueueHandler) (events.SQSEventResponse, error) {
	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	if len(event.Records) == 0 {
		return response, nil
	}
	queue, err := q.stage.ParseQueueARN(event.Records[0].EventSourceARN)
	if err != nil {
		return response, err
	}
	batch := make([]port.Delivery, len(event.Records))
	for i, record := range event.Records {
		batch[i] = delivery(record.MessageId, record.Body, record.Attributes)
	}

	var retries []showAfter
	delays := map[string]time.Duration{} // a group comes back together, when its first failure is due
	for i, again := range port.Unfinished(batch, handler(ctx, queue, batch)) {
		if !again {
			continue
		}
		if _, ok := delays[batch[i].Group]; !ok {
			delays[batch[i].Group] = retryDelay(batch[i].Receives)
		}
		retries = append(retries, showAfter{event.Records[i].ReceiptHandle, delays[batch[i].Group]})
		response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: batch[i].ID})
	}

	// Left alone, a failed message would hold up its group for the queue's whole visibility timeout.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), showTimeout)
	defer cancel()
	if err := q.show(ctx, q.stage.Queue(queue), retries); err != nil {
		q.logger.Warn("failed messages will wait out their visibility timeout", "error", err)
	}
	return response, nil
}

// retryDelay doubles from a second, so that a message's receives span about two minutes.
// After the last, there is only the move to the dead-letter queue to wait for.
func retryDelay(receives int) time.Duration {
	if receives >= topology.MaxReceives {
		return 0
	}
	return time.Second << max(receives-1, 0)
}
