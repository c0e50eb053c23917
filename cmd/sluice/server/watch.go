package server

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
)

const defaultPoll = 500 * time.Millisecond

// folder notices changes by polling, which also works for mounted volumes and swapped links.
type folder struct {
	dir           string
	seen, applied string
}

func newFolder(dir string) *folder {
	f := &folder{dir: dir}
	f.seen, _ = f.stamp()
	f.applied = f.seen
	return f
}

// stamp describes every file's name, size and time. Trouble is part of it, so that its end is a change too.
func (f *folder) stamp() (stamp string, newest time.Time) {
	if f.dir == "" {
		return "", newest
	}
	var text strings.Builder
	files := os.DirFS(f.dir)
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if info, statErr := fs.Stat(files, name); cmp.Or(err, statErr) != nil {
			fmt.Fprintln(&text, name, cmp.Or(err, statErr))
		} else if !info.IsDir() {
			if fmt.Fprintln(&text, name, info.Size(), info.Mode(), info.ModTime().UnixNano()); info.ModTime().After(newest) {
				newest = info.ModTime()
			}
		}
		return nil
	})
	return fmt.Sprint(text.String(), err), newest
}

// changed is true once a change has stood for a whole poll: half of a file may be valid, and lack its limits.
func (f *folder) changed() bool {
	previous := f.seen
	if f.seen, _ = f.stamp(); f.seen != previous || f.seen == f.applied {
		return false
	}
	f.applied = f.seen
	return true
}

// retryPolls spaces the tries at settings that wait for a tenant's work to finish.
const retryPolls = 20

func (s *Server) watch(ctx context.Context) {
	log, waiting := s.Store.Logger, false
	for n := 1; s.Store.Clock.Sleep(ctx, cmp.Or(s.options.Poll, defaultPoll)) == nil; n++ {
		if changed := s.tenants.changed(); changed || waiting && n%retryPolls == 0 && s.tenants.seen == s.tenants.applied {
			var err error
			if waiting, err = s.reloadTenants(ctx, changed); err != nil && ctx.Err() == nil {
				log.Error("the tenants' files were not reloaded; the old settings stay", "error", err)
			}
		}
		if s.sanctions.changed() {
			if err := s.loadSanctions(ctx); err != nil && ctx.Err() == nil {
				log.Error(sanctionsKept, "error", err)
			}
		}
	}
}
