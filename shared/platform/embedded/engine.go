// Package embedded is the platform in one process, on Pebble. It delivers as Lambda's mappings do, refuses what
// AWS refuses, and survives kill -9.
//
// A data folder holds table/, state/ (the queues, and the newest of the log and of the table's changes),
// archive/ (the whole log), keys/ (the master key and the wrapped keys) and files/.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// The parts of a data folder.
const (
	TableDir   = "table"
	StateDir   = "state"
	ArchiveDir = "archive"
	KeysDir    = "keys"
	FilesDir   = "files"

	formatFile = "FORMAT"
	format     = "sluice data folder, format 1\n"
)

// Options configures Open.
type Options struct {
	Dir     string
	Tenants []*tenant.Settings // ordered by id
	// MustExist refuses to make a new folder. It is for commands, which also get a smaller cache than a server.
	MustExist bool
	Logger    *slog.Logger
	Metrics   port.Metrics
	// FS replaces the disk under Pebble, for tests.
	FS vfs.FS

	salvage *Salvage // set while a rebuild fills the folder
}

// Handlers is what Run runs, by function name.
type Handlers struct {
	Streams map[string]port.StreamHandler
	Queues  map[string]port.QueueHandler
	Jobs    map[string]port.Job
	// Every overrides a job's schedule.
	Every map[string]time.Duration
	// SetAside keeps a record that crashes its function.
	SetAside func(ctx context.Context, function string, record []byte, cause error) error
}

// Engine is an open data folder.
type Engine struct {
	Platform port.Platform

	dir                     string
	archived                int // the archive's files at the last clean close
	lock                    io.Closer
	journal, items, keyring *journal
	stream                  *stream
	queues                  *queues
	tenants                 directory
	handlers                Handlers
	stop                    context.CancelFunc
	running                 sync.WaitGroup
}

// Open opens or makes a data folder. Nothing is delivered until Run.
func Open(options Options) (*Engine, error) {
	if err := checkWhole(options); err != nil {
		return nil, fmt.Errorf("%s: %w", options.Dir, err)
	}
	lock, err := claim(options.Dir, options.MustExist)
	if err != nil {
		return nil, err
	}
	e := &Engine{dir: options.Dir, lock: lock}
	e.tenants.set(options.Tenants)
	e.Platform = port.Platform{
		Files: Folder(filepath.Join(options.Dir, FilesDir)), Archive: Folder(filepath.Join(options.Dir, ArchiveDir)),
		Tenants: &e.tenants, Clock: port.SystemClock{}, Local: true, OneProcess: true,
		Logger:  cmp.Or(options.Logger, slog.Default()),
		Metrics: cmp.Or[port.Metrics](options.Metrics, port.NoMetrics{}),
		CatchUp: func(ctx context.Context) error { return e.CatchUp(ctx, topology.Statistics) },
	}
	err = e.open(options)
	for _, j := range []*journal{e.items, e.journal, e.keyring} {
		if j != nil {
			go j.run()
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", options.Dir, err), e.Close())
	}
	return e, nil
}

// claim takes the folder's lock, and checks that this release can read it.
func claim(dir string, mustExist bool) (io.Closer, error) {
	found, err := os.ReadFile(filepath.Join(dir, formatFile))
	switch {
	case errors.Is(err, fs.ErrNotExist) && mustExist:
		return nil, fmt.Errorf("%s is not a Sluice data folder", dir)
	case errors.Is(err, fs.ErrNotExist):
		err = WriteFile(filepath.Join(dir, formatFile), strings.NewReader(format))
	case err == nil && string(found) != format:
		return nil, fmt.Errorf("%s was written by a later release (%s)", dir, strings.TrimSpace(string(found)))
	}
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(filepath.Join(dir, "LOCK"))
	if err != nil {
		return nil, err
	}
	lock, err := vfs.Default.Lock(absolute)
	if err != nil {
		return nil, fmt.Errorf("%s is in use by another sluice process: stop it, or choose another folder (%w)", dir, err)
	}
	return lock, nil
}

func (e *Engine) open(options Options) (err error) {
	p, dir, disk := &e.Platform, options.Dir, cmp.Or(options.FS, vfs.Default)
	tuning := &pebble.Options{MemTableSize: 64 << 20}
	if options.MustExist {
		tuning.MemTableSize /= 4
	}
	if options.salvage != nil { // it reads back little, so fewer and larger compactions serve it better
		tuning.L0CompactionThreshold = 24
	}
	keys, state := filepath.Join(dir, KeysDir), filepath.Join(dir, StateDir)
	_, noKeys := os.Stat(filepath.Join(keys, "table"))
	if p.Master, err = openMasterKey(filepath.Join(keys, "master.key"), noKeys != nil); err != nil {
		return err
	}
	if e.keyring, err = openJournal(filepath.Join(keys, "table"), disk, &pebble.Options{MemTableSize: 2 << 20, Cleaner: neverRecycle{}}, p.Logger); err != nil {
		return err
	}
	keyring, err := openTable(e.keyring)
	if err != nil {
		return err
	}
	p.Keys = keyTable{keyring, func() ([]string, error) { return disk.List(filepath.Join(keys, "table")) }}
	if e.journal, err = openJournal(state, disk, &pebble.Options{MemTableSize: tuning.MemTableSize / 2}, p.Logger); err != nil {
		return err
	}
	if options.salvage != nil {
		if err := options.salvage.copyState(e.journal.db); err != nil {
			return err
		}
	}
	if e.items, err = openJournal(filepath.Join(dir, TableDir), disk, tuning, p.Logger); err != nil {
		return err
	}
	items, err := openTable(e.items)
	if err != nil {
		return err
	}
	if err := items.present.load(e.items); err != nil {
		return err
	}
	if items.redo, err = openRedo(e.journal, items); err != nil {
		return err
	}
	p.Table, items.redo.blank = items, options.salvage != nil
	if e.stream, err = openStream(e.journal); err != nil {
		return err
	}
	if e.queues, err = openQueues(e.journal, e.tenants.capOf); err != nil {
		return err
	}
	p.Log, p.Queues = e.stream, e.queues
	e.archived, err = takeArchivedCount(dir)
	return err
}

// SetTenants replaces every tenant's settings.
func (e *Engine) SetTenants(tenants []*tenant.Settings) {
	e.tenants.set(tenants)
	if e.stop != nil {
		e.queues.start()
	}
}

// Health is nil while the folder takes writes.
func (e *Engine) Health() error {
	return errors.Join(e.journal.health(), e.items.health(), e.keyring.health())
}

// Run starts delivering to the handlers, by the topology's table.
func (e *Engine) Run(handlers Handlers) {
	ctx, stop := context.WithCancel(context.Background())
	e.handlers, e.stop = handlers, stop
	e.journal.mu.Lock()
	for _, f := range topology.Functions {
		if handler := handlers.Streams[f.Name]; handler != nil {
			r := e.stream.addReader(f)
			e.running.Go(func() { e.feed(ctx, r, handler) })
		} else if job := handlers.Jobs[f.Name]; job != nil {
			e.running.Go(func() { e.repeat(ctx, f, job) })
		}
	}
	e.journal.mu.Unlock()
	e.queues.deliver = func(queue port.Queue, batch []port.Delivery) []int { return e.deliver(ctx, queue, batch) }
	e.queues.start()
}

func (e *Engine) deliver(running context.Context, queue port.Queue, batch []port.Delivery) (failed []int) {
	// A full disk is no message's fault, and must not use up its tries.
	for e.Health() != nil && running.Err() == nil {
		time.Sleep(spacePoll)
	}
	err := call(context.Background(), topology.Named(queue.Function).Timeout, func(ctx context.Context) error {
		failed = e.handlers.Queues[queue.Function](ctx, queue, batch)
		return nil
	})
	if err != nil {
		e.Platform.Logger.Error("queue handler crashed", "function", queue.Function, "error", err)
		for i := range batch {
			failed = append(failed, i)
		}
	}
	return failed
}

func (e *Engine) repeat(ctx context.Context, f topology.Function, job port.Job) {
	for ctx.Err() == nil {
		if err := call(ctx, f.Timeout, job); err != nil && ctx.Err() == nil {
			e.Platform.Logger.Error("job failed", "function", f.Name, "error", err)
			e.Platform.Metrics.Count(port.Errors, "", 1)
		}
		_ = e.Platform.Clock.Sleep(ctx, cmp.Or(e.handlers.Every[f.Name], f.Every)) // the loop sees that ctx ended
	}
}

// Drain waits until no work is queued and every stream function has caught up, or ctx ends.
// What is left is safe on disk, and goes on at the next start.
func (e *Engine) Drain(ctx context.Context) error {
	names := slices.Collect(maps.Keys(e.handlers.Streams))
	position := func() uint64 {
		e.stream.mu.Lock()
		defer e.stream.mu.Unlock()
		return e.stream.next
	}
	for {
		before := position()
		if err := e.CatchUp(ctx, names...); err != nil || e.queues.drained() && position() == before {
			return err
		} else if err := e.Platform.Clock.Sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

// Close lets running invocations finish, and closes the folder.
func (e *Engine) Close() (err error) {
	if e.stop != nil {
		e.stop()
		e.queues.stop()
		e.running.Wait()
	}
	for _, j := range []*journal{e.items, e.journal, e.keyring} {
		if j != nil {
			err = errors.Join(err, j.close())
		}
	}
	if err == nil && e.Platform.Log != nil {
		if err := e.markArchived(); err != nil {
			e.Platform.Logger.Warn("the archive is whole, but could not be marked so", "error", err)
		}
	}
	return errors.Join(err, e.lock.Close())
}
