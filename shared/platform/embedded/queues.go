package embedded

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"sluice/shared/codec"
	"sluice/shared/port"
)

// message is a queued or dead message. The exported fields are its stored form.
type message struct {
	Owner    string `msgpack:"o"`
	Function string `msgpack:"f"`
	Group    string `msgpack:"g"`
	Body     []byte `msgpack:"b"`
	SentAt   int64  `msgpack:"n"` // Unix microseconds
	Receives int    `msgpack:"r,omitempty"`
	Dead     bool   `msgpack:"d,omitempty"`

	sequence           uint64
	dirty, saved, gone bool
}

func (m *message) delivery() port.Delivery {
	return port.Delivery{ID: strconv.FormatUint(m.sequence, 10), Group: m.Group, Body: m.Body, Receives: m.Receives, SentAt: time.UnixMicro(m.SentAt)}
}

// queues is port.Queues. Messages are saved at the journal's tick, in the same commit as the checkpoint of the
// stream function that sent them; so most come and go without touching the disk, and a crash has them sent again.
type queues struct {
	journal *journal
	// capOf is a queue's concurrency cap, and false if there is no such queue.
	capOf   func(port.Queue) (int, bool)
	deliver func(port.Queue, []port.Delivery) (failed []int)

	mu       sync.Mutex // taken after the journal's, never before
	byName   map[port.Queue]*queue
	next     uint64
	dirty    []*message
	running  bool
	workers  sync.WaitGroup
	repeats  [2]map[uint64]int64 // when each deduplication id was seen, in this window and the last
	rotateAt time.Time
	seed     maphash.Seed
}

var _ port.Queues = (*queues)(nil)

func openQueues(j *journal, capOf func(port.Queue) (int, bool)) (*queues, error) {
	qs := &queues{journal: j, capOf: capOf, byName: map[port.Queue]*queue{}, seed: maphash.MakeSeed()}
	j.sealing = append(j.sealing, qs.seal)
	return qs, j.each(spaceQueue, nil, func(key, value []byte) (bool, error) {
		m := &message{sequence: binary.BigEndian.Uint64(key), saved: true}
		err := codec.DecodeItem(value, m)
		qs.next = m.sequence + 1
		qs.named(port.Queue{Owner: m.Owner, Function: m.Function}).push(m)
		return true, err
	})
}

func (qs *queues) named(name port.Queue) *queue {
	if qs.byName[name] == nil {
		qs.byName[name] = &queue{name: name, groups: map[string]*fifo{}, work: sync.NewCond(&qs.mu)}
	}
	return qs.byName[name]
}

func (qs *queues) touch(m *message) {
	if !m.dirty {
		m.dirty, qs.dirty = true, append(qs.dirty, m)
	}
}

func (qs *queues) seal(batch *pebble.Batch, thorough bool) func() {
	if !thorough {
		return nil
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, m := range qs.dirty {
		m.dirty = false
		if !m.gone {
			m.saved = true
			set(batch, sequenceKey(spaceQueue, m.sequence), codec.EncodeItem(m))
		} else if m.saved {
			unset(batch, sequenceKey(spaceQueue, m.sequence))
		}
	}
	clear(qs.dirty)
	qs.dirty = qs.dirty[:0]
	return nil
}

func (qs *queues) isRepeat(m *port.Message, dead bool, now time.Time) bool {
	if now.After(qs.rotateAt) {
		qs.repeats, qs.rotateAt = [2]map[uint64]int64{{}, qs.repeats[0]}, now.Add(port.DedupWindow)
	}
	id := maphash.Comparable(qs.seed, struct {
		queue     port.Queue
		group, id string
		dead      bool
	}{m.Queue, m.Group, m.DedupID, dead})
	if seen := cmp.Or(qs.repeats[0][id], qs.repeats[1][id]); now.UnixNano()-seen < int64(port.DedupWindow) {
		return true
	}
	qs.repeats[0][id] = now.UnixNano()
	return false
}

func (qs *queues) put(ctx context.Context, dead bool, messages []port.Message) []error {
	errs, now := make([]error, len(messages)), time.Now()
	qs.mu.Lock()
	var touched []*queue
	for i := range messages {
		m := &messages[i]
		if errs[i] = m.Validate(); errs[i] != nil {
			continue
		} else if _, exists := qs.capOf(m.Queue); !exists {
			errs[i] = port.ErrNotFound
		} else if !qs.isRepeat(m, dead, now) {
			queued := &message{Owner: m.Queue.Owner, Function: m.Queue.Function, Group: m.Group, Body: m.Body, SentAt: now.UnixMicro(), Dead: dead, sequence: qs.next}
			qs.next++
			qs.touch(queued)
			q := qs.named(m.Queue)
			q.push(queued)
			if !slices.Contains(touched, q) {
				touched = append(touched, q)
			}
		}
	}
	for _, q := range touched {
		qs.staff(q)
	}
	qs.mu.Unlock()
	if ctx.Value(checkpointed{}) == nil {
		err := qs.journal.sync(ctx, true)
		for i := range errs {
			errs[i] = cmp.Or(errs[i], err)
		}
	}
	return errs
}

func (qs *queues) Send(ctx context.Context, messages ...port.Message) []error {
	return qs.put(ctx, false, messages)
}

func (qs *queues) SendDead(ctx context.Context, m port.Message) error {
	return qs.put(ctx, true, []port.Message{m})[0]
}

// inspect runs look on a queue, under the lock.
func (qs *queues) inspect(name port.Queue, look func(*queue)) error {
	if _, exists := qs.capOf(name); !exists {
		return port.ErrNotFound
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	look(qs.named(name))
	return nil
}

func (qs *queues) Depth(_ context.Context, name port.Queue) (depth port.Depth, err error) {
	err = qs.inspect(name, func(q *queue) { depth = port.Depth{Waiting: q.waiting, InFlight: q.inFlight, Dead: len(q.dead)} })
	return depth, err
}

func (qs *queues) TakeDead(_ context.Context, name port.Queue, limit int, take func(port.Delivery) (bool, error)) error {
	var letters []port.Delivery
	err := qs.inspect(name, func(q *queue) {
		for _, m := range q.dead[:min(limit, len(q.dead))] {
			letters = append(letters, m.delivery())
		}
	})
	taken := map[string]bool{}
	for i := 0; err == nil && i < len(letters); i++ {
		var remove bool
		remove, err = take(letters[i])
		taken[letters[i].ID] = remove && err == nil
	}
	return cmp.Or(err, qs.inspect(name, func(q *queue) {
		q.dead = slices.DeleteFunc(q.dead, func(m *message) bool {
			if m.gone = taken[m.delivery().ID]; m.gone {
				qs.touch(m)
			}
			return m.gone
		})
	}))
}
