package feed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// Pages are ordered by when they were written, not by when their events happened, so an event that reaches the
// log late still lands after every cursor. Where several processes write, readers stay far enough behind that
// no page can still arrive before them.
const (
	writeWithin = 3 * time.Second
	readBehind  = 5 * time.Second

	pageEvents = 1000
)

func partition(tenant string) string { return "e/" + tenant }

func sortKey(at saga.Time) string { return fmt.Sprintf("%014x", int64(at)) }

// Writer gathers a batch's events, by tenant.
type Writer map[string][]Ref

// Add takes a transfer that has come to rest.
func (w Writer) Add(t *saga.Transfer) {
	for _, e := range Latest(t) {
		w[t.Tenant] = append(w[t.Tenant], e.Ref)
	}
}

// Flush writes the pages. After an error they must be written again, as readers may have passed their place.
func (w Writer) Flush(ctx context.Context, s *store.Store) error {
	var txs []port.Tx
	began := s.Now()
	for _, tenant := range slices.Sorted(maps.Keys(w)) {
		for refs := range slices.Chunk(w[tenant], pageEvents) {
			value := codec.EncodeItem(refs)
			sum := sha256.Sum256(value)
			sort := fmt.Sprintf("%s%04x%x", sortKey(began), len(txs), sum[:4])
			txs = append(txs, port.Tx{port.Overwrite(port.Key{Partition: partition(tenant), Sort: sort}, value)})
		}
	}
	if len(txs) == 0 {
		return nil
	}
	err := errors.Join(s.Table.Commit(ctx, txs...)...)
	if err == nil && !s.OneProcess && s.Now().Sub(began) > writeWithin {
		err = errors.New("the event feed was written too slowly for pollers to be sure of seeing it")
	}
	return err
}

// Cursor is a place in a tenant's feed: so many events into a page.
type Cursor struct {
	Page string
	Read int
}

// From is the place of the first event recorded at or after a time.
func From(at saga.Time) Cursor { return Cursor{Page: sortKey(at)} }

// Read returns up to limit events after a cursor, oldest first, and the cursor after them.
func Read(ctx context.Context, s *store.Store, tenant string, cursor Cursor, limit int) (refs []Ref, next Cursor, more bool, err error) {
	// A key's prefix sorts just before it, so this bound takes in the cursor's own page.
	r := port.Range{Partition: partition(tenant), After: cursor.Page[:len(cursor.Page)-1], Limit: 20}
	if s.OneProcess {
		err = s.CatchUp(ctx)
	} else {
		r.Before = sortKey(s.Now().Add(-readBehind))
	}
	for items := make([]port.Item, r.Limit); err == nil && len(items) == r.Limit; {
		items, err = s.Table.Query(ctx, r)
		for _, item := range items {
			page, err := store.Decode[[]Ref](item)
			r.After = item.Key.Sort
			if err != nil {
				return nil, cursor, false, err
			} else if r.After < cursor.Page {
				continue
			} else if r.After > cursor.Page {
				cursor = Cursor{Page: r.After}
			}
			for ; cursor.Read < len(*page); cursor.Read++ {
				if len(refs) == limit {
					return refs, cursor, true, nil
				}
				refs = append(refs, (*page)[cursor.Read])
			}
		}
	}
	return refs, cursor, false, err
}
