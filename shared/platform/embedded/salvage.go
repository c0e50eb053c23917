package embedded

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"sluice/shared/archive"
	"sluice/shared/port"
)

// Salvage is a new data folder that holds everything of an old one but its table, and is ready for a rebuild.
// The old folder is locked, and not changed.
type Salvage struct {
	*Engine
	from       string
	lock       io.Closer
	unreadable error // why the old state/ was not copied whole, if it was not
}

// OpenSalvage copies from into options.Dir, or goes on with an earlier copy.
func OpenSalvage(ctx context.Context, from string, options Options) (*Salvage, error) {
	if _, err := os.Stat(filepath.Join(from, KeysDir, "master.key")); err != nil {
		return nil, fmt.Errorf("%s is not a Sluice data folder, or has lost its keys: %w", from, err)
	} else if _, err := os.Stat(filepath.Join(from, rebuildingFile)); err == nil {
		return nil, fmt.Errorf("%s is itself an unfinished rebuild", from)
	}
	lock, err := claim(from, false)
	if err != nil {
		return nil, err
	}
	s := &Salvage{from: from, lock: lock}
	if err = s.copyInto(ctx, options.Dir); err == nil {
		options.salvage, options.MustExist = s, true
		s.Engine, err = Open(options)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return s, nil
}

// identity changes whenever the old folder is opened, since Pebble then renames some files.
func (s *Salvage) identity() (string, error) {
	sum := sha256.New()
	key, err := os.ReadFile(filepath.Join(s.from, KeysDir, "master.key"))
	if err != nil {
		return "", err
	}
	sum.Write(key)
	entries, err := os.ReadDir(filepath.Join(s.from, KeysDir, "table"))
	for _, entry := range entries {
		fmt.Fprintln(sum, entry.Name())
	}
	return fmt.Sprintf("%x\n", sum.Sum(nil)), err
}

func (s *Salvage) copyInto(ctx context.Context, dir string) error {
	identity, err := s.identity()
	if err != nil {
		return fmt.Errorf("reading the keys: %w", err)
	}
	present, _ := os.ReadDir(dir) // if it cannot be read, it cannot be written either
	switch earlier, err := os.ReadFile(filepath.Join(dir, rebuildingFile)); {
	case err != nil && len(present) > 0:
		return fmt.Errorf("%s is not empty: choose a new folder", dir)
	case err != nil:
		if err := WriteFile(filepath.Join(dir, rebuildingFile), strings.NewReader(identity)); err != nil {
			return err
		}
	case string(earlier) != identity:
		return fmt.Errorf("%s was begun from another folder, or %s has been opened since: delete it and start again", dir, s.from)
	}
	if _, err := os.Stat(filepath.Join(dir, formatFile)); err == nil { // it is copied last
		return nil
	}
	source := Folder(s.from)
	for _, prefix := range []string{KeysDir + "/", FilesDir + "/", ArchiveDir + "/", "credentials.json", formatFile} {
		err := port.EachName(ctx, source, prefix, "", func(name string) error {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil || ctx.Err() != nil {
				return ctx.Err()
			}
			file, err := source.Open(ctx, name)
			if err != nil {
				return err
			}
			defer file.Close()
			return WriteFile(filepath.Join(dir, name), file)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// MissingFiles is how many files the old archive has lost since its folder was last closed cleanly.
func (s *Salvage) MissingFiles(ctx context.Context) (int, error) {
	had, _ := archivedCount(s.from)
	has, err := archive.Count(ctx, Folder(filepath.Join(s.from, ArchiveDir)))
	return max(0, had-has), err
}

// ErrStateUnreadable means that the records which were not yet archived cannot be read.
var ErrStateUnreadable = errors.New(StateDir + "/ cannot be read")

// copyState takes over the log's tail, the queues with their dead letters, and the readers' checkpoints, all of
// which outlive the table on AWS too. The checkpoints come last, so that none points past a part of the log.
func (s *Salvage) copyState(into *pebble.DB) (err error) {
	db, unreadable := pebble.Open(filepath.Join(s.from, StateDir), &pebble.Options{
		ReadOnly: true, ErrorIfNotExists: true, Logger: pebbleLogger{slog.New(slog.DiscardHandler)},
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}}, // the default ends the process
	})
	s.unreadable = unreadable
	if unreadable != nil {
		return nil //nolint:nilerr // the rebuild goes on without it
	}
	for _, space := range []byte{spaceLog, spaceQueue, spaceCheckpoint} {
		s.unreadable = (&journal{db: db}).each(space, nil, func(key, value []byte) (bool, error) {
			err = into.Set(append([]byte{space}, key...), value, pebble.NoSync)
			return err == nil, nil
		})
		if err != nil || s.unreadable != nil {
			break
		}
	}
	return errors.Join(err, db.Close())
}

// QueuesLost reports that the old folder's queued messages and dead letters are not all in the new one.
func (s *Salvage) QueuesLost() bool { return s.unreadable != nil }

// Tail replays the records that the old folder had not archived.
func (s *Salvage) Tail(ctx context.Context, visit func([][]byte) error) error {
	if _, whole := archivedCount(s.from); whole {
		return nil
	} else if err := s.stream.Replay(ctx, visit); err != nil || s.unreadable == nil {
		return err
	}
	return fmt.Errorf("%w (%v)", ErrStateUnreadable, s.unreadable) //nolint:errorlint // Pebble's errors are not ours to expose
}

// Close closes both folders. With finished, the new one may serve from then on.
func (s *Salvage) Close(finished bool) error {
	err := s.Engine.Close()
	if finished && err == nil {
		err = errors.Join(os.Remove(filepath.Join(s.dir, rebuildingFile)), syncDir(s.dir))
	}
	return errors.Join(err, s.lock.Close())
}
