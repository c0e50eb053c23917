package exception

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// FailedPrefix starts the name of a batch in the stream's failure destination. It sorts before store.QuarantinePrefix.
const FailedPrefix = "failed/"

const (
	// pageBytes ends a page early, since one failed batch can be 6 MB.
	pageBytes = 24 << 20
	// namedTransfers is as many as a person reads.
	namedTransfers = 20
	// redriving ends the name of a record's copy while it is being redriven.
	redriving = ".redriving"
)

// SetAside is a part of the log that a function did not handle: a record that it quarantined,
// or a whole batch that the platform gave up on.
type SetAside struct {
	Name      string    `json:"name"`
	Function  string    `json:"function"`
	At        time.Time `json:"at,omitzero" doc:"Of a failed batch."`
	Records   int       `json:"records"`
	Bytes     int       `json:"bytes"`
	Tenants   []string  `json:"tenants,omitempty"`
	Transfers []string  `json:"transfers,omitempty" doc:"The first 20 that it names."`
	Damaged   bool      `json:"damaged,omitempty" doc:"This release cannot read all of it."`
}

func readSetAside(ctx context.Context, s *store.Store, name string) (batch port.FailedBatch, err error) {
	inFailures, failed := strings.CutPrefix(name, FailedPrefix)
	inFiles, quarantined := strings.CutPrefix(name, store.QuarantinePrefix)
	switch {
	case !fs.ValidPath(name):
	case failed && s.Failures != nil:
		return s.Failures.Read(ctx, inFailures)
	case quarantined:
		record, err := port.ReadBlob(ctx, s.Files, name)
		batch.Function, _, _ = strings.Cut(inFiles, "/")
		batch.Records = [][]byte{record}
		return batch, err
	}
	return batch, port.ErrNotFound
}

func describe(name string, batch port.FailedBatch) SetAside {
	found := SetAside{Name: name, Function: batch.Function, At: batch.At, Records: len(batch.Records), Damaged: len(batch.Records) == 0}
	for _, record := range batch.Records {
		c := contentsOf(record)
		found.Bytes, found.Damaged = found.Bytes+len(record), found.Damaged || c.Damaged
		if c.Tenant != "" && !slices.Contains(found.Tenants, c.Tenant) {
			found.Tenants = append(found.Tenants, c.Tenant)
		}
		for _, id := range c.Transfers {
			if len(found.Transfers) < namedTransfers && !slices.Contains(found.Transfers, id) {
				found.Transfers = append(found.Transfers, id)
			}
		}
	}
	return found
}

// ListSetAside describes up to limit entries whose names sort after after, and reports whether there are more.
func ListSetAside(ctx context.Context, s *store.Store, after string, limit int) (found []SetAside, more bool, err error) {
	size := 0
	visit := func(name string) error {
		if len(found) == limit || size > pageBytes {
			return errEnough
		}
		batch, err := readSetAside(ctx, s, name)
		if errors.Is(err, port.ErrNotFound) { // redriven meanwhile
			return nil
		} else if err != nil && !errors.Is(err, port.ErrInvalid) {
			return err
		}
		found = append(found, describe(name, batch))
		size += found[len(found)-1].Bytes
		return nil
	}
	if s.Failures != nil && after < store.QuarantinePrefix {
		err = port.EachName(ctx, s.Failures, "", strings.TrimPrefix(after, FailedPrefix), func(name string) error { return visit(FailedPrefix + name) })
	}
	if err == nil {
		err = port.EachName(ctx, s.Files, store.QuarantinePrefix, after, visit)
	}
	if errors.Is(err, errEnough) {
		return found, true, nil
	}
	return found, false, err
}

// RedriveSetAside appends an entry's records to the log again. Every consumer sees them, the archiver among
// them, and takes no harm from a repeat. What fails again is set aside again.
func RedriveSetAside(ctx context.Context, s *store.Store, name string) (SetAside, error) {
	batch, err := readSetAside(ctx, s, name)
	if errors.Is(err, port.ErrInvalid) {
		return SetAside{}, &saga.Refusal{Why: name + " holds no batch of the log"}
	} else if err != nil {
		return SetAside{}, err
	}
	records := make([]port.Record, len(batch.Records))
	for i, data := range batch.Records {
		records[i] = port.Record{Key: "redrive/" + strconv.Itoa(i), Data: data} // spread over the shards
	}
	found := describe(name, batch)
	if inFailures, failed := strings.CutPrefix(name, FailedPrefix); failed {
		if err := s.Log.Append(ctx, records...); err != nil {
			return found, err
		}
		return found, s.Failures.Delete(ctx, inFailures)
	}
	// A record that fails again comes back under its own name at once, so that name is freed first.
	held := name
	if !strings.HasSuffix(name, redriving) {
		held += redriving
		if err := s.Files.Put(ctx, held, bytes.NewReader(batch.Records[0])); err != nil {
			return found, err
		} else if err := s.Files.Delete(ctx, name); err != nil {
			return found, err
		}
	}
	if err := s.Log.Append(ctx, records...); err != nil {
		return found, err
	}
	return found, s.Files.Delete(ctx, held)
}

// DiscardSetAside deletes a quarantined record, of which the archive keeps its copy.
func DiscardSetAside(ctx context.Context, s *store.Store, name string) (SetAside, error) {
	if strings.HasPrefix(name, FailedPrefix) {
		return SetAside{}, &saga.Refusal{Why: "a failed batch may be the only copy of its records: redrive it"}
	}
	batch, err := readSetAside(ctx, s, name)
	if err != nil {
		return SetAside{}, err
	}
	return describe(name, batch), s.Files.Delete(ctx, name)
}
