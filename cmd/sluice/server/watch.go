package server

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sluice/tenants"
)

const defaultPoll = 500 * time.Millisecond

// folder notices changes by polling, which also works for mounted volumes and swapped links.
type folder struct {
	dir           string
	matters       func(fs.FileInfo) bool // others, such as a log, may never stop changing
	seen, applied string
}

func newFolder(dir string, matters func(fs.FileInfo) bool) *folder {
	f := &folder{dir: dir, matters: matters}
	f.seen = f.stamp(dir)
	f.applied = f.seen
	return f
}

func tenantFile(info fs.FileInfo) bool { return !info.IsDir() && tenants.IsFileName(info.Name()) }

func visible(info fs.FileInfo) bool { return !strings.HasPrefix(info.Name(), ".") }

// stamp describes every file's name, size and time, following links. Trouble is part of it, so that its end is a change too.
func (f *folder) stamp(dir string) string {
	if dir == "" {
		return ""
	}
	var text strings.Builder
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		switch info, err := os.Stat(name); {
		case err != nil:
			fmt.Fprintln(&text, err)
		case !f.matters(info):
		case info.IsDir():
			text.WriteString(f.stamp(name))
		default:
			fmt.Fprintln(&text, name, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintln(text.String(), err)
}

// changed is true once a change has stood for a whole poll: half of a file may be valid, and lack its limits.
func (f *folder) changed() bool {
	previous := f.seen
	if f.seen = f.stamp(f.dir); f.seen != previous || f.seen == f.applied {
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
