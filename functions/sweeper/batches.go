package sweeper

import (
	"context"

	"sluice/shared/batch"
	"sluice/shared/saga"
)

// mayStart keeps a file's payments from all starting at once on their day, ahead of every single transfer.
func (s *sweep) mayStart(ctx context.Context, t *saga.Transfer) bool {
	if t.Batch == "" || t.Stage != saga.StageScheduled {
		return true
	}
	if s.starts == nil {
		s.starts = new(batch.Starts(ctx, s.Store, s.settings))
	}
	*s.starts--
	return *s.starts >= 0
}
