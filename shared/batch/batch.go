// Package batch keeps accepted payment files: their sealed payments, how far each has been fed to the saga,
// and a count of its payments by status.
//
// No write here is made for one payment alone. Progress is saved a block at a time, and a block that is fed
// twice meets its own idempotency keys.
package batch

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"sluice/shared/codec"
	"sluice/shared/index"
	"sluice/shared/listing"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// Options are what the sender says about a file.
type Options struct {
	Account        string `msgpack:"a,omitempty"` // pays where the file names none of ours
	Rail           string `msgpack:"r,omitempty"` // where the file names none
	Initiator      string `msgpack:"-"`           // personal data, so stored only sealed
	SkipFaulty     bool   `msgpack:"s,omitempty"`
	SkipDuplicates bool   `msgpack:"k,omitempty"`
	AllowDuplicate bool   `msgpack:"d,omitempty"`
}

// Upload is a file that waits in Files to be checked.
type Upload struct {
	Name      string `msgpack:"n"`
	Initiator []byte `msgpack:"i"` // sealed
}

// Batch is the stored record. It reaches the log before anything depends on it.
type Batch struct {
	ID        string    `msgpack:"i"`
	Tenant    string    `msgpack:"t"`
	Submitter string    `msgpack:"u"`
	CreatedAt saga.Time `msgpack:"n"`
	Options   Options   `msgpack:"o"`
	Request   uint64    `msgpack:"q"` // keyed hash of the file's bytes and the options

	Upload  *Upload `msgpack:"up,omitempty"` // set until the file has been checked
	Refusal []byte  `msgpack:"rf,omitempty"` // sealed Refusal of an upload

	Folder     string           `msgpack:"fo,omitempty"` // of its chunks in the archive
	Format     string           `msgpack:"f,omitempty"`
	Version    string           `msgpack:"v,omitempty"`
	MessageID  string           `msgpack:"m,omitempty"`
	Count      int              `msgpack:"c,omitempty"`
	Faulty     int              `msgpack:"x,omitempty"`
	Duplicates int              `msgpack:"du,omitempty"` // left out as repeats; their lines have a Fault too
	Totals     map[string]int64 `msgpack:"to,omitempty"`

	// Every position below Fed is a transfer, faulty or dropped. None from Released on is, and after
	// a cancellation none ever will be.
	Fed          int `msgpack:"fe,omitempty"`
	Released     int `msgpack:"re,omitempty"`
	GoodReleased int `msgpack:"g,omitempty"`
	Dropped      int `msgpack:"d,omitempty"` // good payments whose account was erased before they were fed

	CancelledBy string `msgpack:"cb,omitempty"`
	Cancelled   bool   `msgpack:"ca,omitempty"`
	ToCancel    int    `msgpack:"tc,omitempty"` // transfers below this position have yet to be told
}

// Open reports that the worker has something left to do.
func (b *Batch) Open() bool {
	if b.Cancelled {
		return b.Fed < b.Released || b.ToCancel > 0 || b.Upload != nil
	}
	return b.Fed < b.Count || b.Upload != nil
}

// ID is the id of the batch that an idempotency key names.
func ID(tenant, idempotencyKey string) string { return store.DeriveID("ba", tenant, idempotencyKey) }

// transferKey has a NUL in it, which no key sent in a header can have.
func (b *Batch) transferKey(position int) string { return b.ID + "\x00" + strconv.Itoa(position) }

// TransferID names the transfer that a position becomes.
func (b *Batch) TransferID(position int) string {
	return store.TransferID(b.Tenant, b.transferKey(position))
}

// Key names a batch's record.
func Key(tenant, id string) port.Key { return store.KeyOf("batch", tenant, id) }

// Load reads a batch, having logged it if its last writer died first.
func Load(ctx context.Context, s *store.Store, tenant, id string) (*Batch, port.Item, error) {
	for logged := []byte(nil); ; {
		b, item, err := store.Load[Batch](ctx, s.Table, port.Consistent, Key(tenant, id))
		if err != nil || !store.Active.On(item) || bytes.Equal(item.Value, logged) {
			return b, item, err
		}
		// Settling gives the item a new version, so it is read again.
		if logged, err = item.Value, s.Settle(ctx, item); err != nil {
			return nil, item, err
		}
	}
}

// Save replaces the batch as it was read, together with other records, and keeps the tenant's lists in step.
func Save(ctx context.Context, s *store.Store, b *Batch, was port.Item, with ...port.Write) error {
	writes, err := relist(ctx, s, b.Tenant, b.ID, b.Open(), b.Upload != nil)
	if err != nil {
		return err
	}
	if was.Version == 0 {
		key := port.Key{Partition: listPartition(b.Tenant), Sort: listOrder(index.Entry{At: b.CreatedAt, ID: b.ID})}
		writes = append(writes, port.Item{Key: key}.Next(codec.EncodeItem(index.Entry{At: b.CreatedAt, ID: b.ID}), port.Listing{}))
	}
	return s.Save(ctx, append(append(writes, with...), was.Next(codec.EncodeItem(b), port.Listing{}))...)
}

func listPartition(tenant string) string { return store.KeyOf("batches", tenant, "all").Partition }

func listOrder(e index.Entry) string { return fmt.Sprintf("%014x%s", int64(e.At), e.ID) }

// List reads a tenant's batches, newest first.
func List(ctx context.Context, s *store.Store, tenant string, w listing.Window) (page listing.Page[*Batch], err error) {
	r := port.Range{Partition: listPartition(tenant), After: listOrder(index.Entry{At: w.Since}), Descending: true, Limit: w.Limit + 1}
	if w.After.At != 0 {
		r.Before = listOrder(w.After)
	}
	if r.Before != "" && r.Before <= r.After {
		return page, nil
	}
	pointers, err := s.Table.Query(ctx, r)
	if err != nil || len(pointers) == 0 {
		return page, err
	}
	keys := make([]port.Key, min(len(pointers), w.Limit))
	for i := range keys {
		entry, err := store.Decode[index.Entry](pointers[i])
		if err != nil {
			return page, err
		}
		keys[i] = Key(tenant, entry.ID)
		if len(pointers) > w.Limit {
			page.Next = *entry
		}
	}
	items, err := s.Table.Get(ctx, port.Consistent, keys...)
	if err != nil {
		return page, err
	}
	for _, item := range items {
		if item.Version == 0 { // a rebuild found only part of an acceptance that was never answered
			continue
		}
		b, err := store.Decode[Batch](item)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, b)
	}
	return page, s.Settle(ctx, items...)
}
