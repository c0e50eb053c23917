package embedded

import (
	"context"
	"hash/maphash"

	"sluice/shared/port"
)

// presentWords is 16 MB. It wrongly says "maybe" of about one key in twenty at twenty million items.
const presentWords = 1 << 21

// present is a Bloom filter over the table's keys. Every transfer looks for two items that are not there,
// its own and its payee's marker, and Pebble has no filter for its memory tables.
type present struct {
	seed     maphash.Seed
	words    []uint64
	complete bool
}

func (p *present) place(key port.Key) (word *uint64, bits uint64) {
	h := maphash.String(p.seed, key.Partition) + 0x9E3779B97F4A7C15*maphash.String(p.seed, key.Sort)
	return &p.words[h>>32%presentWords], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

func (p *present) add(key port.Key) {
	if p.words != nil {
		word, bits := p.place(key)
		*word |= bits
	}
}

func (p *present) lacks(key port.Key) bool {
	if !p.complete {
		return false
	}
	word, bits := p.place(key)
	return *word&bits != bits
}

// learnKeys fills the filter while the table is in use. Until it has, every look-up goes to Pebble.
func (t *table) learnKeys(ctx context.Context) error {
	t.mu.Lock()
	t.present = present{seed: maphash.MakeSeed(), words: make([]uint64, presentWords)}
	t.mu.Unlock()
	if err := t.sync(ctx, false); err != nil { // so that the scan sees every write that the filter did not
		return err
	}
	keys := make([]port.Key, 0, scanPage)
	add := func(complete bool) {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, key := range keys {
			t.present.add(key)
		}
		keys, t.present.complete = keys[:0], complete
	}
	err := t.each(spaceTable, nil, func(key, _ []byte) (bool, error) {
		if keys = append(keys, decodeKey(key)); len(keys) == scanPage {
			add(false)
			return true, ctx.Err()
		}
		return true, nil
	})
	add(err == nil)
	return err
}
