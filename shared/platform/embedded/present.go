package embedded

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"

	"sluice/shared/port"
)

const (
	// presentWords, 16 MB, wrongly say "maybe" of about one key in twenty at twenty million items.
	presentWords = 2 << 20
	// recordBytes bounds a stored record of hashes, which Pebble reads and compacts whole.
	recordBytes = 32 << 10
)

// present is a Bloom filter over the table's keys. Every transfer looks for two items that are not there,
// its own and its payee's marker, and Pebble has no filter for its memory tables.
//
// The hashes that changed the filter are stored in the same batch as their items, so a start reads eight bytes
// a key and not the table, even after a crash. The zero value rules nothing out.
type present struct {
	words   []uint64
	unsaved []byte // hashes
	next    uint64 // numbers the stored records of hashes
}

// hashOf is part of the stored format: change it, and change spaceHashes too.
func hashOf(key port.Key) uint64 {
	return xxhash.Sum64String(key.Partition) + 0x9E3779B97F4A7C15*xxhash.Sum64String(key.Sort)
}

func (p *present) place(h uint64) (word *uint64, mask uint64) {
	return &p.words[h>>32%presentWords], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

func (p *present) add(key port.Key) {
	if p.words == nil {
		return
	}
	h := hashOf(key)
	if word, mask := p.place(h); *word&mask != mask {
		*word, p.unsaved = *word|mask, binary.BigEndian.AppendUint64(p.unsaved, h)
	}
}

func (p *present) lacks(key port.Key) bool {
	if p.words == nil {
		return false
	}
	word, mask := p.place(hashOf(key))
	return *word&mask != mask
}

func (p *present) save(batch *pebble.Batch) {
	for hashes := range slices.Chunk(p.unsaved, recordBytes) {
		set(batch, sequenceKey(spaceHashes, p.next), hashes)
		p.next++
	}
	p.unsaved = nil
}

// load fills the filter from the stored hashes or, in a table that has none, from its keys.
func (p *present) load(j *journal) error {
	p.words = make([]uint64, presentWords)
	err := j.each(spaceHashes, nil, func(key, hashes []byte) (bool, error) {
		for p.next = binary.BigEndian.Uint64(key) + 1; len(hashes) > 0; hashes = hashes[8:] {
			word, mask := p.place(binary.BigEndian.Uint64(hashes))
			*word |= mask
		}
		return true, nil
	})
	if err == nil && p.next == 0 {
		err = j.each(spaceTable, nil, func(key, _ []byte) (bool, error) {
			p.add(decodeKey(key))
			return true, nil
		})
	}
	if err != nil {
		*p = present{} // or closing would save half a filter
	}
	return err
}
