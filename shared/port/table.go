package port

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"
)

// DynamoDB's limits, which every platform enforces.
const (
	MaxTxWrites     = 100
	MaxTxBytes      = 4_000_000
	MaxValueBytes   = 390_000 // 400 KB less keys and attribute names
	MaxKeyPartBytes = 1024
)

// Key names an item. Both parts are non-empty UTF-8 without NUL.
type Key struct{ Partition, Sort string }

// Listing places an item in the table's one sparse index. The zero value leaves it out.
// Order must be unique within Group.
type Listing struct{ Group, Order string }

// Item is a stored value. Version 0 means that there is none. Nobody changes Value's bytes.
type Item struct {
	Key     Key
	Version int64
	Value   []byte
	Listing Listing
}

// AnyVersion makes a write unconditional, when it is Write.Expect.
const AnyVersion = -1

// Write stores Item, with the Version that the caller gave it (at least 1), or deletes it,
// provided that the stored version is Expect (0: absent).
type Write struct {
	Item
	Expect int64
	Delete bool
}

// Next is the write that replaces the item as it was read.
func (i Item) Next(value []byte, listing Listing) Write {
	return Write{Item: Item{Key: i.Key, Version: i.Version + 1, Value: value, Listing: listing}, Expect: i.Version}
}

// Remove is the write that deletes the item as it was read.
func (i Item) Remove() Write { return Write{Item: Item{Key: i.Key}, Expect: i.Version, Delete: true} }

// Overwrite is an unconditional write, for derived items whose key fixes their content.
func Overwrite(key Key, value []byte) Write {
	return Write{Item: Item{Key: key, Version: 1, Value: value}, Expect: AnyVersion}
}

// Erase is an unconditional delete.
func Erase(key Key) Write { return Write{Item: Item{Key: key}, Expect: AnyVersion, Delete: true} }

// Tx is a set of writes to distinct items that apply together or not at all.
type Tx []Write

// Validate refuses what DynamoDB would refuse.
func (tx Tx) Validate() error {
	if len(tx) == 0 || len(tx) > MaxTxWrites {
		return fmt.Errorf("%w: %d writes in a transaction", ErrInvalid, len(tx))
	}
	total := 0
	for i, w := range tx {
		total += len(w.Value)
		switch {
		case !validKeyPart(w.Key.Partition) || !validKeyPart(w.Key.Sort):
			return fmt.Errorf("%w: bad key", ErrInvalid)
		case w.Listing != Listing{} && (!validKeyPart(w.Listing.Group) || !validKeyPart(w.Listing.Order)):
			return fmt.Errorf("%w: bad listing", ErrInvalid)
		case len(w.Value) > MaxValueBytes || total > MaxTxBytes:
			return fmt.Errorf("%w: value of %d bytes", ErrInvalid, len(w.Value))
		case !w.Delete && w.Version < 1:
			return fmt.Errorf("%w: version %d", ErrInvalid, w.Version)
		}
		for _, earlier := range tx[:i] {
			if earlier.Key == w.Key {
				return fmt.Errorf("%w: one item twice in a transaction", ErrInvalid)
			}
		}
	}
	return nil
}

func validKeyPart(s string) bool {
	return s != "" && len(s) <= MaxKeyPartBytes && strings.IndexByte(s, 0) < 0 && utf8.ValidString(s)
}

// Freshness says how old a read may be.
type Freshness bool

const (
	// Consistent sees every finished write.
	Consistent Freshness = false
	// Cached may be about a second old. An absent item is always confirmed consistently.
	Cached Freshness = true
)

// Range selects from one partition, or one listing group, in byte order of the sort key or order.
type Range struct {
	Partition  string
	After      string // exclusive lower bound; "" for none
	Before     string // exclusive upper bound; "" for none
	Descending bool
	Limit      int // required; fewer results mean that there are no more
}

// Table is a versioned key-value table. A commit is durable no later than the next Log.Append.
type Table interface {
	// Get returns one item per key, in order, with Key set even when absent. Keys may repeat.
	Get(ctx context.Context, freshness Freshness, keys ...Key) ([]Item, error)
	// Commit applies each transaction independently, in no set order, and returns one error for each:
	// nil, ErrConflict, or another when the outcome is unknown. A write whose reply was lost and that
	// someone else has since replaced may report ErrConflict although it applied.
	Commit(ctx context.Context, txs ...Tx) []error
	// Query reads a partition consistently.
	Query(ctx context.Context, r Range) ([]Item, error)
	// Listed reads a listing group. It may lag, and sets only Key and Listing.
	Listed(ctx context.Context, r Range) ([]Item, error)
	// Scan visits every item consistently, a page at a time, in no set order. Visit may write to the table.
	Scan(ctx context.Context, visit func([]Item) error) error
	// AwaitMove returns when the item's listing may differ from the one seen, or ctx ends.
	// It may return early, so callers read again and loop.
	AwaitMove(ctx context.Context, seen Item) error
}

// Purger is implemented by a Table that keeps replaced values in files of its own for a while.
type Purger interface {
	// Purge returns once no file holds an earlier value of the item.
	Purge(ctx context.Context, key Key) error
}
