package store

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"sluice/shared/port"
	"sluice/shared/saga"
)

// Shelf is a part of the table's sparse index. Every unfinished transfer is on exactly one, so the index is
// both the sweeper's list of deadlines and the list of open transfers.
type Shelf byte

// The shelves, and what each is ordered by.
const (
	Active    Shelf = 'a' // deadline; also every item that owes the log a fact
	Parked    Shelf = 'p' // when it was parked
	Review    Shelf = 'r' // acceptance
	Scheduled Shelf = 's' // execution
	Stalled   Shelf = 'x' // acceptance
)

// Shards spreads a tenant's index writes: each takes about 1,000 a second, and a transfer makes two.
// It is part of the stored format.
const Shards = 16

// Shelved is an entry of a shelf.
type Shelved struct {
	Key       port.Key
	Listing   port.Listing
	At        saga.Time
	CreatedAt saga.Time
}

func shardGroup(tenant string, shard int) string { return tenant + "/" + strconv.Itoa(shard) }

func (s Shelf) bound(times ...saga.Time) []byte {
	order := append(make([]byte, 0, 112), byte(s))
	for _, t := range times {
		var raw [8]byte
		binary.BigEndian.PutUint64(raw[:], uint64(t))
		order = hex.AppendEncode(order, raw[1:])
	}
	return order
}

const timeDigits = 14

// Place is the listing of an item on the shelf.
func (s Shelf) Place(key port.Key, at, createdAt saga.Time) port.Listing {
	kind, tenant, id := ParseKey(key)
	order := append(append(append(s.bound(at, createdAt), kind...), id...), key.Sort...)
	return port.Listing{Group: shardGroup(tenant, int(Hash(id+key.Sort)%Shards)), Order: string(order)}
}

// Owing is the listing of an item that is stored now and has yet to be logged.
func Owing(key port.Key, now saga.Time) port.Listing {
	return Active.Place(key, now.Add(saga.AnswerWithin), now)
}

// On reports whether a stored item is on the shelf.
func (s Shelf) On(item port.Item) bool {
	return item.Listing.Order != "" && item.Listing.Order[0] == byte(s)
}

// PlaceOf is where a transfer belongs once its fact is logged.
func PlaceOf(key port.Key, t *saga.Transfer) port.Listing {
	switch {
	case t.IsStalled():
		return Stalled.Place(key, t.CreatedAt, t.CreatedAt)
	case t.Stage == saga.StageDone:
		return port.Listing{}
	case t.Stage == saga.StageReview:
		return Review.Place(key, t.CreatedAt, t.CreatedAt)
	case t.Stage == saga.StageScheduled:
		return Scheduled.Place(key, t.Due, t.CreatedAt)
	case t.Parked:
		return Parked.Place(key, t.Due, t.CreatedAt)
	}
	return Active.Place(key, t.Due, t.CreatedAt)
}

// AtRest reports that no step is working on the transfer: it is final, scheduled, in review or stalled.
func AtRest(t *saga.Transfer) bool {
	return t.IsStalled() || t.Stage == saga.StageDone || t.Stage == saga.StageReview || t.Stage == saga.StageScheduled
}

// Owes reports that a transfer has come to rest but that its fact may not be in the log. Nobody may be told yet.
func Owes(item port.Item, t *saga.Transfer) bool { return Active.On(item) && AtRest(t) }

// ShelfRange selects from one shard of a shelf.
type ShelfRange struct {
	Tenant     string
	Shelf      Shelf
	Shard      int
	After      string    // the Order to go on from
	UpTo       saga.Time // zero: no bound
	Descending bool
	Limit      int
}

// OnShelf reads a shelf. The index may lag, so whoever acts on an entry reads the item first.
func (s *Store) OnShelf(ctx context.Context, r ShelfRange) ([]Shelved, error) {
	query := port.Range{
		Partition: shardGroup(r.Tenant, r.Shard), After: max(r.After, string(r.Shelf.bound())),
		Before: string((r.Shelf + 1).bound()), Descending: r.Descending, Limit: r.Limit,
	}
	if r.UpTo != 0 {
		query.Before = string(r.Shelf.bound(r.UpTo + 1))
	}
	items, err := s.Table.Listed(ctx, query)
	entries := make([]Shelved, len(items))
	for i, item := range items {
		order := item.Listing.Order
		at, _ := strconv.ParseInt(order[1:1+timeDigits], 16, 64)
		created, _ := strconv.ParseInt(order[1+timeDigits:1+2*timeDigits], 16, 64)
		entries[i] = Shelved{item.Key, item.Listing, saga.Time(at), saga.Time(created)}
	}
	return entries, err
}

// shelfPage is about what DynamoDB returns in one call.
const shelfPage = 5000

// WholeShelf visits every entry of a tenant's shelf, shard by shard.
func (s *Store) WholeShelf(ctx context.Context, tenant string, shelf Shelf, visit func(Shelved)) error {
	for shard := range Shards {
		for r := (ShelfRange{Tenant: tenant, Shelf: shelf, Shard: shard, Limit: shelfPage}); ; {
			entries, err := s.OnShelf(ctx, r)
			if err != nil {
				return err
			}
			for _, entry := range entries {
				visit(entry)
			}
			if len(entries) < shelfPage {
				break
			}
			r.After = entries[len(entries)-1].Listing.Order
		}
	}
	return nil
}
