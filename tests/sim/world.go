// Package sim runs the real handlers and API on a fake clock and in-memory ports, under faults drawn from one seed,
// while an auditor checks the promises. docs/simulation.md says how to run it.
package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/cryptotest"
	"time"

	"sluice/shared/port"
	"sluice/shared/topology"
	"sluice/tests/sim/memory"
)

// monthEnd is where a limit's day and month turn over for the first tenant. Each run starts shortly before it.
var monthEnd = time.Date(2024, time.February, 1, 0, 0, 0, 0, time.UTC)

const everything = ^topology.Access(0)

// commandLine is an operator's command, which may do anything for as long as it takes.
var commandLine = topology.Function{Name: "command line", Timeout: 24 * time.Hour, Uses: everything}

// world is one run.
type world struct {
	scheduler
	random    *rand.Rand
	start     time.Time
	trace     io.Writer // nil: none is kept
	violation error
	reached   map[mark]bool

	// The platform, as it truly is and as handlers see it.
	table, keys    *memory.Table
	log            memory.Log
	queues         *memory.Queues
	files, archive memory.Blobs
	settings       memory.Tenants
	platform       port.Platform
	shards         [numShards][]*shard
	mappings       []*mapping
	sweeper        *fleet[port.Job]
	api            *frontDoor
	underway       int // deliveries and people's acts that have yet to finish
	changes        int // commits that changed a transfer or a webhook delivery

	// The faults.
	weather            weather
	aim                string // if set, the one call that fails or loses its reply
	trap               *trap
	skew               time.Duration
	streamLag          time.Duration // the orchestrator's
	storm, stormEnds   time.Duration
	silenced           map[string]bool // functions that cannot be invoked
	rebuilding         bool
	losses             int  // of the table, still to come
	assumedClaimed     bool // a rebuild took every unfinished transfer for possibly paid
	era                int  // how many times the table was lost
	quarantineExpected bool

	// The people and systems outside.
	banks        []*bank
	orders       []*order
	paymentFiles []*file
	operator     string
	listed       map[string]time.Duration // when each name was surely on the sanctions list
}

// newWorld makes a calm world with no tenants' data. It seeds crypto/rand too, so that keys, nonces and the tags
// and shards that follow from them repeat; for that reason no test of this package runs in parallel.
func newWorld(t *testing.T, seed uint64, trace io.Writer) *world {
	cryptotest.SetGlobalRandom(t, seed)
	w := &world{
		random: rand.New(rand.NewPCG(seed, 0)), trace: trace,
		reached: map[mark]bool{}, silenced: map[string]bool{}, listed: map[string]time.Duration{},
	}
	w.start = monthEnd.Add(-w.between(3*time.Second, time.Hour))
	w.keys, w.queues = memory.NewTable(trueClock{clock{w}}), memory.NewQueues(trueClock{clock{w}})
	w.table = memory.NewTable(trueClock{clock{w}})
	w.watchTable()
	w.log.Appended = func(record port.Record) {
		w.auditRecord(record)
		w.publish(record)
	}
	w.platform = w.faultyPlatform()
	w.api = openFrontDoor(w)
	return w
}

func (w *world) watchTable() {
	w.table.Committed = w.auditCommit
	w.table.IndexLag = func() time.Duration {
		if w.strikes(indexLags) {
			return w.between(10*time.Millisecond, time.Minute)
		}
		return 0
	}
}

// play opens the banks, runs the story, and returns the first violation.
func (w *world) play(story func()) error {
	for _, b := range w.banks {
		w.settings = append(w.settings, b.settings)
	}
	w.deploy()
	w.spawn("director", 0, func() {
		w.openBanks()
		story()
		w.over = true
	})
	w.run()
	return w.violation
}

func (w *world) now() time.Time { return w.start.Add(w.elapsed) }

func (w *world) note(format string, args ...any) {
	if w.trace == nil {
		return
	}
	who := "-"
	if w.current != nil {
		who = w.current.name
	}
	fmt.Fprintf(w.trace, "%12.6f %-12s %s\n", w.elapsed.Seconds(), who, fmt.Sprintf(format, args...))
}

// violate ends the run.
func (w *world) violate(format string, args ...any) {
	if !w.over {
		w.violation, w.over = fmt.Errorf("at %v: %s", w.elapsed, fmt.Sprintf(format, args...)), true
		w.note("VIOLATION %v", w.violation)
	}
}

// must takes a failure where there are no faults as a violation.
func (w *world) must(what string, err error) {
	if err != nil {
		w.violate("%s: %v", what, err)
	}
}
