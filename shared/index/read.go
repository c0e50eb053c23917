package index

import (
	"context"
	"iter"
	"slices"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// pagesPerQuery is about one page of a list where each item holds one entry.
const pagesPerQuery = 64

// Query selects entries, newest first.
type Query struct {
	Tenant string
	Term   Term
	Lines  bool      // statement lines rather than list entries
	After  Entry     // go on from this entry; with no ID, from just before its time; zero: from the newest
	Since  saga.Time // the oldest time wanted
}

// Wants reports whether an entry's place in the order falls within the query.
func (q Query) Wants(e Entry) bool {
	return e.At >= q.Since && (q.After.At == 0 || Newer(q.After, e) < 0)
}

// Entries yields what the query selects, reading no more than the caller takes.
func (q Query) Entries(ctx context.Context, table port.Table) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := port.Range{Partition: partition(q.Tenant, q.Term), Descending: true, Limit: pagesPerQuery}
		if q.After.At > 0 {
			r.Before = sliceKey(q.After.At + 1)
		}
		if q.Since > 0 {
			r.After = sliceKey(q.Since - q.Since%q.Term.slice())
		}
		var current string
		var entries []Entry
		flush := func() bool {
			slices.SortFunc(entries, Newer)
			for _, e := range slices.Compact(entries) {
				if !yield(e, nil) {
					return false
				}
			}
			entries = entries[:0]
			return true
		}
		for {
			items, err := table.Query(ctx, r)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, item := range items {
				slice := item.Key.Sort[:len(sliceKey(0))]
				if slice != current && !flush() {
					return
				}
				page, err := store.Decode[[]Entry](item)
				if err != nil {
					yield(Entry{}, err)
					return
				}
				current, r.Before = slice, item.Key.Sort
				entries = append(entries, slices.DeleteFunc(*page, func(e Entry) bool { return e.Line != q.Lines || !q.Wants(e) })...)
			}
			if len(items) < r.Limit {
				flush()
				return
			}
		}
	}
}
