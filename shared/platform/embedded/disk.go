package embedded

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// patientFS hides a full disk from Pebble, which would end the process: a write to its log or manifest waits
// for space instead, while the journal turns writers away. A table file's write does fail, after the same
// pause, since giving up a compaction frees its space.
type patientFS struct {
	vfs.FS
	logger  *slog.Logger
	waiting atomic.Int32 // writes
}

const spacePoll = 200 * time.Millisecond

func (fs *patientFS) awaitSpace(name string, try func() error) error {
	err := try()
	if !errors.Is(err, syscall.ENOSPC) {
		return err
	} else if ext := filepath.Ext(name); ext == ".sst" || ext == ".blob" {
		time.Sleep(spacePoll)
		return err
	}
	fs.logger.Error("the disk is full; writes wait until there is space", "file", name)
	fs.waiting.Add(1)
	defer fs.waiting.Add(-1)
	for errors.Is(err, syscall.ENOSPC) {
		time.Sleep(spacePoll)
		err = try()
	}
	return err
}

func (fs *patientFS) patiently(name string, open func() (vfs.File, error)) (file vfs.File, err error) {
	if err := fs.awaitSpace(name, func() error { file, err = open(); return err }); err != nil {
		return nil, err
	}
	return patientFile{file, name, fs}, nil
}

func (fs *patientFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.patiently(name, func() (vfs.File, error) { return fs.FS.Create(name, category) })
}

func (fs *patientFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.patiently(name, func() (vfs.File, error) { return fs.FS.ReuseForWrite(old, name, category) })
}

func (fs *patientFS) Unwrap() vfs.FS { return fs.FS }

type patientFile struct {
	vfs.File
	name string
	fs   *patientFS
}

func (f patientFile) Write(p []byte) (written int, err error) {
	err = f.fs.awaitSpace(f.name, func() error {
		n, err := f.File.Write(p[written:])
		written += n
		return err
	})
	return written, err
}

// Preallocate does nothing: reserving a whole log ahead would fill a small disk early.
func (patientFile) Preallocate(_, _ int64) error { return nil }

// pebbleLogger passes on only Pebble's troubles.
type pebbleLogger struct{ *slog.Logger }

func (pebbleLogger) Infof(string, ...any) {}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.Error("storage: " + fmt.Sprintf(format, args...))
}

func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	os.Exit(1)
}
