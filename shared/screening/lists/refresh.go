package lists

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"sluice/shared/screening"
)

// maxShrinkPercent is how much of a list may go in one refresh. Publishers remove a few entries at a time.
const maxShrinkPercent = 10

// ErrShrunk marks lists that are too small to replace the previous ones.
var ErrShrunk = errors.New("a sanctions list is much smaller than the last good one")

// Refresh downloads the sources and indexes them. Previous is the Index.Counts of the lists to be replaced, or nil.
// The context bounds its time.
func Refresh(ctx context.Context, client *http.Client, sources []Source, previous map[string]int) (*screening.Index, error) {
	entries, err := download(ctx, client, sources)
	if err != nil {
		return nil, err
	}
	return replacement(entries, previous)
}

// RefreshFromDir is Refresh for the lists that LoadDir reads. It also says when the newest of their files was written.
func RefreshFromDir(dir string, previous map[string]int) (ix *screening.Index, written time.Time, err error) {
	c := newCollection()
	entries, err := c.loadDir(dir)
	if err == nil {
		ix, err = replacement(entries, previous)
	}
	return ix, c.newest, err
}

func replacement(entries []screening.Entry, previous map[string]int) (*screening.Index, error) {
	ix := screening.Build(entries)
	next := ix.Counts()
	for _, list := range slices.Sorted(maps.Keys(previous)) {
		if next[list]*100 < previous[list]*(100-maxShrinkPercent) {
			return nil, fmt.Errorf("%w: %s went from %d entries to %d, and at most %d%% may go",
				ErrShrunk, list, previous[list], next[list], maxShrinkPercent)
		}
	}
	return ix, nil
}
