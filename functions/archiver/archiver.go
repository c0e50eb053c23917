// Package archiver copies the whole log to the archive, unread.
package archiver

import (
	"context"

	"sluice/shared/archive"
	"sluice/shared/port"
	"sluice/shared/store"
)

// New makes the handler.
func New(s *store.Store) port.StreamHandler {
	return func(ctx context.Context, records [][]byte) (int, error) {
		if len(records) == 0 {
			return 0, nil
		}
		if err := archive.Write(ctx, s.Archive, s.Clock.Now(), records); err != nil {
			return 0, err
		}
		return len(records), nil
	}
}
