package duplicates

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"sluice/shared/batch"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/vault"
)

// fingerprint is equal for payments that move the same money. It is made under the paying account's key,
// so it says nothing without that key, or once the customer is erased.
//
// It leaves out what a second export changes without meaning a second payment: the spelling of the name,
// the rail, and the EndToEndId or trace number, which most programs count up or draw afresh.
// The day is added to the hash, so that the same payment on a nearby day can be looked up.
func fingerprint(key *vault.Key, line *batch.Line, day int64) uint64 {
	d := &line.Details
	return key.Tag("payment", strconv.FormatInt(line.Amount, 10), line.Currency,
		d.Payee.IBAN, d.Payee.BankCode, d.Payee.AccountNumber, d.Reference, d.Metadata[batch.Remittance]) + uint64(day)
}

const (
	// unpaid stands for a payment that its batch leaves out.
	unpaid     = 0
	printBytes = 8
	// runLength is how many fingerprints are allocated, or read, at once. Their statuses take one table call.
	runLength = 16_384
	runBytes  = runLength * printBytes
)

// prints holds a file's fingerprints by position, as they are archived, and finds them by value.
// It takes 13 bytes a payment, where a map would take about 40.
type prints struct {
	runs  [][]byte
	count int
	// Positions of one bucket form a chain, in file order. Links count from 1, and 0 ends the chain.
	buckets, next []int32
}

func (p *prints) add(fingerprint uint64) {
	if p.count%runLength == 0 {
		p.runs = append(p.runs, make([]byte, runBytes))
	}
	binary.BigEndian.PutUint64(p.at(p.count), fingerprint)
	p.count++
}

func (p *prints) at(position int) []byte {
	return p.runs[position/runLength][position%runLength*printBytes:][:printBytes]
}

func (p *prints) value(position int) uint64 { return binary.BigEndian.Uint64(p.at(position)) }

// bucket scatters fingerprints that differ only in their day.
func (p *prints) bucket(fingerprint uint64) *int32 {
	return &p.buckets[fingerprint*0x9E3779B97F4A7C15>>32%uint64(len(p.buckets))]
}

// find returns the link to the first position that has the fingerprint, which is 0 if none has.
func (p *prints) find(fingerprint uint64) *int32 {
	if p.buckets == nil {
		p.buckets, p.next = make([]int32, p.count/4+1024), make([]int32, p.count)
		for position := p.count - 1; position >= 0; position-- {
			if v := p.value(position); v != unpaid {
				head := p.bucket(v)
				p.next[position], *head = *head, int32(position+1)
			}
		}
	}
	link := p.bucket(fingerprint)
	for *link != 0 && p.value(int(*link-1)) != fingerprint {
		link = &p.next[*link-1]
	}
	return link
}

// match returns the link to the first payment that is an earlier one moved by one of the shifts, or nil.
func (p *prints) match(earlier uint64, shifts []int64) *int32 {
	for i := 0; earlier != unpaid && i < len(shifts); i++ {
		if link := p.find(earlier + uint64(shifts[i])); *link != 0 {
			return link
		}
	}
	return nil
}

// take makes the payment that a link leads to unpaid.
func (p *prints) take(link *int32) (position int) {
	position = int(*link - 1)
	*link = p.next[position]
	clear(p.at(position))
	return position
}

func (p *prints) reader() io.ReadSeeker { return io.NewSectionReader(p, 0, int64(p.count)*printBytes) }

// ReadAt implements io.ReaderAt, within the bounds that reader sets.
func (p *prints) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) {
		at := int(offset) + n
		n += copy(into[n:], p.runs[at/runBytes][at%runBytes:])
	}
	return n, nil
}

func printsName(tenant, folder string) string {
	return batch.Prefix + tenant + "/" + folder + "/prints"
}

// run is the fingerprints of neighbouring positions.
type run struct {
	first  int
	prints []uint64
}

// prints streams a batch's fingerprints from the archive. A run is valid until the next.
func (e *entry) prints(ctx context.Context, s *store.Store, tenant string) iter.Seq2[run, error] {
	return func(yield func(run, error) bool) {
		name := printsName(tenant, e.Folder)
		file, err := s.Archive.Open(ctx, name)
		if errors.Is(err, port.ErrNotFound) {
			err = fmt.Errorf("%w: %s is missing", store.ErrCorrupt, name)
		}
		if err != nil {
			yield(run{}, err)
			return
		}
		defer file.Close()
		values := make([]uint64, min(runLength, e.Count))
		for first := 0; first < e.Count; first += runLength {
			values = values[:min(runLength, e.Count-first)]
			if err := binary.Read(file, binary.BigEndian, values); err != nil {
				yield(run{}, fmt.Errorf("reading %s: %w", name, err))
				return
			} else if !yield(run{first, values}, nil) {
				return
			}
		}
	}
}
