package queue_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"sluice/shared/platform/aws/internal/fake"
	"sluice/shared/platform/aws/queue"
	"sluice/shared/port"
)

type entry struct {
	ID, MessageGroupID, ReceiptHandle string
	MessageBody                       []byte // from base64
	VisibilityTimeout                 int
}

type batch struct {
	QueueURL string
	Entries  []entry
}

// fifo stores what it is sent, but for the entries that fault gives a failure.
type fifo struct {
	fault func(body string) fake.Object

	mu       sync.Mutex
	requests int
	byGroup  map[string][]string
}

func (f *fifo) send(_ string, in batch) any {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.requests++; len(in.Entries) > 10 {
		return fake.Fault{Code: "TooManyEntriesInBatchRequest"}
	}
	var successful, failed []fake.Object
	for _, e := range in.Entries {
		if failure := f.fault(string(e.MessageBody)); failure != nil {
			failure["Id"] = e.ID
			failed = append(failed, failure)
			continue
		}
		f.byGroup[e.MessageGroupID] = append(f.byGroup[e.MessageGroupID], string(e.MessageBody))
		successful = append(successful, fake.Object{"Id": e.ID})
	}
	return fake.Object{"Successful": successful, "Failed": failed}
}

func newFIFO(fault func(body string) fake.Object) *fifo {
	return &fifo{fault: fault, byGroup: map[string][]string{}}
}

func healthy(string) fake.Object { return nil }

// messages numbers its bodies from 000, and deals them out to the groups.
func messages(owner string, n, groups int) []port.Message {
	all := make([]port.Message, n)
	for i := range all {
		all[i] = port.Message{
			Queue: port.Queue{Owner: owner, Function: "balance"},
			Group: fmt.Sprint(i % groups), DedupID: fmt.Sprint(i), Body: fmt.Appendf(nil, "%03d", i),
		}
	}
	return all
}

func TestSendFillsItsBatchesAndKeepsEachGroupInOrder(t *testing.T) {
	for _, groups := range []int{1, 20, 400} {
		sqs := newFIFO(healthy)
		if err := errors.Join(fake.Platform(queue.Attach, sqs.send).Queues.Send(t.Context(), messages("acme", 400, groups)...)...); err != nil {
			t.Fatal(err)
		}
		if sqs.requests != 40 || len(sqs.byGroup) != groups {
			t.Errorf("%d groups: %d arrived, in %d requests; want 40 requests", groups, len(sqs.byGroup), sqs.requests)
		}
		for group, bodies := range sqs.byGroup {
			if len(bodies) != 400/groups || !slices.IsSorted(bodies) {
				t.Errorf("group %s of %d got %v", group, groups, bodies)
			}
		}
	}
}

func TestAThirdOfEntriesFailingLosesAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		sqs := newFIFO(func(string) fake.Object {
			if random.IntN(3) == 0 {
				return fake.Object{"Code": "InternalError"}
			}
			return nil
		})
		if err := errors.Join(fake.Platform(queue.Attach, sqs.send).Queues.Send(t.Context(), messages("acme", 200, 1)...)...); err != nil {
			t.Fatal(err)
		}
		got := slices.Sorted(slices.Values(sqs.byGroup["0"]))
		if len(got) != 200 || len(slices.Compact(got)) != 200 {
			t.Errorf("stored %v, want each of 200 once", sqs.byGroup["0"])
		}
	})
}

func TestARefusedMessageHoldsBackOnlyItsGroupsLaterBatches(t *testing.T) {
	sqs := newFIFO(func(body string) fake.Object {
		if body == "018" { // the last of its group's first batch
			return fake.Object{"Code": "InvalidParameterValue", "SenderFault": true}
		}
		return nil
	})
	sent := messages("acme", 50, 2)
	for i, err := range fake.Platform(queue.Attach, sqs.send).Queues.Send(t.Context(), sent...) {
		stored := slices.Contains(sqs.byGroup[sent[i].Group], string(sent[i].Body))
		if want := i%2 == 1 || i < 18; stored != want || (err == nil) != want {
			t.Errorf("message %d: stored %v, error %v", i, stored, err)
		}
	}
}

func TestAStuckOrMissingQueueDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, sqs := time.Now(), newFIFO(healthy)
		queues := fake.Platform(queue.Attach, func(operation string, in batch) any {
			switch path.Base(in.QueueURL) {
			case "sluice-test-balance-stuck.fifo":
				return fake.Hang{}
			case "sluice-test-balance-missing.fifo":
				return fake.Fault{Code: "QueueDoesNotExist"}
			}
			if waited := time.Since(start); waited > 0 {
				t.Errorf("the healthy queue waited %v", waited)
			}
			return sqs.send(operation, in)
		}).Queues
		sent := slices.Concat(messages("stuck", 1000, 1000), messages("missing", 30, 1), messages("acme", 30, 30))
		for i, err := range queues.Send(t.Context(), sent...) {
			want := map[string]error{"stuck": context.DeadlineExceeded, "missing": port.ErrNotFound}[sent[i].Queue.Owner]
			if !errors.Is(err, want) {
				t.Fatalf("message %d gave %v, want %v", i, err, want)
			}
		}
		if took := time.Since(start); took > 10*time.Second {
			t.Errorf("the stuck queue held the sender for %v", took)
		}
	})
}

func event(records ...[4]string) (event events.SQSEvent) {
	for _, r := range records {
		event.Records = append(event.Records, events.SQSMessage{
			MessageId: r[0], ReceiptHandle: r[0], Body: r[3],
			Attributes:     map[string]string{"MessageGroupId": r[1], "ApproximateReceiveCount": r[2], "SentTimestamp": "1700000000000"},
			EventSourceARN: "arn:aws:sqs:us-east-1:000000000000:sluice-test-balance-acme-eu.fifo",
		})
	}
	return event
}

func TestDeliverReportsAndDelaysAFailedGroup(t *testing.T) {
	for _, reply := range []any{fake.Object{}, fake.Fault{Code: "AccessDenied"}} {
		delays := map[string]int{}
		queues := fake.Platform(queue.Attach, func(_ string, in batch) any {
			for _, e := range in.Entries {
				delays[e.ReceiptHandle] = e.VisibilityTimeout
			}
			return reply
		}).Queues.(*queue.Queues)

		ctx, expire := context.WithCancel(t.Context())
		response, err := queues.Deliver(ctx, event(
			[4]string{"a1", "a", "4", "AAE="}, [4]string{"a2", "a", "4", "AAE="}, [4]string{"b1", "b", "1", "not base64!"},
			[4]string{"a3", "a", "1", "AAE="}, [4]string{"c1", "c", "1", "AAE="},
		), func(_ context.Context, from port.Queue, got []port.Delivery) []int {
			if from != (port.Queue{Owner: "acme-eu", Function: "balance"}) || string(got[0].Body) != "\x00\x01" ||
				string(got[2].Body) != "not base64!" || got[0].Receives != 4 || got[0].SentAt.Unix() != 1_700_000_000 {
				t.Errorf("the handler got %v from %v", got, from)
			}
			expire() // a handler that ran out of time still has its failures delayed
			return []int{1, 4}
		})
		if got := fmt.Sprint(response.BatchItemFailures); err != nil || got != "[{a2} {a3} {c1}]" {
			t.Errorf("reported %s, %v", got, err)
		}
		if want := map[string]int{"a2": 8, "a3": 8, "c1": 1}; !maps.Equal(delays, want) {
			t.Errorf("delays are %v, want %v", delays, want)
		}
	}
}
