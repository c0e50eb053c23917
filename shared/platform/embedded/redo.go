package embedded

import (
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"sluice/shared/port"
)

// redo makes the table's writes durable with the log's next sync, as one sequential record a commit. The table's
// own database can then take only each item's last version, ten times a second, and is not churned by the log.
// Its fields are guarded by the journal's mu.
type redo struct {
	*journal
	changes []byte // each a key and a stored item, or nothing for a deletion, after their lengths
	next    uint64
	// absorbed is the first record that the table's database lacks. Those before it can go.
	absorbed, trimmed uint64
	// blank leaves the records empty, for a rebuild: it acknowledges nothing, and does again what a crash takes.
	blank bool
}

// absorbedKey, in the table's database, holds redo.absorbed.
var absorbedKey = []byte{spaceRedo}

// openRedo replays into the table what its database lacks.
func openRedo(j *journal, t *table) (*redo, error) {
	r := &redo{journal: j}
	j.sealing = append(j.sealing, r.seal)
	err := t.each(spaceRedo, nil, func(_, value []byte) (bool, error) {
		r.absorbed = binary.BigEndian.Uint64(value)
		return false, nil
	})
	r.next = r.absorbed
	if err != nil {
		return nil, err
	}
	err = j.each(spaceRedo, sequenceKey(spaceRedo, r.absorbed)[1:], func(key, changes []byte) (bool, error) {
		if binary.BigEndian.Uint64(key) != r.next {
			return false, errTableBehind
		}
		r.next++
		return true, replay(t, changes)
	})
	if err != nil {
		clear(t.changed) // or closing would write half a replay
		return nil, err
	}
	return r, nil
}

var errTableBehind = errors.New(TableDir + "/ is gone, or older than the log: make a new folder with sluice rebuild")

func replay(t *table, changes []byte) error {
	for len(changes) > 0 {
		var parts [2][]byte
		for i := range parts {
			size := binary.BigEndian.Uint32(changes)
			parts[i], changes = changes[4:4+size], changes[4+size:]
		}
		item := port.Item{Key: decodeKey(parts[0][1:])}
		if len(parts[1]) > 0 {
			item = decodeItem(item.Key, parts[1])
		}
		if err := t.lockWith([]port.Key{item.Key}); err != nil {
			return err
		}
		t.put(item)
		t.mu.Unlock()
	}
	return nil
}

func (r *redo) add(item port.Item) {
	if r.blank {
		return
	}
	sized := func(add func([]byte) []byte) {
		start := len(r.changes)
		r.changes = add(append(r.changes, 0, 0, 0, 0))
		binary.BigEndian.PutUint32(r.changes[start:], uint32(len(r.changes)-start-4))
	}
	sized(func(out []byte) []byte { return appendKey(out, item.Key) })
	sized(func(out []byte) []byte {
		if item.Version == 0 {
			return out
		}
		return appendItem(out, item)
	})
}

// cut ends the current record.
func (r *redo) cut(batch *pebble.Batch) {
	if len(r.changes) > 0 || r.blank {
		set(batch, sequenceKey(spaceRedo, r.next), r.changes)
		r.changes, r.next = r.changes[:0], r.next+1
	}
}

func (r *redo) seal(batch *pebble.Batch, thorough bool) func() {
	r.cut(batch)
	// The last record that was absorbed stays, to show up a table that has been lost or replaced by an older one.
	if thorough && r.absorbed > r.trimmed+1 {
		_ = batch.DeleteRange(sequenceKey(spaceRedo, r.trimmed), sequenceKey(spaceRedo, r.absorbed-1), nil) // as set
		r.trimmed = r.absorbed - 1
	}
	return nil
}

// absorb notes, in a batch of the table's database, that the batch holds every change so far.
func (r *redo) absorb(batch *pebble.Batch) (committed func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut(r.pending)
	upTo := r.next
	set(batch, absorbedKey, binary.BigEndian.AppendUint64(nil, upTo))
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.absorbed = upTo
	}
}
