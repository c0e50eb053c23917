package sim

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"sluice/shared/batch"
	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/tests/sim/memory"
)

// faultyPlatform is the ports as handlers get them: every call is a point at which anything may happen.
func (w *world) faultyPlatform() port.Platform {
	return port.Platform{
		Table:   table{w, &w.table, topology.ReadTable, topology.WriteTable},
		Keys:    table{w, &w.keys, topology.ReadKeys, topology.WriteKeys},
		Files:   blobs{w, &w.files, topology.ReadFiles, topology.WriteFiles},
		Archive: blobs{w, &w.archive, topology.ReadArchive, topology.WriteArchive},
		Log:     stream{w}, Queues: queues{w}, Master: master{w}, Tenants: roster{w}, Outside: network{w},
		Local: true, Clock: clock{w}, Metrics: port.NoMetrics{}, Logger: slog.New(logReader{w}),
	}
}

// fetch is world.read for a call with a result.
func fetch[T any](w *world, call string, needs topology.Access, do func() (T, error)) (T, error) {
	var result, none T
	if err := w.read(call, needs, func() (err error) { result, err = do(); return err }); err != nil {
		return none, err
	}
	return result, nil
}

// paged makes each page of a long read a call of its own.
func paged[T any](w *world, call string, needs topology.Access, visit func(T) error) func(T) error {
	return func(page T) error {
		if err := w.read(call, needs, func() error { return nil }); err != nil {
			return err
		}
		return visit(page)
	}
}

type table struct {
	w             *world
	inner         **memory.Table // a lost table is replaced
	reads, writes topology.Access
}

func (t table) Get(_ context.Context, freshness port.Freshness, keys ...port.Key) ([]port.Item, error) {
	var age time.Duration
	if freshness == port.Cached && t.w.strikes(deadCache) {
		t.w.sleep(t.w.upTo(300 * time.Millisecond))
	} else if freshness == port.Cached && t.w.strikes(staleCache) {
		age = t.w.upTo(maxStaleness)
	}
	return fetch(t.w, "Get", t.reads, func() ([]port.Item, error) { return (*t.inner).AsOf(age, keys...), nil })
}

func (t table) Commit(ctx context.Context, txs ...port.Tx) []error {
	errs := t.w.write("Commit", t.writes, len(txs), func(i int) error { return (*t.inner).Commit(ctx, txs[i])[0] })
	for i, err := range errs {
		if err == nil && txs[i][0].Expect != port.AnyVersion && t.w.strikes(falseConflict) {
			errs[i] = port.ErrConflict
		}
	}
	return errs
}

func (t table) Query(ctx context.Context, r port.Range) ([]port.Item, error) {
	return fetch(t.w, "Query", t.reads, func() ([]port.Item, error) { return (*t.inner).Query(ctx, r) })
}

// Listed comes sixteen shards at a time, so only some calls are points of failure, or no sweep would finish.
func (t table) Listed(ctx context.Context, r port.Range) ([]port.Item, error) {
	if t.w.alive() == nil && t.w.chance(31.0/32) {
		return (*t.inner).Listed(ctx, r)
	}
	return fetch(t.w, "Listed", t.reads, func() ([]port.Item, error) { return (*t.inner).Listed(ctx, r) })
}

func (t table) Scan(ctx context.Context, visit func([]port.Item) error) error {
	return (*t.inner).Scan(ctx, paged(t.w, "Scan", t.reads, visit))
}

func (t table) AwaitMove(ctx context.Context, seen port.Item) error {
	return t.w.read("AwaitMove", t.reads, func() error { return (*t.inner).AwaitMove(ctx, seen) })
}

type stream struct{ w *world }

func (s stream) Append(ctx context.Context, records ...port.Record) error {
	return errors.Join(s.w.write("Append", topology.AppendLog, len(records), func(i int) error { return s.w.log.Append(ctx, records[i]) })...)
}

func (s stream) Replay(ctx context.Context, visit func([][]byte) error) error {
	return s.w.log.Replay(ctx, paged(s.w, "Replay", everything, visit))
}

type queues struct{ w *world }

func (q queues) Send(ctx context.Context, messages ...port.Message) []error {
	return q.w.write("Send", topology.SendQueues, len(messages), func(i int) error { return q.w.send(ctx, messages[i]) })
}

func (q queues) SendDead(ctx context.Context, m port.Message) error {
	return q.w.write("SendDead", topology.SendDead, 1, func(int) error { return q.w.queues.SendDead(ctx, m) })[0]
}

func (q queues) Depth(ctx context.Context, queue port.Queue) (port.Depth, error) {
	return fetch(q.w, "Depth", topology.CountQueues, func() (port.Depth, error) { return q.w.queues.Depth(ctx, queue) })
}

func (q queues) TakeDead(ctx context.Context, queue port.Queue, limit int, take func(port.Delivery) (bool, error)) error {
	return q.w.read("TakeDead", topology.ManageDead, func() error {
		return q.w.queues.TakeDead(ctx, queue, limit, func(letter port.Delivery) (bool, error) {
			taken, err := take(letter)
			return taken, errors.Join(err, q.w.pause())
		})
	})
}

type blobs struct {
	w             *world
	inner         *memory.Blobs
	reads, writes topology.Access
}

// needs allows the payment files in the archive to a function that has no other access to it.
func (b blobs) needs(usual topology.Access, name string) topology.Access {
	if b.inner == &b.w.archive && strings.HasPrefix(name, batch.Prefix) {
		return topology.KeepBatches
	}
	return usual
}

func (b blobs) Put(ctx context.Context, name string, content io.ReadSeeker) error {
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return b.w.write("Put", b.needs(b.writes, name), 1, func(int) error { return b.inner.Put(ctx, name, bytes.NewReader(data)) })[0]
}

func (b blobs) Delete(ctx context.Context, name string) error {
	return b.w.write("Delete", b.writes, 1, func(int) error { return b.inner.Delete(ctx, name) })[0]
}

func (b blobs) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return fetch(b.w, "Open", b.needs(b.reads, name), func() (io.ReadCloser, error) { return b.inner.Open(ctx, name) })
}

func (b blobs) List(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	return fetch(b.w, "List", b.reads, func() ([]string, error) { return b.inner.List(ctx, prefix, after, limit) })
}

type master struct{ w *world }

func (m master) Wrap(ctx context.Context, label string, key []byte) ([]byte, error) {
	return fetch(m.w, "Wrap", topology.WriteKeys, func() ([]byte, error) { return memory.Master{}.Wrap(ctx, label, key) })
}

func (m master) Unwrap(ctx context.Context, label string, wrapped []byte) ([]byte, error) {
	return fetch(m.w, "Unwrap", topology.ReadKeys, func() ([]byte, error) { return memory.Master{}.Unwrap(ctx, label, wrapped) })
}

// roster is nearly always answered from the process's own memory.
type roster struct{ w *world }

func (r roster) Get(ctx context.Context, id string) (*tenant.Settings, error) {
	if r.w.chance(0.1) && r.w.strikesIn("settings", callFails) {
		return nil, errInjected
	}
	return r.w.settings.Get(ctx, id)
}

func (r roster) List(context.Context) ([]*tenant.Settings, error) {
	return fetch(r.w, "List", 0, func() ([]*tenant.Settings, error) { return slices.Clone(r.w.settings), nil })
}
