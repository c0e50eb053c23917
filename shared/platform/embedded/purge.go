package embedded

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"sluice/shared/port"
)

// neverRecycle deletes a finished write-ahead log, which Pebble would keep, contents and all, to use again.
// Pebble recycles nothing for a cleaner that has ArchiveCleaner's marker method; the nearer Clean deletes.
type neverRecycle struct {
	pebble.DeleteCleaner
	archiveMarker
}

type archiveMarker struct{ pebble.ArchiveCleaner }

// keyTable is the table whose old values can be made to leave the disk.
type keyTable struct {
	*table
	list func() ([]string, error) // its folder
}

var _ port.Purger = keyTable{}

const purgePoll = 5 * time.Millisecond

func (t keyTable) Purge(ctx context.Context, key port.Key) error {
	before, err := t.list()
	if err != nil {
		return err
	} else if err := t.db.Flush(); err != nil { // also starts a new log
		return err
	}
	raw := appendKey(nil, key)
	if err := t.db.Compact(ctx, raw, append(slices.Clone(raw), 0), false); err != nil {
		return err
	}
	// Pebble deletes files in the background.
	for {
		if left, err := t.leftOver(before); err != nil || !left {
			return err
		} else if err := (port.SystemClock{}).Sleep(ctx, purgePoll); err != nil {
			return err
		}
	}
}

// leftOver reports whether the folder still has one of the old logs, or a table file that is no longer in use.
func (t keyTable) leftOver(old []string) (bool, error) {
	names, err := t.list()
	if err != nil {
		return false, err
	}
	levels, err := t.db.SSTables()
	live := map[string]bool{}
	for _, file := range slices.Concat(levels...) {
		live[file.BackingSSTNum.String()+".sst"] = true
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return filepath.Ext(name) == ".log" && slices.Contains(old, name) || filepath.Ext(name) == ".sst" && !live[name]
	}), err
}
