package embedded

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"sluice/shared/port"
)

// hotBytes is the size of one of the two generations of items kept in memory.
const hotBytes = 16 << 20

// itemOverhead is about what an item in memory takes besides its value.
const itemOverhead = 200

// table is port.Table. Recent items, and so all that are not yet in Pebble, are kept in memory; the listing
// index is wholly in memory, and is read back from marker keys at start.
type table struct {
	*journal
	// redo is nil for the key table, which has no log append to make it durable, and so syncs each write.
	redo *redo
	// unsynced holds, for the key table, the number of the batch that will put each key on disk.
	unsynced map[port.Key]uint64
	batches  uint64

	changed      map[port.Key]port.Listing // what Pebble has yet to get, with the listing that it has
	changedSize  int
	hot, cooling map[port.Key]port.Item
	hotSize      int
	evictions    uint64
	listed       listings
	present      present
	watchers     map[port.Key][]chan struct{}
}

var _ port.Table = (*table)(nil)

func openTable(j *journal) (*table, error) {
	t := &table{
		journal: j, hot: map[port.Key]port.Item{}, cooling: map[port.Key]port.Item{}, changed: map[port.Key]port.Listing{},
		unsynced: map[port.Key]uint64{}, listed: listings{}, watchers: map[port.Key][]chan struct{}{},
	}
	j.sealing = append(j.sealing, t.seal, t.sealUnsynced)
	return t, j.each(spaceListed, nil, func(key, value []byte) (bool, error) {
		group, order, _ := bytes.Cut(value, []byte{0})
		t.listed.move(decodeKey(key), port.Listing{}, port.Listing{Group: string(group), Order: string(order)})
		return true, nil
	})
}

// seal writes the last version of each changed item, and drops the older generation once all of it is in Pebble.
func (t *table) seal(batch *pebble.Batch, _ bool) func() {
	absorbed := func() {}
	if t.redo != nil && len(t.changed) > 0 {
		absorbed = t.redo.absorb(batch)
	}
	var key, value []byte
	for changed, was := range t.changed {
		item, _ := t.recall(changed)
		key = appendKey(key[:0], changed)
		if item.Version == 0 {
			unset(batch, key)
		} else {
			value = appendItem(value[:0], item)
			set(batch, key, value)
		}
		switch key[0] = spaceListed; item.Listing {
		case was:
		case port.Listing{}:
			unset(batch, key)
		default:
			set(batch, key, appendListing(value[:0], item.Listing))
		}
	}
	t.present.save(batch)
	clear(t.changed)
	t.changedSize = 0
	full := t.hotSize >= hotBytes
	return func() {
		absorbed()
		if full {
			clear(t.cooling)
			t.hot, t.cooling, t.hotSize = t.cooling, t.hot, 0
			t.evictions++
		}
	}
}

func (t *table) sealUnsynced(*pebble.Batch, bool) func() {
	sealed := t.batches
	t.batches++
	return func() { maps.DeleteFunc(t.unsynced, func(_ port.Key, batch uint64) bool { return batch <= sealed }) }
}

func appendKey(out []byte, key port.Key) []byte {
	return append(append(append(append(out, spaceTable), key.Partition...), 0), key.Sort...)
}

func decodeKey(raw []byte) port.Key {
	partition, sort, _ := bytes.Cut(raw, []byte{0})
	return port.Key{Partition: string(partition), Sort: string(sort)}
}

func appendListing(out []byte, l port.Listing) []byte {
	return append(append(append(out, l.Group...), 0), l.Order...)
}

// A stored item is its version as a uvarint, its listing's group and order each ended by NUL, and its value.
func appendItem(out []byte, item port.Item) []byte {
	return append(append(appendListing(binary.AppendUvarint(out, uint64(item.Version)), item.Listing), 0), item.Value...)
}

func decodeItem(key port.Key, raw []byte) port.Item {
	version, n := binary.Uvarint(raw)
	group, rest, _ := bytes.Cut(raw[max(n, 0):], []byte{0})
	order, value, _ := bytes.Cut(rest, []byte{0})
	return port.Item{Key: key, Version: int64(version), Value: bytes.Clone(value), Listing: port.Listing{Group: string(group), Order: string(order)}}
}

func (t *table) recall(key port.Key) (port.Item, bool) {
	item, ok := t.hot[key]
	if !ok {
		if item, ok = t.cooling[key]; ok {
			t.remember(item)
		}
	}
	return item, ok
}

func (t *table) remember(item port.Item) {
	t.hot[item.Key] = item
	t.hotSize += itemOverhead + len(item.Value)
}

func (t *table) fromDisk(key port.Key) (port.Item, error) {
	raw, closer, err := t.db.Get(appendKey(make([]byte, 0, 128), key))
	if errors.Is(err, pebble.ErrNotFound) {
		return port.Item{Key: key}, nil
	} else if err != nil {
		return port.Item{}, err
	}
	item := decodeItem(key, raw)
	return item, closer.Close()
}

// lockWith returns holding mu, with every key that has an item in the hot generation. It reads the disk without the lock.
func (t *table) lockWith(keys []port.Key) error {
	t.mu.Lock()
	for {
		var missing []port.Item
		for _, key := range keys {
			if _, ok := t.recall(key); !ok && !t.present.lacks(key) {
				missing = append(missing, port.Item{Key: key})
			}
		}
		if len(missing) == 0 {
			return nil
		} else if errors.Is(t.refusal, errClosed) {
			t.mu.Unlock()
			return errClosed
		}
		evictions := t.evictions
		t.mu.Unlock()
		for i := range missing {
			var err error
			if missing[i], err = t.fromDisk(missing[i].Key); err != nil {
				return err
			}
		}
		t.mu.Lock()
		if t.evictions-evictions > 1 { // a newer write could have come and gone
			continue
		}
		for _, item := range missing {
			if _, ok := t.recall(item.Key); !ok {
				t.remember(item)
			}
		}
		if t.evictions == evictions {
			return nil
		}
	}
}

func (t *table) Get(ctx context.Context, _ port.Freshness, keys ...port.Key) ([]port.Item, error) {
	if err := t.lockWith(keys); err != nil {
		return nil, err
	}
	items, unsynced := make([]port.Item, len(keys)), false
	for i, key := range keys {
		_, waiting := t.unsynced[key]
		items[i], unsynced = t.hot[key], unsynced || waiting
		items[i].Key = key
	}
	t.mu.Unlock()
	if unsynced { // nothing may be sealed with a key that a crash could take
		if err := t.sync(ctx, false); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (t *table) Commit(ctx context.Context, txs ...port.Tx) []error {
	errs := make([]error, len(txs))
	keys := make([]port.Key, 0, len(txs))
	for i, tx := range txs {
		errs[i] = tx.Validate()
		for _, w := range tx {
			keys = append(keys, w.Key)
		}
	}
	failure := t.lockWith(keys)
	if failure == nil {
		failure = t.applyAll(txs, errs)
		backedUp := t.changedSize > hotBytes
		t.mu.Unlock()
		if failure == nil && (t.redo == nil || backedUp) {
			failure = t.sync(ctx, false)
		}
	}
	for i := range errs {
		errs[i] = cmp.Or(errs[i], failure)
	}
	return errs
}

// applyAll applies the transactions that have no error yet. The caller holds mu.
func (t *table) applyAll(txs []port.Tx, errs []error) error {
	refusal := t.refusal
	if t.redo != nil {
		t.redo.mu.Lock()
		defer t.redo.mu.Unlock()
		refusal = cmp.Or(refusal, t.redo.refusal)
	}
	for i, tx := range txs {
		if errs[i] == nil && refusal == nil {
			errs[i] = t.apply(tx)
		}
	}
	return refusal
}

func (t *table) apply(tx port.Tx) error {
	for i := range tx {
		if w := &tx[i]; w.Expect != port.AnyVersion && w.Expect != t.hot[w.Key].Version {
			return port.ErrConflict
		}
	}
	for i := range tx {
		item := tx[i].Item
		if tx[i].Delete {
			item = port.Item{Key: item.Key}
		}
		t.put(item)
		if t.redo != nil {
			t.redo.add(item)
		} else {
			t.unsynced[item.Key] = t.batches
		}
	}
	return nil
}

// put stores an item whose key lockWith has been given.
func (t *table) put(item port.Item) {
	was, inMemory := t.hot[item.Key]
	if !inMemory {
		t.hotSize += itemOverhead
	}
	if was.Version == 0 {
		t.present.add(item.Key)
	}
	if _, again := t.changed[item.Key]; !again {
		t.changed[item.Key] = was.Listing
		t.changedSize += len(item.Value)
	}
	t.hot[item.Key] = item
	t.hotSize += len(item.Value) - len(was.Value)
	if item.Listing == was.Listing {
		return
	}
	t.listed.move(item.Key, was.Listing, item.Listing)
	for _, watcher := range t.watchers[item.Key] {
		close(watcher)
	}
	delete(t.watchers, item.Key)
}

func (t *table) AwaitMove(ctx context.Context, seen port.Item) error {
	if err := t.lockWith([]port.Key{seen.Key}); err != nil {
		return err
	}
	if t.hot[seen.Key].Listing != seen.Listing {
		t.mu.Unlock()
		return nil
	}
	moved := make(chan struct{})
	t.watchers[seen.Key] = append(t.watchers[seen.Key], moved)
	t.mu.Unlock()
	select {
	case <-moved:
		return nil
	case <-ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watchers[seen.Key] = slices.DeleteFunc(t.watchers[seen.Key], func(c chan struct{}) bool { return c == moved }); len(t.watchers[seen.Key]) == 0 {
		delete(t.watchers, seen.Key)
	}
	return ctx.Err()
}
