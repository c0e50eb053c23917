package orchestrator

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/store"
)

const platformTimeout = 8 * time.Second

// troubledQueues has no queues for the tenant "missing", and those of "stuck" never answer.
type troubledQueues struct {
	port.Queues
	sentAt map[string]time.Time
}

func (q troubledQueues) Send(ctx context.Context, messages ...port.Message) []error {
	ctx, cancel := context.WithTimeout(ctx, platformTimeout)
	defer cancel()
	errs := make([]error, len(messages))
	for i, m := range messages {
		switch m.Queue.Owner {
		case "missing":
			errs[i] = port.ErrNotFound
		case "stuck":
			<-ctx.Done()
			errs[i] = ctx.Err()
		default:
			q.sentAt[m.Queue.Owner] = time.Now()
		}
	}
	return errs
}

func TestAStuckOrMissingQueueCostsItsShardOneTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queues, suspects := troubledQueues{sentAt: map[string]time.Time{}}, new(sync.Map)
		s := store.New(port.Platform{Queues: queues, Clock: port.SystemClock{}, Metrics: port.NoMetrics{}, Logger: slog.New(slog.DiscardHandler)})
		for batch := range 10 {
			c, began := newCommands(s, suspects), time.Now()
			for _, tenant := range []string{"stuck", "missing", "quiet"} {
				c.packer.Add(destination{tenant, port.Queue{Owner: tenant}, "group"}, event.Frame{Kind: event.KindCommand}, 1)
			}
			c.send(t.Context())
			if batch > 0 && (!queues.sentAt["quiet"].Equal(began) || time.Since(began) > suspectPatience) {
				t.Errorf("batch %d took %v, and the quiet tenant waited %v", batch, time.Since(began), queues.sentAt["quiet"].Sub(began))
			}
		}
	})
}
