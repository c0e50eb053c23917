package inbound

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
type staging struct {
	*store.Store
	batch  *batch.Batch
	lines  []batch.Line
	staged int
}

func (s *staging) name(chunk int) string {
	return fmt.Sprintf("%s%s.%d", Prefix, s.batch.Folder, chunk)
}

func (s *staging) add(ctx context.Context, line batch.Line) error {
	if len(s.lines) == batch.ChunkLines {
		s.staged++
		if err := s.put(ctx, s.Files, s.name(s.staged-1)); err != nil {
			return err
		}
	}
	s.lines = append(s.lines, line)
	return nil
}

func (s *staging) put(ctx context.Context, blobs port.Blobs, name string) error {
	chunk, err := s.batch.Seal(ctx, s.Store, s.lines)
	if s.lines = s.lines[:0]; err != nil {
		return err
	}
	return blobs.Put(ctx, name, bytes.NewReader(chunk))
}

func (s *staging) archive(ctx context.Context) error {
	for n := range s.staged {
		chunk, err := port.ReadBlob(ctx, s.Files, s.name(n))
		if err == nil {
			err = s.Archive.Put(ctx, s.batch.ChunkName(n*batch.ChunkLines), bytes.NewReader(chunk))
		}
		if err != nil {
			return fmt.Errorf("archiving a chunk: %v", err) //nolint:errorlint // not the batch's ErrNotFound
		}
	}
	return s.put(ctx, s.Archive, s.batch.ChunkName(s.lines[0].Position))
}

// discard deletes what was staged, and some of what crashes and abandoned uploads have left.
func (s *staging) discard(ctx context.Context) {
	names, err := s.Files.List(ctx, Prefix, "", tidyPage)
	for _, name := range names {
		if name < Prefix+namesFrom(s.Now().Add(-abandonedAfter)) {
			err = errors.Join(err, s.Files.Delete(ctx, name))
		}
	}
	for n := range s.staged {
		err = errors.Join(err, s.Files.Delete(ctx, s.name(n)))
	}
	if err != nil {
		s.Logger.WarnContext(ctx, "working files not deleted; a later batch will try again", "tenant", s.batch.Tenant, "error", err)
	}
}
