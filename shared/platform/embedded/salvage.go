package embedded

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"sluice/shared/archive"
	"sluice/shared/port"
	"sluice/shared/topology"
)

const (
	// rebuildingFile marks a folder that a rebuild has not finished, and names its source.
	rebuildingFile = "REBUILDING"
	// archivedFile exists while the folder is closed with its whole log in the archive, and counts the archive's files.
	archivedFile = "ARCHIVED"
)

// checkWhole refuses a folder that would serve as if accepted transfers had never been.
func checkWhole(options Options) error {
	if options.rebuilding {
		return nil
	} else if _, err := os.Stat(filepath.Join(options.Dir, rebuildingFile)); err == nil {
		return errors.New("its rebuild is unfinished: run the same sluice rebuild again")
	}
	manifests, _ := fs.Glob(os.DirFS(options.Dir), StateDir+"/MANIFEST-*") // the pattern is sound
	archived, err := Folder(filepath.Join(options.Dir, ArchiveDir)).List(context.Background(), archive.Prefix, "", 1)
	if len(manifests) == 0 && len(archived) > 0 {
		return fmt.Errorf("%s/ is gone: make a new folder with sluice rebuild --data %s --into NEWDIR", StateDir, options.Dir)
	}
	return err
}

// takeArchivedCount removes the mark, since the log is about to grow.
func takeArchivedCount(dir string) (int, error) {
	count, marked := archivedCount(dir)
	if !marked {
		return 0, nil
	}
	return count, errors.Join(os.Remove(filepath.Join(dir, archivedFile)), syncDir(dir))
}

func archivedCount(dir string) (int, bool) {
	text, _ := os.ReadFile(filepath.Join(dir, archivedFile)) // without the mark, the worst is assumed
	count, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return count, err == nil
}

// markArchived follows a clean close.
func (e *Engine) markArchived() error {
	position := e.stream.checkpoints[topology.Archiver]
	for _, r := range e.stream.readers {
		if r.Name == topology.Archiver {
			position = r.position
		}
	}
	if position < e.stream.next {
		return nil
	}
	count, err := archive.Count(context.Background(), e.Platform.Archive)
	if err != nil {
		return err
	}
	// An archive never shrinks, and the higher count keeps the evidence if it did.
	return WriteFile(filepath.Join(e.dir, archivedFile), strings.NewReader(fmt.Sprintln(max(count, e.archived))))
}

// Salvage is a new data folder that holds everything of an old one but its state, and is ready for a rebuild.
// The old folder is locked, and not changed.
type Salvage struct {
	*Engine
	from string
	lock io.Closer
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
		options.rebuilding, options.MustExist = true, true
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

// Tail replays the records that the old folder had not archived. It reads nothing of the old table.
func (s *Salvage) Tail(ctx context.Context, visit func([][]byte) error) error {
	if _, whole := archivedCount(s.from); whole {
		return nil
	}
	db, err := pebble.Open(filepath.Join(s.from, StateDir), &pebble.Options{
		ReadOnly: true, ErrorIfNotExists: true, Logger: pebbleLogger{slog.New(slog.DiscardHandler)},
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}}, // the default ends the process
	})
	var visitErr error
	if err == nil {
		err = (&stream{journal: &journal{db: db}}).Replay(ctx, func(records [][]byte) error {
			visitErr = visit(records)
			return visitErr
		})
		err = cmp.Or(err, db.Close())
	}
	if err != nil && visitErr == nil {
		return fmt.Errorf("%w (%v)", ErrStateUnreadable, err) //nolint:errorlint // Pebble's errors are not ours to expose
	}
	return err
}

// Close closes both folders. With finished, the new one may serve from then on.
func (s *Salvage) Close(finished bool) error {
	err := s.Engine.Close()
	if finished && err == nil {
		err = errors.Join(os.Remove(filepath.Join(s.dir, rebuildingFile)), syncDir(s.dir))
	}
	return errors.Join(err, s.lock.Close())
}
