package porttest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/shared/port"
	"sluice/shared/topology"
)

// QueueRig is a platform's queues, with the two things that the port leaves to the platform.
type QueueRig struct {
	Queues port.Queues
	// NewQueue makes an empty queue, and its dead-letter queue, that nothing consumes yet.
	NewQueue func(t *testing.T) port.Queue
	// Consume delivers the queue to the handler until the test ends. A failed message must come back promptly,
	// and be dead-lettered after topology.MaxReceives.
	Consume func(t *testing.T, queue port.Queue, handler port.QueueHandler)
}

// Queues checks FIFO queues and their dead-letter queues.
func Queues(t *testing.T, rig QueueRig) {
	t.Helper()
	for _, c := range []struct {
		name string
		run  func(*queueCase)
	}{
		{"bodies arrive exactly", (*queueCase).bodies},
		{"groups keep their order", (*queueCase).order},
		{"only the deduplication id makes a repeat", (*queueCase).dedup},
		{"each message has its own error", (*queueCase).refusals},
		{"a failure holds back its group alone", (*queueCase).retry},
		{"poison is dead-lettered alone and can be redriven", (*queueCase).poison},
		{"dead letters stay until taken", (*queueCase).deadLetters},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(&queueCase{T: t, QueueRig: rig, queue: rig.NewQueue(t)}) })
	}
}

// queueCase is one test, with a queue of its own.
type queueCase struct {
	*testing.T
	QueueRig
	queue port.Queue

	mu       sync.Mutex
	finished []port.Delivery
}

func (c *queueCase) message(group, body string) port.Message {
	return port.Message{Queue: c.queue, Group: group, DedupID: unique(), Body: []byte(body)}
}

func (c *queueCase) send(messages ...port.Message) {
	c.Helper()
	must(c.T, errors.Join(c.Queues.Send(c.Context(), messages...)...))
}

// consume reports only the deliveries that fail, and so leaves it to the platform to keep the rest of their groups.
func (c *queueCase) consume(fails func(port.Delivery) bool) {
	c.Consume(c.T, c.queue, func(_ context.Context, queue port.Queue, batch []port.Delivery) (failed []int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if queue != c.queue || len(batch) > 10 {
			c.Errorf("got %d messages of %v, want up to 10 of %v", len(batch), queue, c.queue)
		}
		stopped := map[string]bool{}
		for i, d := range batch {
			switch {
			case stopped[d.Group]:
			case fails(d):
				failed, stopped[d.Group] = append(failed, i), true
			default:
				c.finished = append(c.finished, d)
			}
		}
		return failed
	})
}

func never(port.Delivery) bool { return false }

// awaitFinished waits for exactly n messages to have been handled, with none left in the queue.
func (c *queueCase) awaitFinished(n, dead int) []port.Delivery {
	c.Helper()
	var finished []port.Delivery
	eventually(c.T, fmt.Sprint(n, " messages are handled"), func() bool {
		drained := c.depth() == port.Depth{Dead: dead}
		c.mu.Lock()
		defer c.mu.Unlock()
		finished = slices.Clone(c.finished)
		return drained && len(finished) >= n
	})
	if len(finished) != n {
		c.Fatalf("%d messages were handled, want %d", len(finished), n)
	}
	return finished
}

func (c *queueCase) depth() port.Depth {
	c.Helper()
	depth, err := c.Queues.Depth(c.Context(), c.queue)
	must(c.T, err)
	return depth
}

func (c *queueCase) wantBodies(deliveries []port.Delivery, group string, want ...string) {
	c.Helper()
	var got []string
	for _, d := range deliveries {
		if d.Group == group {
			got = append(got, string(d.Body))
		}
	}
	if !slices.Equal(got, want) {
		c.Errorf("group %s: got %.20q, want %.20q", group, got, want)
	}
}

func (c *queueCase) bodies() {
	group := strings.Repeat("g/#:", port.MaxIDBytes/4)
	bodies := []string{string(everyByte())}
	for range 5 { // more than one SQS call can carry
		bodies = append(bodies, string(randomBytes(port.MaxMessageBytes)))
	}
	var messages []port.Message
	for _, body := range bodies {
		messages = append(messages, c.message(group, body))
	}
	c.send(messages...)
	eventually(c.T, "the depth shows them waiting", func() bool { return c.depth() == port.Depth{Waiting: len(bodies)} })

	c.consume(never)
	finished := c.awaitFinished(len(bodies), 0)
	c.wantBodies(finished, group, bodies...)
	ids := map[string]bool{"": true}
	for _, d := range finished {
		if ids[d.ID] || d.Receives != 1 || time.Since(d.SentAt).Abs() > time.Hour {
			c.Errorf("id %q, receive %d, sent at %v: want a new id, 1, and about now", d.ID, d.Receives, d.SentAt)
		}
		ids[d.ID] = true
	}
}

func (c *queueCase) order() {
	c.consume(never)
	want := map[string][]string{}
	var messages []port.Message
	for i := range 45 {
		group, body := fmt.Sprint("group", i%3), fmt.Sprint(i)
		messages, want[group] = append(messages, c.message(group, body)), append(want[group], body)
	}
	c.send(messages[:35]...)
	c.send(messages[35:]...)
	finished := c.awaitFinished(len(messages), 0)
	for group, bodies := range want {
		c.wantBodies(finished, group, bodies...)
	}
}

func (c *queueCase) dedup() {
	c.consume(never)
	first := c.message("g", "same")
	repeat := first
	repeat.Body = []byte("changed")
	c.send(first, repeat, c.message("g", "same"))
	c.awaitFinished(2, 0)
	c.send(repeat, c.message("g", "last")) // dropped even though the first is gone
	c.wantBodies(c.awaitFinished(3, 0), "g", "same", "same", "last")
}

func (c *queueCase) refusals() {
	missing := port.Queue{Owner: unique(), Function: c.queue.Function}
	lost, anonymous := c.message("g", "lost"), c.message("anonymous", "x")
	lost.Queue, anonymous.DedupID = missing, ""
	errs := c.Queues.Send(c.Context(),
		lost, c.message("g", "first"), c.message("empty", ""), c.message("a space", "x"), anonymous,
		c.message("large", strings.Repeat("x", port.MaxMessageBytes+1)), c.message("g", "second"))
	for i, want := range []error{port.ErrNotFound, nil, port.ErrInvalid, port.ErrInvalid, port.ErrInvalid, port.ErrInvalid, nil} {
		wantErr(c.T, fmt.Sprint("message ", i), errs[i], want)
	}
	c.consume(never)
	c.wantBodies(c.awaitFinished(2, 0), "g", "first", "second")

	_, err := c.Queues.Depth(c.Context(), missing)
	wantErr(c.T, "depth of a missing queue", err, port.ErrNotFound)
	_, err = c.dead(missing, 1)
	wantErr(c.T, "dead letters of a missing queue", err, port.ErrNotFound)
	wantErr(c.T, "dead letter to a missing queue", c.Queues.SendDead(c.Context(), lost), port.ErrNotFound)
	wantErr(c.T, "malformed dead letter", c.Queues.SendDead(c.Context(), anonymous), port.ErrInvalid)
}

func (c *queueCase) retry() {
	c.send(c.message("slow", "1"), c.message("slow", "2"), c.message("slow", "3"), c.message("quick", "a"), c.message("quick", "b"))
	c.consume(func(d port.Delivery) bool { return string(d.Body) == "2" && d.Receives < 3 })
	finished := c.awaitFinished(5, 0)
	c.wantBodies(finished, "slow", "1", "2", "3")
	c.wantBodies(finished, "quick", "a", "b")
	for _, d := range finished {
		if want, known := map[string]int{"1": 1, "2": 3, "a": 1, "b": 1}[string(d.Body)]; known && d.Receives != want {
			c.Errorf("%s finished on receive %d, want %d", d.Body, d.Receives, want)
		}
	}
}

func (c *queueCase) poison() {
	messages := []port.Message{c.message("poisoned", "poison")}
	for i := range 9 {
		messages = append(messages, c.message(fmt.Sprint("healthy", i), "healthy"))
	}
	c.send(messages...)
	attempts := 0
	c.consume(func(d port.Delivery) bool {
		if d.Group != "poisoned" {
			return false
		}
		attempts++
		return attempts <= topology.MaxReceives
	})
	c.awaitFinished(9, 1)

	must(c.T, c.Queues.TakeDead(c.Context(), c.queue, 10, func(d port.Delivery) (bool, error) {
		return true, c.Queues.Send(c.Context(), c.message(d.Group, string(d.Body)))[0]
	}))
	c.wantBodies(c.awaitFinished(10, 0), "poisoned", "poison")
}

// dead looks at dead letters, and takes none.
func (c *queueCase) dead(queue port.Queue, limit int) (letters []port.Delivery, err error) {
	err = c.Queues.TakeDead(c.Context(), queue, limit, func(d port.Delivery) (bool, error) {
		letters = append(letters, d)
		return false, nil
	})
	return letters, err
}

func (c *queueCase) deadLetters() {
	const count = 13 // one receive from an SQS FIFO queue shows ten of a group
	for i := range count {
		must(c.T, c.Queues.SendDead(c.Context(), c.message("g", fmt.Sprint(i))))
	}
	wantDead := func(limit, want int) []port.Delivery {
		c.Helper()
		got, err := c.dead(c.queue, limit)
		if err != nil || len(got) != want || slices.ContainsFunc(got, func(d port.Delivery) bool { return d.Group != "g" }) {
			c.Fatalf("got %d dead letters and %v, want %d of group g", len(got), err, want)
		}
		return got
	}
	c.awaitFinished(0, count)
	wantDead(3, 3)
	chosen := wantDead(100, count)[count-1]

	stop, calls := errors.New("stop"), 0
	err := c.Queues.TakeDead(c.Context(), c.queue, 100, func(port.Delivery) (bool, error) { calls++; return false, stop })
	if !errors.Is(err, stop) || calls != 1 {
		c.Errorf("a failing take was called %d times and gave %v", calls, err)
	}

	must(c.T, c.Queues.TakeDead(c.Context(), c.queue, 100, func(d port.Delivery) (bool, error) { return d.ID == chosen.ID, nil }))
	if slices.ContainsFunc(wantDead(100, count-1), func(d port.Delivery) bool { return bytes.Equal(d.Body, chosen.Body) }) {
		c.Error("the dead letter that was taken is still there")
	}
	must(c.T, c.Queues.TakeDead(c.Context(), c.queue, 2, func(port.Delivery) (bool, error) { return true, nil }))
	wantDead(100, count-3)
}
