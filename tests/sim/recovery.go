package sim

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"sluice/functions/statistics"
	"sluice/shared/archive"
	"sluice/shared/port"
	"sluice/shared/rebuild"
	"sluice/shared/store"
	"sluice/shared/verify"
	"sluice/tests/sim/memory"
)

// soundPlatform is the ports with no faults and no scheduling. Rebuild and verify start goroutines, so they run
// on it, each in one instant.
func (w *world) soundPlatform() port.Platform {
	return port.Platform{
		Table: w.table, Keys: w.keys, Log: &w.log, Files: &w.files, Archive: &w.archive, Master: memory.Master{}, Tenants: w.settings,
		Clock: trueClock{clock{w}}, Metrics: port.NoMetrics{}, Logger: slog.New(slog.DiscardHandler),
	}
}

// interrupted is a table that fails for good after so many of a rebuild's own writes.
type interrupted struct {
	port.Table
	left *int
}

func (t interrupted) Commit(ctx context.Context, txs ...port.Tx) []error {
	errs := make([]error, len(txs))
	for i, tx := range txs {
		if strings.HasPrefix(tx[0].Key.Partition, rebuild.Kind+"/") {
			*t.left--
		}
		errs[i] = errInjected
		if *t.left >= 0 {
			errs[i] = t.Table.Commit(ctx, tx)[0]
		}
	}
	return errs
}

// loseTable destroys the table and every running invocation, and rebuilds it. Queues and the stream keep what they hold.
func (w *world) loseTable() {
	if w.rebuilding {
		return
	}
	w.reach(tableLost)
	if w.table.Any(func(item port.Item) bool { return store.Active.On(item) }) {
		w.reach(lostInMidTraffic)
	}
	w.rebuilding, w.era, w.table = true, w.era+1, memory.NewTable(trueClock{clock{w}})
	w.api.store = *store.New(w.platform)
	w.sleep(w.between(time.Second, 10*time.Minute))
	if w.chance(0.5) {
		w.trimArchived()
	}
	options := rebuild.Options{Tail: w.log.Replay, ReadModels: statistics.Rebuilding}
	if w.chance(0.15) {
		options.Gap = "the operator fears that the log is not whole"
	}
	var report rebuild.Report
	for left := w.random.IntN(120); ; left = 1 << 30 {
		platform := w.soundPlatform()
		platform.Table = interrupted{w.table, &left}
		var err error
		if report, err = rebuild.Run(context.Background(), platform, options); !errors.Is(err, errInjected) {
			w.must("rebuilding", err)
			w.note("rebuilt: %+v", report)
			break
		}
		w.reach(rebuildResumed)
		w.sleep(time.Second)
	}
	w.assumedClaimed = w.assumedClaimed || len(report.Gaps) > 0
	lines := w.statementLines()
	w.auditRestored()
	if len(report.Gaps) > 0 && options.Gap == "" {
		w.reach(lineLost)
		if w.statementLines() == lines {
			w.violate("no line of a statement was lost, and the rebuild reports gaps: %q", report.Gaps)
		}
	}
	w.watchTable()
}

func (w *world) statementLines() (n int) {
	for _, o := range w.orders {
		if o.stored != nil {
			n += len(o.stored.Entries)
		}
	}
	return n
}

// trimArchived leaves the rebuild only the archive for all that has reached it.
func (w *world) trimArchived() {
	archived := map[string]bool{}
	w.must("reading the archive", archive.Walk(context.Background(), &w.archive, "", func(files []archive.File) error {
		for _, file := range files {
			for _, record := range file.Records {
				archived[string(record)] = true
			}
		}
		return nil
	}))
	w.log.Trim(func(record []byte) bool { return archived[string(record)] })
}

// auditRestored has the auditor take the new table as it is, and hold it to everything that was promised before.
func (w *world) auditRestored() {
	for _, o := range w.orders {
		o.stored = nil
	}
	for _, b := range w.banks {
		for _, m := range b.movements {
			m.stored = m.stored && b.core != nil
		}
	}
	items := w.table.All()
	for _, item := range items {
		w.auditCommit(port.Tx{{Item: item}})
	}
	w.rebuilding = false
	for _, o := range w.orders {
		w.auditPromises(o)
		w.auditLedger(o)
	}
	for _, b := range w.banks {
		for _, account := range accounts {
			key := store.KeyOf(store.KindAccount, b.id(), account)
			if i := slices.IndexFunc(items, func(item port.Item) bool { return item.Key == key }); i >= 0 {
				w.auditAccount(items[i])
			} else {
				w.violate("account %s/%s is lost", b.id(), account)
			}
		}
	}
}

// verify is the product's own audit, as a second opinion.
func (w *world) verify() {
	audit := verify.Audit{Store: store.New(w.soundPlatform()), Tail: w.log.Replay}
	w.must("verifying", audit.Run(context.Background()))
	if audit.Total > 0 {
		w.violate("verify finds %+v", audit.Discrepancies)
	}
}
