package embedded

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"sluice/shared/port"
)

const (
	// presentBytes wrongly says "maybe" of about one key in twenty at twenty million items.
	presentBytes = 16 << 20
	// worthSaving is the number of keys past which learning them again would slow a start.
	worthSaving = 100_000
)

// present is a Bloom filter over the table's keys. Every transfer looks for two items that are not there,
// its own and its payee's marker, and Pebble has no filter for its memory tables.
type present struct {
	bits     []byte
	added    int
	complete bool
}

// place is part of the stored format: change it, and change spacePresent too.
func (p *present) place(key port.Key) (word []byte, mask uint64) {
	h := xxhash.Sum64String(key.Partition) + 0x9E3779B97F4A7C15*xxhash.Sum64String(key.Sort)
	return p.bits[h>>32%(presentBytes/8)*8:], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

func (p *present) add(key port.Key) {
	if p.bits != nil {
		word, mask := p.place(key)
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|mask)
		p.added++
	}
}

func (p *present) lacks(key port.Key) bool {
	if !p.complete {
		return false
	}
	word, mask := p.place(key)
	return binary.LittleEndian.Uint64(word)&mask != mask
}

// takePresent loads the filter that a clean close saved. The first commit removes it, so a stale one is never found.
func (t *table) takePresent() error {
	return t.each(spacePresent, nil, func(_, bits []byte) (bool, error) {
		if unset(t.pending, []byte{spacePresent}); len(bits) == presentBytes {
			t.present = present{bytes.Clone(bits), worthSaving, true}
		}
		return false, nil
	})
}

// savePresent refuses further writes, which the saved filter would miss.
func (t *table) savePresent() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.refusal == nil && t.present.complete && t.present.added >= worthSaving {
		set(t.pending, []byte{spacePresent}, t.present.bits)
		t.refusal = errClosed
	}
}

// learnKeys fills the filter while the table is in use. Until it has, every look-up goes to Pebble.
func (t *table) learnKeys(ctx context.Context) error {
	if t.present.complete { // only this function changes it
		return nil
	}
	t.mu.Lock()
	t.present.bits = make([]byte, presentBytes)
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
