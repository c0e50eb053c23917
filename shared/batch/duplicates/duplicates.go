// Package duplicates finds the payments of a file that earlier batches have paid, or may yet pay.
//
// Each batch leaves one fingerprint for each payment in the archive, and an entry in its tenant's history.
// Entries are numbered, and stored in one transaction with their batch. So of two files that race, one
// finds its number taken and searches again.
package duplicates

import (
	"context"
	"errors"
	"slices"

	"sluice/shared/batch"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/vault"
)

// Finder follows one file from its first payment until it is stored as a batch.
type Finder struct {
	store  *store.Store
	tenant string

	prints   prints
	good     int
	accounts accountSet
	days     days

	newest   int64          // the number of the last entry seen
	compared map[int64]bool // by number

	Repeats int      // how many of the file's payments repeat earlier ones
	Batches []string // the batches that have those
	sources []int64  // and their entries' numbers
	batchOf []uint16 // for each position: 0, or its batch's place in Batches, from 1
}

// NewFinder starts on a file.
func NewFinder(s *store.Store, tenant string) *Finder {
	return &Finder{store: s, tenant: tenant, compared: map[int64]bool{}}
}

// Add takes the file's next line.
func (f *Finder) Add(ctx context.Context, line *batch.Line) error {
	if line.Fault != nil {
		f.prints.add(unpaid)
		return nil
	}
	key, err := f.store.Vault.Existing(ctx, vault.Owner{Tenant: f.tenant, Account: line.Account})
	if err != nil {
		return err
	}
	day := dayNumber(line.ExecuteOn)
	f.prints.add(fingerprint(key, line, day))
	f.good, f.accounts, f.days = f.good+1, f.accounts.with(line.Account), f.days.with(day)
	return nil
}

// New is how many good payments repeat none.
func (f *Finder) New() int { return f.good - f.Repeats }

// Repeated names the batch whose payment the one at a position repeats, or is empty.
func (f *Finder) Repeated(position int) string {
	if f.Repeats == 0 || f.batchOf[position] == 0 {
		return ""
	}
	return f.Batches[f.batchOf[position]-1]
}

// Search compares the file, which is to become b, with the batches that no earlier call has.
// Content is the same for files that have the same payments.
func (f *Finder) Search(ctx context.Context, b *batch.Batch, content uint64) error {
	candidates, err := f.candidates(ctx, b, content)
	if err != nil {
		return err
	}
	// Every overlap is measured before any payment is paired, since pairing hides it from the next batch.
	shifts := make([][]int64, len(candidates))
	for i, c := range candidates {
		if shifts[i], err = f.overlap(ctx, c); err != nil {
			return err
		}
	}
	for i := 0; i < len(candidates) && err == nil; i++ {
		if shifts[i] != nil {
			err = f.pair(ctx, candidates[i].entry, shifts[i])
		}
	}
	return err
}

// overlap returns the shifts of date under which the file repeats a batch, or nil if it does not.
// A file that shares half its payments is the same one sent again, even if its dates have moved a little.
func (f *Finder) overlap(ctx context.Context, c candidate) ([]int64, error) {
	shifts, shared, unmoved := c.Days.shiftsTo(f.days), 0, false
	for run, err := range c.prints(ctx, f.store, f.tenant) {
		if err != nil {
			return nil, err
		}
		for _, earlier := range run.prints {
			if f.prints.match(earlier, shifts) != nil {
				shared, unmoved = shared+1, unmoved || f.prints.match(earlier, shifts[:1]) != nil
			}
		}
		if 2*shared >= min(c.Good, f.good) {
			return shifts, nil
		}
	}
	if unmoved && c.fresh {
		return shifts[:1], nil
	}
	return nil, nil
}

// pair lets each payment of a batch that has not failed account for one equal payment of the file.
func (f *Finder) pair(ctx context.Context, e *entry, shifts []int64) error {
	b, _, err := batch.Load(ctx, f.store, f.tenant, e.Batch)
	if errors.Is(err, port.ErrNotFound) || err == nil && b.Folder != e.Folder {
		return nil // a rebuild found only part of an acceptance that was never answered
	} else if err != nil {
		return err
	}
	if f.batchOf == nil {
		f.batchOf = make([]uint16, f.prints.count)
	}
	before := f.Repeats
	for run, err := range e.prints(ctx, f.store, b.Tenant) {
		if err != nil {
			return err
		} else if !slices.ContainsFunc(run.prints, func(earlier uint64) bool { return f.prints.match(earlier, shifts) != nil }) {
			continue
		}
		failed, err := b.Failed(ctx, f.store, run.first, len(run.prints))
		if err != nil {
			return err
		}
		for i, earlier := range run.prints {
			if link := f.prints.match(earlier, shifts); link != nil && !failed[i] {
				f.batchOf[f.prints.take(link)] = uint16(len(f.Batches) + 1)
				f.Repeats++
			}
		}
	}
	if f.Repeats > before {
		f.Batches, f.sources = append(f.Batches, b.ID), append(f.sources, e.Number)
	}
	return nil
}

// Archive stores the fingerprints of the payments that b will pay.
func (f *Finder) Archive(ctx context.Context, b *batch.Batch) error {
	return f.store.Archive.Put(ctx, printsName(b.Tenant, b.Folder), f.prints.reader())
}
