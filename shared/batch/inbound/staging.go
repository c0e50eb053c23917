package inbound

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/shared/batch"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

const (
	// Prefix starts the names in Files of uploads, and of chunks whose file is still being read.
	Prefix = "incoming/"
	// abandonedAfter is far longer than any upload or check takes.
	abandonedAfter = 24 * time.Hour
	tidyPage       = 100
)

// newName is unguessable, and sorts by age.
func newName(now saga.Time) string { return namesFrom(now) + strings.ToLower(rand.Text()) }

func namesFrom(at saga.Time) string { return fmt.Sprintf("%014x", int64(at)) }

// staging keeps a file's sealed chunks in Files, from which they can still be deleted, until it has passed.
// The archive never forgets.
type staging struct {
	store  *store.Store
	sealer batch.Batch  // names the chunks that are staged
	staged int          // how many
	last   []batch.Line // the chunk after those
}

func newStaging(s *store.Store, tenant string) *staging {
	return &staging{store: s, sealer: batch.Batch{Tenant: tenant, Folder: newName(s.Now())}}
}

func (s *staging) name(chunk int) string {
	return fmt.Sprintf("%s%s.%d", Prefix, s.sealer.Folder, chunk)
}

func (s *staging) add(ctx context.Context, line batch.Line) error {
	if len(s.last) == batch.ChunkLines {
		s.staged++
		if err := s.put(ctx, s.store.Files, s.name(s.staged-1), &s.sealer, s.last); err != nil {
			return err
		}
		s.last = s.last[:0]
	}
	s.last = append(s.last, line)
	return nil
}

func (s *staging) put(ctx context.Context, blobs port.Blobs, name string, b *batch.Batch, lines []batch.Line) error {
	chunk, err := b.Seal(ctx, s.store, lines)
	if err != nil {
		return err
	}
	return blobs.Put(ctx, name, bytes.NewReader(chunk))
}

func (s *staging) sealed(ctx context.Context, n int) ([]byte, error) {
	chunk, err := port.ReadBlob(ctx, s.store.Files, s.name(n))
	if err != nil {
		return nil, fmt.Errorf("reading a staged chunk: %v", err) //nolint:errorlint // not the batch's ErrNotFound
	}
	return chunk, nil
}

// chunk returns a copy of the nth chunk's lines.
func (s *staging) chunk(ctx context.Context, n int) ([]batch.Line, error) {
	if n == s.staged {
		return slices.Clone(s.last), nil
	}
	chunk, err := s.sealed(ctx, n)
	if err != nil {
		return nil, err
	}
	return s.sealer.Unseal(ctx, s.store, chunk, n*batch.ChunkLines, batch.ChunkLines)
}

// copyTo archives the chunks as they are, as b's.
func (s *staging) copyTo(ctx context.Context, b *batch.Batch) error {
	b.Folder = s.sealer.Folder
	for n := range s.staged {
		chunk, err := s.sealed(ctx, n)
		if err == nil {
			err = s.store.Archive.Put(ctx, b.ChunkName(n*batch.ChunkLines), bytes.NewReader(chunk))
		}
		if err != nil {
			return err
		}
	}
	return s.put(ctx, s.store.Archive, b.ChunkName(s.last[0].Position), b, s.last)
}

// rewriteTo archives the chunks as b's after changing each line. It takes a new folder, so that nothing in
// the archive is ever replaced.
func (s *staging) rewriteTo(ctx context.Context, b *batch.Batch, change func(*batch.Line)) error {
	b.Folder = newName(s.store.Now())
	for n := range s.staged + 1 {
		lines, err := s.chunk(ctx, n)
		if err != nil {
			return err
		}
		for i := range lines {
			change(&lines[i])
		}
		if err := s.put(ctx, s.store.Archive, b.ChunkName(lines[0].Position), b, lines); err != nil {
			return err
		}
	}
	return nil
}

// discard deletes what was staged, and some of what crashes and abandoned uploads have left.
func (s *staging) discard(ctx context.Context) {
	names, err := s.store.Files.List(ctx, Prefix, "", tidyPage)
	for _, name := range names {
		if name < Prefix+namesFrom(s.store.Now().Add(-abandonedAfter)) {
			err = errors.Join(err, s.store.Files.Delete(ctx, name))
		}
	}
	for n := range s.staged {
		err = errors.Join(err, s.store.Files.Delete(ctx, s.name(n)))
	}
	if err != nil {
		s.store.Logger.WarnContext(ctx, "working files not deleted; a later batch will try again", "tenant", s.sealer.Tenant, "error", err)
	}
}
