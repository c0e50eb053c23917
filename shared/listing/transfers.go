// Package listing answers list queries: open transfers from the shelves, and the rest from the index.
// Every entry is checked against the item itself, so a list never shows a stale status.
package listing

import (
	"context"
	"iter"
	"slices"

	"sluice/shared/index"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// scanBudget bounds the items that one page reads. A filter that matches less often gets a short page and a cursor.
const scanBudget = 5000

// Window is the part of a list that is wanted.
type Window struct {
	After index.Entry // zero: from the newest
	Since saga.Time
	Limit int
}

// Page is part of a list, newest first. Next is zero at the end.
type Page[T any] struct {
	Items []T
	Next  index.Entry
}

// Filter selects transfers. An empty field matches any.
type Filter struct {
	Status           saga.Status
	Account          string
	Reference        string
	GatewayReference string
}

var shelvesOf = map[saga.Status][]store.Shelf{
	saga.Scheduled: {store.Scheduled},
	saga.InReview:  {store.Review},
	saga.Stalled:   {store.Stalled},
	saga.Pending:   {store.Active, store.Parked},
	saga.Submitted: {store.Active, store.Parked},
}

// Transfers lists a tenant's transfers.
func Transfers(ctx context.Context, s *store.Store, tenant string, f Filter, w Window) (page Page[*saga.Transfer], err error) {
	q := index.Query{Tenant: tenant, Term: index.AllTransfers, After: w.After, Since: w.Since}
	var referenceTag uint64
	var entries iter.Seq2[index.Entry, error]
	switch {
	case f.Reference != "":
		if referenceTag, err = s.ReferenceTag(ctx, tenant, f.Reference); err != nil {
			return page, err
		}
		q.Term = index.OfReference(referenceTag)
	case f.GatewayReference != "":
		q.Term = index.OfGatewayReference(f.GatewayReference)
	case shelvesOf[f.Status] != nil:
		entries = Shelved(ctx, s, q, shelvesOf[f.Status]...)
	case f.Status != "" && f.Status != saga.Settled:
		q.Term = index.OfStatus(f.Status)
	case f.Account != "":
		q.Term = index.OfAccount(f.Account)
	}
	if entries == nil {
		entries = Indexed(ctx, s, q)
	}
	return Collect(entries, w.Limit, LoadTransfers(ctx, s, tenant, func(t *saga.Transfer) bool {
		return (f.Status == "" || t.Status() == f.Status) && (f.Account == "" || t.Account == f.Account) &&
			(referenceTag == 0 || t.ReferenceTag == referenceTag) && (f.GatewayReference == "" || t.Reference == f.GatewayReference)
	}))
}

// Indexed yields index entries, once the index has caught up if the platform can wait for that.
func Indexed(ctx context.Context, s *store.Store, q index.Query) iter.Seq2[index.Entry, error] {
	if s.CatchUp != nil {
		if err := s.CatchUp(ctx); err != nil {
			return func(yield func(index.Entry, error) bool) { yield(index.Entry{}, err) }
		}
	}
	return q.Entries(ctx, s.Table)
}

// Shelved yields what is on shelves, newest first, less the records that are Active only while they owe a fact.
func Shelved(ctx context.Context, s *store.Store, q index.Query, shelves ...store.Shelf) iter.Seq2[index.Entry, error] {
	return func(yield func(index.Entry, error) bool) {
		var entries []index.Entry
		for _, shelf := range shelves {
			err := s.WholeShelf(ctx, q.Tenant, shelf, func(shelved store.Shelved) {
				kind, _, id := store.ParseKey(shelved.Key)
				if e := (index.Entry{At: shelved.CreatedAt, ID: id}); (kind == store.KindTransfer || shelf != store.Active) && q.Wants(e) {
					entries = append(entries, e)
				}
			})
			if err != nil {
				yield(index.Entry{}, err)
				return
			}
		}
		slices.SortFunc(entries, index.Newer)
		for _, e := range slices.Compact(entries) {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// Loader turns entries into items, one for each, with nil for those to leave out.
type Loader[T any] func(entries []index.Entry) ([]*T, error)

// LoadTransfers loads the transfers that keep accepts.
func LoadTransfers(ctx context.Context, s *store.Store, tenant string, keep func(*saga.Transfer) bool) Loader[saga.Transfer] {
	return func(entries []index.Entry) ([]*saga.Transfer, error) {
		found, err := s.Show(ctx, port.Consistent, tenant, ids(entries)...)
		for i, t := range found {
			if t != nil && !keep(t) {
				found[i] = nil
			}
		}
		return found, err
	}
}

func ids(entries []index.Entry) []string {
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	return ids
}

// Collect fills a page. It looks one item past the limit, so that the last page has no cursor.
func Collect[T any](entries iter.Seq2[index.Entry, error], limit int, load Loader[T]) (page Page[*T], err error) {
	var chunk []index.Entry
	var last index.Entry
	scanned := 0
	take := func() (full bool, err error) {
		items, err := load(chunk)
		for i, item := range items {
			if item != nil && len(page.Items) == limit {
				page.Next = last
				return true, err
			} else if last = chunk[i]; item != nil {
				page.Items = append(page.Items, item)
			}
		}
		scanned, chunk = scanned+len(chunk), chunk[:0]
		return false, err
	}
	for entry, err := range entries {
		if err != nil {
			return page, err
		} else if scanned >= scanBudget {
			page.Next = last
			return page, nil
		}
		// Chunks grow, since a filter that has passed over many will pass over more.
		if chunk = append(chunk, entry); len(chunk) > max(limit, min(scanned, 500)) {
			if full, err := take(); full || err != nil {
				return page, err
			}
		}
	}
	_, err = take()
	return page, err
}
