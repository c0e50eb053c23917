package port

import (
	"context"
	"fmt"
	"time"
)

// Kinesis's and SQS's limits, which every platform enforces.
const (
	MaxRecordBytes  = 1_000_000
	MaxMessageBytes = 190_000 // 256 KiB once in base64
	MaxIDBytes      = 128     // a partition key, message group or deduplication id

	// DedupWindow is how long a queue drops repeats of a deduplication id.
	DedupWindow = 5 * time.Minute
)

// Record is one entry of the log. Records with one Key go to one shard.
type Record struct {
	Key  string
	Data []byte
}

// Validate refuses what Kinesis would refuse.
func (r Record) Validate() error {
	if !validID(r.Key) || len(r.Data) == 0 || len(r.Data) > MaxRecordBytes {
		return fmt.Errorf("%w: record of %d bytes under key %q", ErrInvalid, len(r.Data), r.Key)
	}
	return nil
}

// Log is the durable stream. Readers may see a record twice, and in any order.
type Log interface {
	// Append returns nil only once every record is durable. After an error, any of them may be.
	Append(ctx context.Context, records ...Record) error
	// Replay visits every record that the stream still holds, a page at a time, and stops at its end.
	Replay(ctx context.Context, visit func(records [][]byte) error) error
}

// Queue names a FIFO queue and its dead-letter queue: the one that feeds Function for Owner, a tenant or a pool.
type Queue struct{ Owner, Function string }

// Message is what is sent to a queue. One group's messages are delivered in order, a batch at a time.
type Message struct {
	Queue   Queue
	Group   string
	DedupID string
	Body    []byte
}

// Validate refuses what SQS would refuse.
func (m Message) Validate() error {
	if !validID(m.Group) || !validID(m.DedupID) || len(m.Body) == 0 || len(m.Body) > MaxMessageBytes {
		return fmt.Errorf("%w: message of %d bytes in group %q", ErrInvalid, len(m.Body), m.Group)
	}
	return nil
}

func validID(id string) bool {
	for i := range len(id) {
		if id[i] <= ' ' || id[i] > '~' {
			return false
		}
	}
	return id != "" && len(id) <= MaxIDBytes
}

// Delivery is a message as received.
type Delivery struct {
	ID       string
	Group    string
	Body     []byte
	Receives int // 1 the first time
	SentAt   time.Time
}

// Depth counts a queue's messages, approximately.
type Depth struct{ Waiting, InFlight, Dead int }

// Queues are the FIFO queues. A queue that does not exist gives ErrNotFound.
type Queues interface {
	// Send returns one error for each message, and keeps their order within a group.
	Send(ctx context.Context, messages ...Message) []error
	// SendDead puts a message straight into its queue's dead-letter queue.
	SendDead(ctx context.Context, message Message) error
	Depth(ctx context.Context, queue Queue) (Depth, error)
	// TakeDead shows up to limit dead letters to take, and removes each for which it returns true.
	// It stops at take's first error. Redrive is a take that sends the body again under a new deduplication id.
	TakeDead(ctx context.Context, queue Queue, limit int, take func(Delivery) (bool, error)) error
}

// StreamHandler handles one shard's batch. With an error, records from index done on are delivered again.
type StreamHandler func(ctx context.Context, records [][]byte) (done int, err error)

// QueueHandler handles a batch, which may mix groups, and returns the indexes of the messages to deliver again.
// The platform also keeps every later message of a failed message's group.
type QueueHandler func(ctx context.Context, queue Queue, batch []Delivery) (failed []int)

// Job is a scheduled function.
type Job func(ctx context.Context) error

// Unfinished extends failed to every later message of the same group, as a FIFO queue requires.
func Unfinished(batch []Delivery, failed []int) []bool {
	again := make([]bool, len(batch))
	for _, first := range failed {
		for i := first; i < len(batch); i++ {
			again[i] = again[i] || batch[i].Group == batch[first].Group
		}
	}
	return again
}
