package screening

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"sync"
)

// Index is a set of lists made ready for screening. It never changes, and is safe for concurrent use.
type Index struct {
	tables
	searches sync.Pool
}

// tables is what an index stores. The large ones hold no pointers, so the garbage collector never walks them.
type tables struct {
	ListVersion string
	ListCounts  map[string]int
	Text        []byte // every string, end to end
	Entries     []entryRow
	Names       []nameRow
	Parts       []part
	Terms       []term
	Postings    []int32  // grouped by anchor: a name, its number of companions, then those terms
	Buckets     []int32  // where each bucket of keys starts in Slots
	Slots       []uint64 // the slotCheck of a key, then 32 bits for its term
}

// span is a range of rows in another table.
type span struct{ From, To int32 }

func rows[T any](table []T, s span) []T { return table[s.From:s.To] }

type entryRow struct {
	List, UID, Name, Digest span
	BirthDates, Countries   span // separated by spaces
	Names                   span
}

// nameRow is one name or alias. Its parts are its words in order, then the runs of words that may be written as one.
type nameRow struct {
	Text, Parts span
	Entry       int32
	Words       uint8
	Kind        Kind
	Weak        bool
}

type part struct {
	Term         int32
	First, Count uint8 // the words it covers
	Role         role
}

// term is a distinct word, or a run of words written as one.
type term struct {
	Spelling, Sound, Postings span
	Weight                    float32 // bits of evidence; 0 for a term that is only ever a run of words
	Personal                  bool    // some listed person bears it
	Brand                     bool    // long, rare, nobody's name, and mostly the first word: unlike "Capital"
}

func (t *tables) spelled(id int32) spelled {
	return spelled{rows(t.Text, t.Terms[id].Spelling), rows(t.Text, t.Terms[id].Sound)}
}

// Version names the content of the lists: the same entries, in any order, give the same version.
func (ix *Index) Version() string { return ix.ListVersion }

// Counts is the number of entries on each list.
func (ix *Index) Counts() map[string]int { return maps.Clone(ix.ListCounts) }

// formatHeader opens a stored index. Its number must rise with any change to the tables or to how words are split,
// sounded or keyed, since an index built under other rules would miss names.
const (
	formatName   = "sluice-screening-index "
	formatHeader = formatName + "2\n"
)

// Bytes is the index in the form that Open reads: a header, the tables and a checksum.
func (ix *Index) Bytes() []byte {
	out := bytes.NewBufferString(formatHeader)
	if err := gob.NewEncoder(out).Encode(&ix.tables); err != nil {
		panic(err) // plain data written to memory
	}
	return binary.BigEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes()))
}

// Open loads what Bytes wrote. It keeps no reference to data.
func Open(data []byte) (*Index, error) {
	end := len(data) - crc32.Size
	switch {
	case end < len(formatHeader) || !bytes.HasPrefix(data, []byte(formatName)):
		return nil, errors.New("not a screening index")
	case !bytes.HasPrefix(data, []byte(formatHeader)):
		return nil, errors.New("the screening index is in another format version: build it again from the lists")
	case crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]):
		return nil, errors.New("the screening index is truncated or damaged: its checksum does not match")
	}
	ix := &Index{}
	if err := gob.NewDecoder(bytes.NewReader(data[len(formatHeader):end])).Decode(&ix.tables); err != nil {
		return nil, fmt.Errorf("read the screening index: %w", err)
	}
	return ix, nil
}
