package memory

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"sluice/shared/port"
	"sluice/shared/topology"
)

type message struct {
	port.Delivery
	hiddenUntil time.Time
}

type queue struct {
	messages []*message
	dead     []port.Delivery
	seen     map[string]time.Time // by deduplication id
}

// Queues is a port.Queues, with the receiving side of SQS FIFO.
type Queues struct {
	clock  port.Clock
	mu     sync.Mutex
	queues map[port.Queue]*queue
	sent   int
}

// NewQueues makes a set with no queue in it.
func NewQueues(clock port.Clock) *Queues {
	return &Queues{clock: clock, queues: map[port.Queue]*queue{}}
}

// Create makes a queue and its dead-letter queue.
func (q *Queues) Create(name port.Queue) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.queues[name] = &queue{seen: map[string]time.Time{}}
}

func (q *Queues) with(name port.Queue, use func(*queue)) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.queues[name] == nil {
		return port.ErrNotFound
	}
	use(q.queues[name])
	return nil
}

func (q *Queues) put(m port.Message, dedupID string, add func(*queue, port.Delivery)) error {
	if err := m.Validate(); err != nil {
		return err
	}
	return q.with(m.Queue, func(to *queue) {
		now := q.clock.Now()
		if at, repeat := to.seen[dedupID]; !repeat || now.Sub(at) >= port.DedupWindow {
			q.sent++
			to.seen[dedupID] = now
			add(to, port.Delivery{ID: strconv.Itoa(q.sent), Group: m.Group, Body: m.Body, SentAt: now})
		}
	})
}

func (q *Queues) Send(_ context.Context, messages ...port.Message) []error {
	errs := make([]error, len(messages))
	for i, m := range messages {
		errs[i] = q.put(m, m.DedupID, func(to *queue, d port.Delivery) { to.messages = append(to.messages, &message{Delivery: d}) })
	}
	return errs
}

func (q *Queues) SendDead(_ context.Context, m port.Message) error {
	return q.put(m, "dead "+m.DedupID, func(to *queue, d port.Delivery) { to.dead = append(to.dead, d) })
}

func (q *Queues) Depth(_ context.Context, name port.Queue) (depth port.Depth, err error) {
	err = q.with(name, func(of *queue) {
		now := q.clock.Now()
		for _, m := range of.messages {
			if m.hiddenUntil.After(now) {
				depth.InFlight++
			}
		}
		depth.Waiting, depth.Dead = len(of.messages)-depth.InFlight, len(of.dead)
	})
	return depth, err
}

// Dead shows up to limit dead letters.
func (q *Queues) Dead(name port.Queue, limit int) (letters []port.Delivery, err error) {
	err = q.with(name, func(of *queue) { letters = slices.Clone(of.dead[:min(limit, len(of.dead))]) })
	return letters, err
}

func (q *Queues) TakeDead(_ context.Context, name port.Queue, limit int, take func(port.Delivery) (bool, error)) error {
	letters, err := q.Dead(name, limit)
	for i := 0; err == nil && i < len(letters); i++ {
		var taken bool
		if taken, err = take(letters[i]); taken && err == nil {
			err = q.with(name, func(of *queue) {
				of.dead = slices.DeleteFunc(of.dead, func(d port.Delivery) bool { return d.ID == letters[i].ID })
			})
		}
	}
	return err
}

// Receive hides and returns up to limit messages, none of a group that has one hidden already.
// It dead-letters those that have been received too often.
func (q *Queues) Receive(name port.Queue, limit int, visibility time.Duration) (batch []port.Delivery) {
	_ = q.with(name, func(from *queue) { // a missing queue has nothing to receive
		now := q.clock.Now()
		var held []string
		kept := from.messages[:0]
		for _, m := range from.messages {
			switch {
			case len(batch) == limit || slices.Contains(held, m.Group):
			case m.hiddenUntil.After(now):
				held = append(held, m.Group)
			case m.Receives == topology.MaxReceives:
				from.dead = append(from.dead, m.Delivery)
				continue
			default:
				m.Receives, m.hiddenUntil = m.Receives+1, now.Add(visibility)
				batch = append(batch, m.Delivery)
			}
			kept = append(kept, m)
		}
		from.messages = kept
	})
	return batch
}

// Finish deletes a received batch, but for the failed messages and the rest of their groups, which come back after a delay.
func (q *Queues) Finish(name port.Queue, batch []port.Delivery, failed []int, delay time.Duration) {
	again := port.Unfinished(batch, failed)
	_ = q.with(name, func(of *queue) { // it gave the batch, so it exists
		of.messages = slices.DeleteFunc(of.messages, func(m *message) bool {
			i := slices.IndexFunc(batch, func(d port.Delivery) bool { return d.ID == m.ID })
			if i >= 0 {
				m.hiddenUntil = q.clock.Now().Add(delay)
			}
			return i >= 0 && !again[i]
		})
	})
}
