package sweeper

import (
	"context"
	"slices"

	"sluice/shared/port"
	"sluice/shared/saga"
)

// waits tells a transfer that is waiting its turn from one whose command was lost. A pass asks each question once.
type waits struct {
	lagging *bool
	queued  map[saga.Step]bool
}

// inBacklog reports whether the transfer's command, or the answer, may simply be behind others in a queue or the log.
// What cannot be read counts as no backlog: a queue may be missing, and then the attempts should run out.
func (s *sweep) inBacklog(ctx context.Context, t *saga.Transfer) bool {
	return slices.ContainsFunc(t.Commands(), func(step saga.Step) bool { return s.isQueued(ctx, step) || s.isLagging(ctx) })
}

func (s *sweep) isQueued(ctx context.Context, step saga.Step) bool {
	if _, asked := s.queued[step]; !asked {
		if s.queued == nil {
			s.queued = map[saga.Step]bool{}
		}
		depth, _ := s.Queues.Depth(ctx, port.Queue{Owner: s.settings.QueueOwner(), Function: step.String()})
		s.queued[step] = depth.Waiting > 0
	}
	return s.queued[step]
}

func (s *sweep) isLagging(ctx context.Context) bool {
	if s.lagging == nil {
		lagging, _ := s.Lagging(ctx, s.settings.ID)
		s.lagging = &lagging
	}
	return *s.lagging
}
