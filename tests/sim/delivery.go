package sim

import (
	"context"
	"slices"
	"time"

	"sluice/functions"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/topology"
)

const (
	numShards = 3
	// pollers is each queue's cap on invocations.
	pollers = 2
	// longestDelay outlasts the queues' deduplication window.
	longestDelay = 8 * time.Minute
)

// shard is what one consumer has yet to read of one shard.
type shard struct {
	fleet   *fleet[port.StreamHandler]
	unread  [][]byte
	reading bool
}

// mapping feeds one queue to its function.
type mapping struct {
	queue   port.Queue
	fleet   *fleet[port.QueueHandler]
	polling int
}

// deploy connects every function of the topology to its trigger.
func (w *world) deploy() {
	for _, f := range topology.Functions {
		switch f.Trigger {
		case topology.OnStream:
			processes := &fleet[port.StreamHandler]{function: f, start: functions.Streams[f.Name]}
			for i := range w.shards {
				w.shards[i] = append(w.shards[i], &shard{fleet: processes})
			}
		case topology.OnQueue:
			processes := &fleet[port.QueueHandler]{function: f, start: functions.Queues[f.Name]}
			for _, settings := range w.settings {
				if queue := (port.Queue{Owner: settings.QueueOwner(), Function: f.Name}); w.mappingOf(queue) == nil {
					w.queues.Create(queue)
					w.mappings = append(w.mappings, &mapping{queue: queue, fleet: processes})
				}
			}
		case topology.OnSchedule:
			processes := &fleet[port.Job]{function: f, start: functions.Jobs[f.Name]}
			if f.Name == topology.Sweeper {
				w.sweeper = processes
			}
			w.spawn(f.Name, 0, func() { w.keepSchedule(processes) })
		}
	}
}

func (w *world) mappingOf(queue port.Queue) *mapping {
	if i := slices.IndexFunc(w.mappings, func(m *mapping) bool { return m.queue == queue }); i >= 0 {
		return w.mappings[i]
	}
	return nil
}

// later delivers something after a while. The simulation is not at rest before then.
func (w *world) later(name string, delay time.Duration, deliver func()) {
	w.underway++
	w.spawn(name, delay, func() {
		deliver()
		w.underway--
	})
}

// awaitTable holds a delivery back while the table is being rebuilt.
func (w *world) awaitTable() {
	for w.rebuilding {
		w.sleep(5 * time.Second)
	}
}

// publish hands a new record to each consumer. Only the orchestrator's may be dropped: the sweeper makes up for
// that, while the others rely on the stream's promise to deliver at least once.
func (w *world) publish(record port.Record) {
	for _, s := range w.shards[store.Hash(record.Key)%numShards] {
		arrive := func() { w.arrive(s, record.Data) }
		switch {
		case s.fleet.function.Name == topology.Orchestrator && w.strikes(deliveryDropped):
		case s.fleet.function.Name == topology.Orchestrator && w.streamLag > 0:
			w.later("stream", w.streamLag, arrive)
		case w.strikes(deliveryDelayed):
			w.later("stream", w.between(time.Millisecond, longestDelay), arrive)
		default:
			arrive()
		}
		if w.strikes(deliveryRepeated) {
			w.later("stream", w.between(time.Millisecond, longestDelay), arrive)
		}
	}
}

func (w *world) arrive(s *shard, record []byte) {
	s.unread = append(s.unread, record)
	if s.reading {
		return
	}
	s.reading = true
	f := &s.fleet.function
	w.later(f.Name, w.upTo(100*f.Window+20*time.Millisecond), func() {
		for failures := 0; len(s.unread) > 0; {
			w.awaitTable()
			batch := slices.Clone(s.unread)
			if w.chance(0.3) {
				batch = batch[:1+w.random.IntN(len(batch))]
			}
			var done int
			var err error
			lived := !w.silenced[f.Name] && s.fleet.invoke(w, func(ctx *invocation, handle port.StreamHandler) { done, err = handle(ctx, batch) })
			if lived && err == nil {
				s.unread, failures = s.unread[len(batch):], 0
				continue
			} else if lived {
				s.unread = s.unread[done:]
			}
			failures++
			w.sleep(100 * time.Millisecond << min(failures, 10))
		}
		s.reading = false
	})
}

func (w *world) send(ctx context.Context, message port.Message) error {
	m := w.mappingOf(message.Queue)
	if m == nil {
		return port.ErrNotFound
	}
	err := w.queues.Send(ctx, message)[0]
	w.poll(m)
	return err
}

func (w *world) poll(m *mapping) {
	if m.polling == pollers {
		return
	}
	m.polling++
	f := &m.fleet.function
	w.later(f.Name, w.upTo(20*time.Millisecond), func() {
		for {
			w.awaitTable()
			batch := w.queues.Receive(m.queue, pick(w, 1, 3, f.Batch, f.Batch), f.Visibility())
			if len(batch) == 0 {
				break
			}
			w.consume(m, batch)
		}
		m.polling--
	})
}

func (w *world) consume(m *mapping, batch []port.Delivery) {
	f := &m.fleet.function
	// A stray copy goes round the queue, and so runs beside its own group.
	stray := func() {
		for w.awaitTable(); ; w.awaitTable() {
			if failed, lived := w.handle(m, batch); lived && len(failed) == 0 {
				return
			}
			w.sleep(time.Minute)
		}
	}
	if w.strikes(deliveryRepeated) {
		w.later(f.Name, w.between(time.Millisecond, longestDelay), stray)
	}
	var failed []int
	lived := true
	switch {
	case w.silenced[f.Name] || w.strikes(invocationThrottled):
		lived = false
	case f.Name != topology.Webhooks && w.strikes(deliveryDropped): // a first try has no deadline behind it
	case w.strikes(deliveryDelayed):
		w.later(f.Name, w.between(time.Millisecond, longestDelay), stray)
	default:
		failed, lived = w.handle(m, batch)
	}
	comesBack := f.Visibility()
	if lived {
		comesBack = w.between(time.Second, time.Minute)
		w.queues.Finish(m.queue, batch, failed, comesBack)
	}
	if !lived || len(failed) > 0 {
		w.later(f.Name, comesBack, func() { w.poll(m) })
	}
}

func (w *world) handle(m *mapping, batch []port.Delivery) (failed []int, lived bool) {
	lived = m.fleet.invoke(w, func(ctx *invocation, handle port.QueueHandler) { failed = handle(ctx, m.queue, batch) })
	if !lived && m.queue.Function == topology.Batches && slices.ContainsFunc(w.paymentFiles, (*file).halfFed) {
		w.reach(crashedInMidFile)
	}
	return failed, lived
}

// keepSchedule runs a job some dozens of times in a storm, and then ever more seldom while nothing changes,
// so that days pass cheaply.
func (w *world) keepSchedule(processes *fleet[port.Job]) {
	f := &processes.function
	for interval, seen := time.Second, 0; ; {
		switch {
		case w.elapsed < w.stormEnds:
			interval = w.upTo(max(2*time.Second, w.storm/25))
		case seen != w.changes:
			interval = 4 * time.Second
		default:
			interval = min(5*interval, 12*time.Hour)
		}
		seen, interval = w.changes, max(interval, f.Every-time.Minute)
		// Short naps, so that a long wait ends when work turns up.
		for until := w.elapsed + interval; w.elapsed < until && (interval < time.Minute || seen == w.changes); {
			w.sleep(min(until-w.elapsed, max(time.Minute, interval/8)))
		}
		if idle := f.Name == topology.Sweeper && !w.table.Any(waitsForSweeper); !idle || w.chance(0.05) {
			w.runJob(processes, 0)
		}
	}
}

// runJob may overlap another run, as it does when one is late.
func (w *world) runJob(processes *fleet[port.Job], delay time.Duration) {
	name := processes.function.Name
	w.spawn(name, delay, func() {
		if w.silenced[name] || w.rebuilding {
			return
		}
		processes.invoke(w, func(ctx *invocation, job port.Job) {
			if name == topology.Sweeper && w.chance(0.98) {
				ctx.deadline = w.now().Add(5 * time.Second) // time for one pass
			}
			_ = job(ctx) // the next run makes up for it
		})
	})
}
