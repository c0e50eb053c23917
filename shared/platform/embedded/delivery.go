package embedded

import (
	"strings"
	"sync"
	"time"

	"sluice/shared/port"
	"sluice/shared/topology"
)

// fifo is a message group. It is not ready while some of it is with a handler, or hidden after a failure.
type fifo struct {
	name     string
	messages []*message
}

// sender is what precedes the slash in a group's name, which in a pool's queue is the tenant.
func (g *fifo) sender() string { return g.name[:max(0, strings.IndexByte(g.name, '/'))] }

// queue is one FIFO queue and its dead letters.
type queue struct {
	name              port.Queue
	groups            map[string]*fifo
	ready             []*fifo // longest waiting first
	dead              []*message
	waiting, inFlight int
	active, idle      int // workers
	work              *sync.Cond
}

func (q *queue) push(m *message) {
	if m.Dead {
		q.dead = append(q.dead, m)
		return
	}
	g := q.groups[m.Group]
	if g == nil {
		g = &fifo{name: m.Group}
		q.groups[m.Group], q.ready = g, append(q.ready, g)
	}
	g.messages = append(g.messages, m)
	q.waiting++
}

// staff sets one more worker going if there is work and the cap allows. That worker calls it again.
func (qs *queues) staff(q *queue) {
	if limit, _ := qs.capOf(q.name); !qs.running || len(q.ready) == 0 || q.active >= limit {
		return
	}
	q.active++
	if q.idle > 0 {
		q.idle--
		q.work.Signal()
		return
	}
	qs.workers.Go(func() { qs.work(q) })
}

// work handles batches, and between them waits rather than ends, which keeps its grown stack.
func (qs *queues) work(q *queue) {
	size := topology.Named(q.name.Function).Batch
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for qs.running {
		if limit, _ := qs.capOf(q.name); len(q.ready) == 0 || q.active > limit {
			q.active, q.idle = q.active-1, q.idle+1
			q.work.Wait()
			continue
		}
		groups, deliveries := q.take(size)
		qs.staff(q)
		qs.mu.Unlock()
		again := port.Unfinished(deliveries, qs.deliver(q.name, deliveries))
		qs.mu.Lock()
		for _, taken := range groups {
			qs.finish(q, taken.fifo, again[:taken.count])
			again = again[taken.count:]
		}
	}
}

type taken struct {
	*fifo
	count int
}

func (q *queue) take(size int) (groups []taken, deliveries []port.Delivery) {
	for len(q.ready) > 0 && len(deliveries) < size {
		g := q.ready[0]
		if len(groups) > 0 && g.sender() != groups[0].sender() {
			break // a batch ends with its slowest call, so a pool's tenants do not share one
		}
		q.ready[0], q.ready = nil, q.ready[1:]
		count := min(len(g.messages), size-len(deliveries))
		for _, m := range g.messages[:count] {
			m.Receives++
			deliveries = append(deliveries, m.delivery())
		}
		groups = append(groups, taken{g, count})
	}
	q.waiting, q.inFlight = q.waiting-len(deliveries), q.inFlight+len(deliveries)
	return groups, deliveries
}

// hiddenFor is the backoff of a message that failed.
func hiddenFor(receives int) time.Duration { return 25 * time.Millisecond << receives }

// finish removes a group's handled messages, dead-letters those out of tries, and hides the rest for a while.
func (qs *queues) finish(q *queue, g *fifo, again []bool) {
	hidden := 0
	for _, failed := range again {
		m := g.messages[hidden]
		if failed && (m.Receives < topology.MaxReceives || hidden > 0) {
			hidden++
			continue
		}
		g.messages[0], g.messages, m.gone, m.Dead = nil, g.messages[1:], !failed, failed
		q.inFlight--
		qs.touch(m)
		if failed {
			q.push(m)
		}
	}
	if hidden == 0 {
		q.release(g)
		return
	}
	time.AfterFunc(hiddenFor(min(g.messages[0].Receives, topology.MaxReceives)), func() {
		qs.mu.Lock()
		defer qs.mu.Unlock()
		q.inFlight, q.waiting = q.inFlight-hidden, q.waiting+hidden
		q.release(g)
		qs.staff(q)
	})
}

func (q *queue) release(g *fifo) {
	if len(g.messages) == 0 {
		delete(q.groups, g.name)
		return
	}
	q.ready = append(q.ready, g)
}

// start delivers, beginning with what an earlier run left. Called again, it applies changed caps.
func (qs *queues) start() {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.running = true
	for _, q := range qs.byName {
		qs.staff(q)
	}
}

// stop lets running batches finish, and starts no more.
func (qs *queues) stop() {
	qs.mu.Lock()
	qs.running = false
	for _, q := range qs.byName {
		q.work.Broadcast()
	}
	qs.mu.Unlock()
	qs.workers.Wait()
}

func (qs *queues) drained() bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, q := range qs.byName {
		if q.waiting+q.inFlight > 0 {
			return false
		}
	}
	return true
}
