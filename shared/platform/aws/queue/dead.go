package queue

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"sluice/shared/port"
)

const (
	// groupAttribute keeps a dead letter's real group. SendDead gives each a group of its own,
	// because a FIFO queue shows only the first ten of a group until those are deleted.
	groupAttribute = "group"
	// hiddenSeconds is how long dead letters stay hidden if their reader dies.
	hiddenSeconds = 120
)

// SendDead implements port.Queues.
func (q *Queues) SendDead(ctx context.Context, m port.Message) error {
	if err := m.Validate(); err != nil {
		return err
	}
	name := q.stage.DeadQueue(m.Queue)
	_, err := q.client.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: q.url(name), MessageGroupId: &m.DedupID, MessageDeduplicationId: &m.DedupID,
		MessageBody: aws.String(base64.StdEncoding.EncodeToString(m.Body)),
		MessageAttributes: map[string]types.MessageAttributeValue{
			groupAttribute: {DataType: aws.String("String"), StringValue: &m.Group},
		},
	})
	return failure(name, err)
}

// TakeDead implements port.Queues. SQS can only show a message by hiding it, so those left are shown again at the end.
func (q *Queues) TakeDead(ctx context.Context, queue port.Queue, limit int, take func(port.Delivery) (bool, error)) (err error) {
	name := q.stage.DeadQueue(queue)
	receipts := map[string]string{} // of the messages that are hidden, by id
	defer func() {
		var hidden []showAfter
		for _, receipt := range receipts {
			hidden = append(hidden, showAfter{receipt: receipt})
		}
		err = errors.Join(err, q.show(context.WithoutCancel(ctx), name, hidden))
	}()

	for limit > 0 {
		letters, err := q.receiveDead(ctx, name, limit, receipts)
		if err != nil || len(letters) == 0 {
			return err
		}
		limit -= len(letters)
		for _, letter := range letters {
			taken, err := take(letter)
			if err != nil {
				return err
			}
			if !taken {
				continue
			}
			if _, err := q.client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: q.url(name), ReceiptHandle: aws.String(receipts[letter.ID])}); err != nil {
				return failure(name, err)
			}
			delete(receipts, letter.ID)
		}
	}
	return nil
}

// receiveDead adds to receipts, and returns the letters that were not there yet.
func (q *Queues) receiveDead(ctx context.Context, name string, limit int, receipts map[string]string) ([]port.Delivery, error) {
	out, err := q.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl:                    q.url(name),
		MaxNumberOfMessages:         int32(min(limit, maxBatch)),
		VisibilityTimeout:           hiddenSeconds,
		WaitTimeSeconds:             1, // without a wait, SQS asks only some of its servers
		MessageAttributeNames:       []string{groupAttribute},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	})
	if err != nil {
		return nil, failure(name, err)
	}
	var letters []port.Delivery
	for _, m := range out.Messages {
		letter := delivery(aws.ToString(m.MessageId), aws.ToString(m.Body), m.Attributes)
		if group, ok := m.MessageAttributes[groupAttribute]; ok {
			letter.Group = aws.ToString(group.StringValue)
		}
		if _, seen := receipts[letter.ID]; !seen {
			letters = append(letters, letter)
		}
		receipts[letter.ID] = aws.ToString(m.ReceiptHandle)
	}
	return letters, nil
}
