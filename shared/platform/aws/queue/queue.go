// Package queue is port.Queues on SQS FIFO, and the handler for the Lambda events that they cause.
package queue

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"sluice/shared/platform/aws/deployment"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
)

const maxBatch = 10

// Queues are all the queues of a stage.
type Queues struct {
	client *sqs.Client
	stage  names.Stage
	logger *slog.Logger
	// urlBase makes a name a URL without a lookup. SQS reads only its path; the SDK chooses the host.
	urlBase string
}

// Attach is the deployment.Adapter for the queues.
func Attach(d deployment.Deployment, p *port.Platform) {
	p.Queues = &Queues{
		client:  sqs.NewFromConfig(d.Config),
		stage:   d.Stage,
		logger:  d.Logger,
		urlBase: "https://sqs." + d.Config.Region + ".amazonaws.com/" + d.Account + "/",
	}
}

func (q *Queues) url(name string) *string { return aws.String(q.urlBase + name) }

func failure(name string, err error) error {
	if err == nil {
		return nil
	}
	if _, missing := errors.AsType[*types.QueueDoesNotExist](err); missing {
		err = port.ErrNotFound
	}
	return fmt.Errorf("queue %s: %w", name, err)
}

func entryFailure(entry types.BatchResultErrorEntry) error {
	return fmt.Errorf("%s: %s", aws.ToString(entry.Code), aws.ToString(entry.Message))
}

// Depth implements port.Queues.
func (q *Queues) Depth(ctx context.Context, queue port.Queue) (port.Depth, error) {
	waiting, inFlight, err := q.count(ctx, q.stage.Queue(queue))
	if err != nil {
		return port.Depth{}, err
	}
	dead, beingRead, err := q.count(ctx, q.stage.DeadQueue(queue))
	return port.Depth{Waiting: waiting, InFlight: inFlight, Dead: dead + beingRead}, err
}

func (q *Queues) count(ctx context.Context, name string) (visible, hidden int, err error) {
	wanted := []types.QueueAttributeName{
		types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible,
	}
	out, err := q.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: q.url(name), AttributeNames: wanted})
	if err != nil {
		return 0, 0, failure(name, err)
	}
	visible, errVisible := strconv.Atoi(out.Attributes[string(wanted[0])])
	hidden, errHidden := strconv.Atoi(out.Attributes[string(wanted[1])])
	return visible, hidden, failure(name, errors.Join(errVisible, errHidden))
}

// delivery hands on a body that is not base64 as it is, for the handler to dead-letter.
func delivery(id, body string, attributes map[string]string) port.Delivery {
	decoded, err := base64.StdEncoding.DecodeString(body)
	if err != nil {
		decoded = []byte(body)
	}
	// SQS sets both numbers; zero is harmless.
	receives, _ := strconv.Atoi(attributes[string(types.MessageSystemAttributeNameApproximateReceiveCount)])
	sent, _ := strconv.ParseInt(attributes[string(types.MessageSystemAttributeNameSentTimestamp)], 10, 64)
	return port.Delivery{
		ID: id, Group: attributes[string(types.MessageSystemAttributeNameMessageGroupId)],
		Body: decoded, Receives: receives, SentAt: time.UnixMilli(sent),
	}
}

// showAfter is when a received message should become visible again.
type showAfter struct {
	receipt string
	delay   time.Duration
}

func (q *Queues) show(ctx context.Context, name string, messages []showAfter) error {
	var errs []error
	for batch := range slices.Chunk(messages, maxBatch) {
		entries := make([]types.ChangeMessageVisibilityBatchRequestEntry, len(batch))
		for i, m := range batch {
			entries[i] = types.ChangeMessageVisibilityBatchRequestEntry{
				Id: aws.String(strconv.Itoa(i)), ReceiptHandle: &m.receipt, VisibilityTimeout: int32(m.delay.Seconds()),
			}
		}
		out, err := q.client.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: q.url(name), Entries: entries})
		if err == nil && len(out.Failed) > 0 {
			err = entryFailure(out.Failed[0])
		}
		errs = append(errs, err)
	}
	return failure(name, errors.Join(errs...))
}
