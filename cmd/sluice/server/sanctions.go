package server

import (
	"context"
	"io/fs"
	"path/filepath"
	"time"

	"sluice/shared/screening"
	"sluice/shared/screening/lists"
	"sluice/shared/watchlist"
)

// loadSanctions puts a folder's lists in force. They are as old as its newest file.
func (s *Server) loadSanctions(ctx context.Context) error {
	if s.options.SanctionsDir == "" {
		return nil
	}
	entries, err := lists.LoadDir(s.options.SanctionsDir)
	if err != nil {
		return err
	}
	changed, err := newestChange(s.options.SanctionsDir)
	if err != nil {
		return err
	}
	return watchlist.Publish(ctx, s.Store, screening.Build(entries), changed)
}

func newestChange(dir string) (newest time.Time, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
		return err
	})
	return newest, err
}
