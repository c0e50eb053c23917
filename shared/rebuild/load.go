package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sluice/shared/access"
	"sluice/shared/archive"
	"sluice/shared/event"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/webhook"
)

const (
	// A group of files is written in chunks of so many items, so many chunks at once.
	chunkItems = 500
	writers    = 4
	// groupsPerSave bounds what a walk holds back in memory, and what it does again after an interruption.
	groupsPerSave = 16
)

// archiveLog keeps the facts that a rebuild makes where no consumer hears of them.
type archiveLog struct{ port.Platform }

func (l archiveLog) Append(ctx context.Context, records ...port.Record) error {
	data := make([][]byte, len(records))
	for i, record := range records {
		data[i] = record.Data
	}
	return archive.Write(ctx, l.Archive, l.Clock.Now(), data)
}

func (archiveLog) Replay(context.Context, func([][]byte) error) error { return nil }

func (r *run) archiveMissed(ctx context.Context) error {
	return archive.Missed(ctx, r.Failures, func(_ string, batch port.FailedBatch) error {
		return archive.Write(ctx, r.Archive, batch.At, batch.Records)
	})
}

// walk visits the archive from where the step left off. Now and then, and at the end, it has flush store
// what visit has held back, and notes how far it got.
func (r *run) walk(ctx context.Context, visit func([]archive.File) error, flush func() error) error {
	total, err := archive.Count(ctx, r.Archive)
	if err != nil {
		return err
	}
	groups := 0
	err = archive.Walk(ctx, r.Archive, r.After, func(files []archive.File) error {
		if err := visit(files); err != nil {
			return err
		}
		r.After, r.FilesDone, groups = files[len(files)-1].Name, r.FilesDone+len(files), groups+1
		r.progress(r.FilesDone, total)
		if groups%groupsPerSave > 0 {
			return ctx.Err()
		} else if err := flush(); err != nil {
			return err
		}
		return r.save(ctx)
	})
	if err != nil {
		return err
	}
	return flush()
}

// newest is the fact with the highest version for each key.
type newest map[port.Key]archive.Fact

func (n newest) add(fact *archive.Fact) {
	if fact.Version > n[fact.Key()].Version {
		n[fact.Key()] = *fact
	}
}

// take removes and returns the facts that are wanted.
func (n newest) take(wanted func(*archive.Fact) bool) (facts []archive.Fact) {
	maps.DeleteFunc(n, func(_ port.Key, fact archive.Fact) bool {
		if wanted(&fact) {
			facts = append(facts, fact)
			return true
		}
		return false
	})
	slices.SortFunc(facts, func(a, b archive.Fact) int { return byKey(a.Key(), b.Key()) })
	return facts
}

func everyFact(*archive.Fact) bool { return true }

// loadArchive holds back the transfers that are in flight, since the next files nearly always finish them.
func (r *run) loadArchive(ctx context.Context) error {
	held := newest{}
	return r.walk(ctx, func(files []archive.File) error {
		for _, file := range files {
			if file.Err != nil && !r.SkipDamaged {
				return file.Err
			} else if file.Err != nil {
				r.Report.gap("%v", file.Err)
			}
			r.Report.Unreadable += archive.EachFact(file.Records, func(fact *archive.Fact) {
				held.add(fact)
				if fact.Kind.Has(event.FlagAtRest) {
					r.LastOutcome = saga.At(file.At)
				}
			})
		}
		return r.keep(ctx, held.take(func(f *archive.Fact) bool { return !f.Kind.Is(event.KindTransfer) || f.Kind.Has(event.FlagAtRest) }))
	}, func() error { return r.keep(ctx, held.take(everyFact)) })
}

// keep stores those of the facts that are news.
func (r *run) keep(ctx context.Context, facts []archive.Fact) error {
	return r.load(ctx, facts, func(_ []archive.Fact, txs []port.Tx) error { return cmp.Or(r.Table.Commit(ctx, txs...)...) })
}

// ErrTailLost from Options.Tail ends the tail where it is, and the rebuild goes on.
var ErrTailLost = errors.New("the end of the log is lost")

// loadTail archives the records that have news before it stores them, so that the archive alone is enough next time.
func (r *run) loadTail(ctx context.Context) error {
	seen, anyTransfer := 0, false
	err := r.Tail(ctx, func(records [][]byte) error {
		seen += len(records)
		r.progress(seen, 0)
		page := newest{}
		archive.EachFact(records, page.add)
		facts := page.take(everyFact)
		anyTransfer = anyTransfer || slices.ContainsFunc(facts, func(f archive.Fact) bool { return f.Kind.Is(event.KindTransfer) })
		var mu sync.Mutex
		var writes []port.Tx
		news := map[port.Key]bool{}
		err := r.load(ctx, facts, func(winners []archive.Fact, txs []port.Tx) error {
			mu.Lock()
			defer mu.Unlock()
			writes = append(writes, txs...)
			for _, fact := range winners {
				news[fact.Key()] = true
			}
			return nil
		})
		if err != nil || len(news) == 0 {
			return err
		}
		unarchived := slices.DeleteFunc(slices.Clone(records), func(record []byte) bool {
			facts, _ := archive.Facts(record)
			return !slices.ContainsFunc(facts, func(f archive.Fact) bool { return news[f.Key()] })
		})
		if err := archive.Write(ctx, r.Archive, r.Clock.Now(), unarchived); err != nil {
			return err
		}
		return cmp.Or(r.Table.Commit(ctx, writes...)...)
	})
	switch {
	case errors.Is(err, ErrTailLost):
		r.Report.gap("%v", err)
		return nil
	case err == nil && r.TailKeepsArchived && !anyTransfer:
		r.Report.gap("%v", fmt.Errorf("%w, unless nothing happened in it: the stream holds no transfer", ErrTailLost))
	}
	return err
}

// load gives write, a chunk at a time and side by side, the facts that beat what the table has and their writes.
// No two facts may have one key.
func (r *run) load(ctx context.Context, facts []archive.Fact, write func(winners []archive.Fact, txs []port.Tx) error) error {
	var group errgroup.Group
	var corrupt atomic.Pointer[error]
	group.SetLimit(writers)
	for chunk := range slices.Chunk(facts, chunkItems) {
		group.Go(func() error {
			winners, txs, err := r.news(ctx, chunk, &corrupt)
			if err != nil {
				return err
			}
			return write(winners, txs)
		})
	}
	err := group.Wait()
	if cause := corrupt.Load(); cause != nil {
		r.Report.gap("a fact was left out: %v", *cause)
	}
	return err
}

func (r *run) news(ctx context.Context, facts []archive.Fact, corrupt *atomic.Pointer[error]) (winners []archive.Fact, txs []port.Tx, err error) {
	var readable []archive.Fact
	var writes []port.Tx
	var keys []port.Key
	for _, fact := range facts {
		tx, err := r.writesOf(fact.Item())
		if err != nil {
			corrupt.Store(&err)
			continue
		}
		readable, writes, keys = append(readable, fact), append(writes, tx), append(keys, tx[len(tx)-1].Key)
	}
	stored, err := r.Table.Get(ctx, port.Consistent, keys...)
	for i, item := range stored {
		news := writes[i][len(writes[i])-1].Version > item.Version
		if news {
			winners = append(winners, readable[i])
		}
		for n := range writes[i] {
			if news || n < len(writes[i])-1 { // an interruption may have come between an item and its marker
				txs = append(txs, writes[i][n:n+1])
			}
		}
	}
	return winners, txs, err
}

// writesOf ends with the write of the item itself: in its place if nothing more can happen to it unasked, and else staged.
func (r *run) writesOf(item port.Item) ([]port.Write, error) {
	item.Version += int64(r.Began)
	switch kind, _, _ := store.ParseKey(item.Key); kind {
	case store.KindMovement:
		_, err := store.Decode[ledger.Movement](item)
		return []port.Write{{Item: item, Expect: port.AnyVersion}}, err
	case store.KindAccount:
		_, err := store.Decode[ledger.Account](item)
		return []port.Write{accounts.stage(item)}, err
	case webhook.Kind:
		return []port.Write{deliveries.stage(item)}, nil
	case access.Kind:
		return []port.Write{apiKeys.stage(item)}, nil
	case store.KindTransfer:
		t, err := store.Decode[saga.Transfer](item)
		if err != nil {
			return nil, err
		} else if t.Stage != saga.StageDone {
			return []port.Write{unfinished.stage(item)}, nil
		}
		item.Listing = store.PlaceOf(item.Key, t)
		write := port.Write{Item: item, Expect: port.AnyVersion}
		if marker, ok := store.PayeeMarker(t); ok {
			return []port.Write{marker, write}, nil
		}
		return []port.Write{write}, nil
	}
	return []port.Write{otherRecords.stage(item)}, nil
}
