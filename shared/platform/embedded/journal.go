package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// The first byte of a Pebble key.
const (
	spaceCheckpoint = 'c'
	spaceLog        = 'g'
	spaceHashes     = 'h'
	spaceRedo       = 'j'
	spaceListed     = 'l'
	spaceQueue      = 'q'
	spaceTable      = 't'
)

const (
	// tick is how often the journal commits when nobody is waiting for it.
	tick = 100 * time.Millisecond
	// stuckAfter is how long one commit may take before writers are turned away rather than kept waiting.
	stuckAfter = 3 * time.Second
	// maxYields bounds how long a commit waits for company.
	maxYields = 8
)

// Errors of a journal that cannot take writes.
var (
	ErrDiskStuck = errors.New("the disk is full or not answering")
	errClosed    = errors.New("the data folder is closed")
)

// journal is group commit. Every write joins one pending batch, and one goroutine commits and syncs batch after
// batch. So the disk always holds a prefix of what happened, and whoever waits for a sync waits for all before it.
type journal struct {
	db   *pebble.DB
	disk *patientFS

	mu      sync.Mutex // guards pending, and the in-memory state of everything that writes to it
	pending *pebble.Batch
	group   *group
	refusal error // why writes are refused, if they are

	// sealing hooks run under mu as a batch is closed; what they return runs under mu once it is on disk.
	sealing []func(batch *pebble.Batch, thorough bool) (committed func())

	kick    chan struct{}
	stop    chan struct{}
	stopped chan struct{}
}

// group is the writers that wait for one commit.
type group struct {
	done     chan struct{}
	once     sync.Once
	err      error
	thorough bool // write lazily kept state too
}

func newGroup() *group { return &group{done: make(chan struct{})} }

func (g *group) finish(err error) {
	g.once.Do(func() {
		g.err = err
		close(g.done)
	})
}

func (g *group) wait(ctx context.Context) error {
	select {
	case <-g.done:
		return g.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// openJournal completes options, which give at least the size of a memory table.
func openJournal(dir string, fs vfs.FS, options *pebble.Options, logger *slog.Logger) (*journal, error) {
	disk := &patientFS{FS: fs, logger: logger}
	options.FS, options.Logger, options.FormatMajorVersion = disk, pebbleLogger{logger}, pebble.FormatValueSeparation
	options.MemTableStopWritesThreshold, options.CacheSize = 3, 5*int64(options.MemTableSize)/2
	options.L0StopWritesThreshold, options.LBaseMaxBytes = 64, 256<<20
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // every acceptance looks for an id that is not there
	// Most bytes are sealed or hashed, and do not compress.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.TargetFileSizes[0] = 16 << 20
	db, err := pebble.Open(dir, options)
	if err != nil {
		return nil, err
	}
	return &journal{
		db: db, disk: disk, pending: db.NewBatch(), group: newGroup(),
		kick: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}, nil
}

// join asks for the pending batch to be committed now. The caller holds mu, and waits after letting go.
func (j *journal) join() *group {
	select {
	case j.kick <- struct{}{}:
	default:
	}
	return j.group
}

// sync returns once everything written so far is on disk, and so visible to Pebble's iterators.
func (j *journal) sync(ctx context.Context, thorough bool) error {
	j.mu.Lock()
	g, refusal := j.join(), j.refusal
	g.thorough = g.thorough || thorough
	j.mu.Unlock()
	if refusal != nil {
		return refusal
	}
	return g.wait(ctx)
}

func (j *journal) run() {
	defer close(j.stopped)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-j.kick:
			j.gather()
			j.commit(false)
		case <-ticker.C:
			j.commit(true)
		case <-j.stop:
			j.commit(true)
			return
		}
	}
}

// gather lets writers that are ready to run join the batch first. On an idle machine it takes no time.
func (j *journal) gather() {
	for range maxYields {
		runtime.Gosched()
		select {
		case <-j.kick:
		default:
			return
		}
	}
}

func (j *journal) commit(thorough bool) {
	j.mu.Lock()
	batch, g := j.pending, j.group
	j.pending, j.group = j.db.NewBatch(), newGroup()
	committed := make([]func(), 0, len(j.sealing))
	for _, seal := range j.sealing {
		committed = append(committed, seal(batch, thorough || g.thorough))
	}
	j.mu.Unlock()

	watchdog := time.AfterFunc(stuckAfter, func() { j.turnAway(g) })
	err := batch.Commit(pebble.Sync)
	watchdog.Stop()
	err = errors.Join(err, batch.Close())

	j.mu.Lock()
	defer j.mu.Unlock()
	g.finish(err)
	switch {
	case err != nil: // memory is now ahead of the disk for good
		j.refusal = fmt.Errorf("the data folder failed, and needs a restart: %w", err)
		return
	case errors.Is(j.refusal, ErrDiskStuck):
		j.refusal = nil
	}
	for _, then := range committed {
		if then != nil {
			then()
		}
	}
}

// turnAway fails the waiting writers and refuses new ones until the commit gets through.
// Their writes stay pending, which a failed write is allowed to do.
func (j *journal) turnAway(stuck *group) {
	j.mu.Lock()
	defer j.mu.Unlock()
	select {
	case <-stuck.done:
		return
	default:
	}
	if j.refusal == nil {
		j.refusal = ErrDiskStuck
	}
	stuck.finish(ErrDiskStuck)
	j.group.finish(ErrDiskStuck)
	j.group = newGroup()
}

func (j *journal) health() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.refusal
}

func (j *journal) close() error {
	j.mu.Lock()
	stuck := errors.Is(j.refusal, ErrDiskStuck)
	j.refusal = errClosed
	j.mu.Unlock()
	close(j.stop)
	closed := make(chan error, 1)
	go func() {
		<-j.stopped
		closed <- j.db.Close()
	}()
	for !stuck {
		select {
		case err := <-closed:
			return err
		case <-time.After(stuckAfter):
			stuck = j.disk.waiting.Load() > 0
		}
	}
	return ErrDiskStuck // Pebble cannot close, and has everything that was acknowledged
}

// each visits a space's keys, without the space's byte, in order. Neither argument outlives the visit.
func (j *journal) each(space byte, from []byte, visit func(key, value []byte) (more bool, err error)) (err error) {
	it, err := j.db.NewIter(&pebble.IterOptions{LowerBound: append([]byte{space}, from...), UpperBound: []byte{space + 1}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	for it.First(); it.Valid(); it.Next() {
		if more, err := visit(it.Key()[1:], it.Value()); err != nil || !more {
			return err
		}
	}
	return nil
}

// set and unset write to a batch, which cannot fail for one that has no index.
func set(batch *pebble.Batch, key, value []byte) { _ = batch.Set(key, value, nil) }
func unset(batch *pebble.Batch, key []byte)      { _ = batch.Delete(key, nil) }
