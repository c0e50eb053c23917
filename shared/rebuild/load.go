package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
)

const (
	// A group of files is written in chunks of so many items, so many chunks at once.
	chunkItems = 500
	writers    = 4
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

// walk visits the archive from where the step left off, and notes how far it got.
func (r *run) walk(ctx context.Context, visit func([]archive.File) error) error {
	total, err := archive.Count(ctx, r.Archive)
	if err != nil {
		return err
	}
	return archive.Walk(ctx, r.Archive, r.After, func(files []archive.File) error {
		if err := visit(files); err != nil {
			return err
		}
		r.After, r.FilesDone = files[len(files)-1].Name, r.FilesDone+len(files)
		r.progress(r.FilesDone, total)
		return r.save(ctx)
	})
}

func (r *run) loadArchive(ctx context.Context) error {
	return r.walk(ctx, func(files []archive.File) error {
		var records [][]byte
		for _, file := range files {
			if records = append(records, file.Records...); file.Err != nil && !r.SkipDamaged {
				return file.Err
			} else if file.Err != nil {
				r.Report.gap("%v", file.Err)
			}
		}
		facts, unreadable := archive.Facts(records...)
		r.Report.Unreadable += unreadable
		return r.load(ctx, facts, func(_ []archive.Fact, txs []port.Tx) error { return cmp.Or(r.Table.Commit(ctx, txs...)...) })
	})
}

// ErrTailLost from Options.Tail ends the tail where it is, and the rebuild goes on.
var ErrTailLost = errors.New("the end of the log is lost")

// loadTail archives the records that have news before it stores them, so that the archive alone is enough next time.
func (r *run) loadTail(ctx context.Context) error {
	seen, anyTransfer := 0, false
	err := r.Tail(ctx, func(records [][]byte) error {
		seen += len(records)
		r.progress(seen, 0)
		facts, _ := archive.Facts(records...)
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
func (r *run) load(ctx context.Context, facts []archive.Fact, write func(winners []archive.Fact, txs []port.Tx) error) error {
	var newest []archive.Fact
	position := make(map[port.Key]int, len(facts)/2)
	for _, fact := range facts {
		if i, seen := position[fact.Key()]; !seen {
			position[fact.Key()], newest = len(newest), append(newest, fact)
		} else if fact.Version > newest[i].Version {
			newest[i] = fact
		}
	}
	var group errgroup.Group
	var corrupt atomic.Pointer[error]
	group.SetLimit(writers)
	for chunk := range slices.Chunk(newest, chunkItems) {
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
