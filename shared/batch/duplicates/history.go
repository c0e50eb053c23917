package duplicates

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"sluice/shared/batch"
	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// The older a batch, the more a file must share with it to be taken for a repeat. Past both of these
// ages only a copy is.
const (
	// anyWithin ends before next week's run, which may well share a standing payment.
	anyWithin = 5 * 24 * time.Hour
	// halfWithin leaves time to correct a file, and ends before next month's payroll.
	halfWithin = 21 * 24 * time.Hour
)

// These bound a search, so that it fits an API call on AWS however many batches there have been.
const (
	maxEntries  = 2000       // read from the history
	maxCopies   = 5          // earlier copies of the file read, of any age
	maxBatches  = 200        // of both, compared with the file
	maxPayments = 20_000_000 // in those
)

// entry describes a batch well enough to say whether a file must be compared with it.
type entry struct {
	Number   int64      `msgpack:"n"`
	Batch    string     `msgpack:"b"`
	Folder   string     `msgpack:"f"`
	Count    int        `msgpack:"c"`
	Good     int        `msgpack:"g"`
	Accounts accountSet `msgpack:"a"`
	Days     days       `msgpack:"d"`
	At       saga.Time  `msgpack:"t"`
	// Sources numbers the entries that have the payments which this batch left out as duplicates.
	Sources []int64 `msgpack:"s,omitempty"`
}

// age counts from the batch's acceptance, or from its last execution day if that is later.
func (e *entry) age(now saga.Time) time.Duration {
	return now.Sub(max(e.At, saga.At(time.Unix(e.Days.Last*secondsADay, 0))))
}

// accountSet has a bit for each paying account. Batches with no bit in common have no payment in common.
type accountSet uint64

func (a accountSet) with(account string) accountSet { return a | 1<<(store.Hash(account)%64) }

func historyPartition(tenant string) string { return store.KeyOf("sent", tenant, "all").Partition }

// copiesPartition holds the entries of batches that were made from the same file.
func copiesPartition(tenant string, content uint64) string {
	return store.KeyOf("sent", tenant, strconv.FormatUint(content, 36)).Partition
}

func order(number int64) string { return fmt.Sprintf("%012x", number) }

func historyKey(tenant string, number int64) port.Key {
	return port.Key{Partition: historyPartition(tenant), Sort: order(number)}
}

// Writes puts b in the history. They conflict if another batch has got there since Search.
func (f *Finder) Writes(b *batch.Batch, content uint64) []port.Write {
	e := entry{
		Number: f.newest + 1, Batch: b.ID, Folder: b.Folder, Count: b.Count, Good: f.New(), Accounts: f.accounts,
		Days: f.days, At: f.store.Now(), Sources: f.sources,
	}
	value := codec.EncodeItem(&e)
	return []port.Write{
		port.Item{Key: historyKey(b.Tenant, e.Number)}.Next(value, port.Listing{}),
		port.Item{Key: port.Key{Partition: copiesPartition(b.Tenant, content), Sort: order(e.Number) + b.Folder}}.Next(value, port.Listing{}),
	}
}

// latest reads a partition's entries after a number, newest first.
func (f *Finder) latest(ctx context.Context, partition string, after int64, limit int) ([]*entry, error) {
	return decode(f.store.Table.Query(ctx, port.Range{Partition: partition, After: order(after), Descending: true, Limit: limit}))
}

func decode(items []port.Item, err error) (entries []*entry, _ error) {
	for _, item := range items {
		if e, err := store.Decode[entry](item); err == nil {
			entries = append(entries, e)
		} else if !errors.Is(err, port.ErrNotFound) {
			return nil, err
		}
	}
	return entries, err
}

// candidate is a batch to compare with the file.
type candidate struct {
	*entry
	fresh bool // one shared payment is enough
}

// candidates catches up with the history, and picks the batches to compare: copies, and then the newest.
func (f *Finder) candidates(ctx context.Context, b *batch.Batch, content uint64) ([]candidate, error) {
	seen := f.newest
	recent, err := f.latest(ctx, historyPartition(b.Tenant), seen, maxEntries)
	if err != nil || len(recent) == 0 {
		return nil, err
	}
	f.newest = recent[0].Number
	if b.Options.AllowDuplicate {
		return nil, nil
	}
	copies, err := f.latest(ctx, copiesPartition(b.Tenant, content), seen, maxCopies)
	if err != nil {
		return nil, err
	}
	var picked []candidate
	now, payments := f.store.Now(), 0
	for i, e := range slices.Concat(copies, recent) {
		age := e.age(now)
		if i < len(copies) {
			age = 0
		} else if age > halfWithin || e.Accounts&f.accounts == 0 {
			continue
		}
		group, err := f.withSources(ctx, e)
		if err != nil {
			return nil, err
		}
		for _, e := range group {
			// A batch with the file's own id is the same request, which will be replayed.
			if e.Batch == b.ID || f.compared[e.Number] {
				continue
			} else if payments += e.Count; len(picked) == maxBatches || payments > maxPayments {
				return picked, nil
			}
			f.compared[e.Number], picked = true, append(picked, candidate{e, age <= anyWithin})
		}
	}
	return picked, nil
}

// withSources returns the entries that between them have all the payments of an entry's file. They count as
// equally old, or a file sent a third time would seem to repeat only what was new the second time.
func (f *Finder) withSources(ctx context.Context, e *entry) ([]*entry, error) {
	var keys []port.Key
	for _, number := range e.Sources {
		if !f.compared[number] {
			keys = append(keys, historyKey(f.tenant, number))
		}
	}
	if len(keys) == 0 {
		return []*entry{e}, nil
	}
	sources, err := decode(f.store.Table.Get(ctx, port.Consistent, keys...))
	return append([]*entry{e}, sources...), err
}
