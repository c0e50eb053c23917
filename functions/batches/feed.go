package batches

import (
	"context"
	"errors"
	"slices"
	"time"

	"sluice/shared/batch"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// pace is how a platform's feeder spends its time.
type pace struct {
	turn     time.Duration // one invocation feeds for this long
	patience time.Duration // and ends early if nothing moves for this long
	grace    time.Duration // past its turn, before it is taken for dead
	target   time.Duration // how long a payment should take, and so how long a single transfer may queue behind them
	minPause time.Duration
}

var (
	localPace  = pace{turn: time.Second, patience: time.Second, grace: 2 * time.Second, target: 250 * time.Millisecond, minPause: time.Millisecond}
	lambdaPace = pace{turn: 45 * time.Second, patience: 5 * time.Second, grace: 15 * time.Second, target: 3 * time.Second, minPause: 50 * time.Millisecond}
)

// maxFeeders bounds the unsealed chunks in memory. Further batches wait for a place.
const maxFeeders = 16

// notes are what one turn hands to the next.
type notes struct {
	Window  window
	Cursors map[string]batch.Cursor
	Rounds  int // counts steps, so that batches take turns
}

// turn is one invocation's feeding of all of a tenant's batches, which share one window.
type turn struct {
	*store.Store
	*notes
	settings *tenant.Settings
	pace     pace
	feeders  map[string]*batch.Feeder
	failed   map[string]bool
}

func feed(ctx context.Context, s *store.Store, settings *tenant.Settings) error {
	held, err := take[notes](ctx, s, batch.LeaseKey(settings.ID, ""))
	if err != nil {
		return err
	}
	t := turn{Store: s, notes: &held.Notes, settings: settings, pace: lambdaPace, feeders: map[string]*batch.Feeder{}, failed: map[string]bool{}}
	if s.OneProcess {
		t.pace = localPace
	}
	if ids, err := t.ready(ctx); err != nil || len(ids) == 0 {
		return err
	}
	if err := held.keep(ctx, t.pace.turn+t.pace.grace); err != nil {
		return err
	}
	drained, moving, err := t.run(ctx)
	t.Cursors = map[string]batch.Cursor{}
	for id, feeder := range t.feeders {
		t.Cursors[id] = feeder.Cursor
	}
	if err := errors.Join(err, held.keep(ctx, 0)); err != nil {
		return err
	}
	// On AWS the sweeper starts the next turn, since Lambda cuts a chain of 16 invocations that wake one another.
	// A batch whose message came just as the last one ended is the exception.
	ids, err := t.ready(ctx)
	if len(ids) > 0 && (drained || moving && s.OneProcess) {
		batch.Wake(ctx, s, settings, batch.Job{})
	}
	return err
}

// ready lists the batches that this turn may advance.
func (t *turn) ready(ctx context.Context) (ids []string, err error) {
	list, err := batch.Outstanding(ctx, t.Store, t.settings.ID)
	for _, work := range list {
		if !work.Check && !t.failed[work.ID] && len(ids) < maxFeeders {
			ids = append(ids, work.ID)
		}
	}
	return ids, err
}

// run feeds until no batch is left (drained), the turn is over (moving), or nothing has moved for a while.
func (t *turn) run(ctx context.Context) (drained, moving bool, err error) {
	start := t.Now()
	lastMove, pause, moved := start, t.pace.minPause, false
	for {
		ids, err := t.ready(ctx)
		if err != nil || len(ids) == 0 {
			return true, false, err
		}
		if err := t.Window.look(ctx, t.Store, t.settings, t.pace.target); err != nil {
			return false, false, err
		}
		full, err := batch.BacklogHalfFull(ctx, t.Store, t.settings)
		if err != nil {
			return false, false, err
		}
		if t.round(ctx, ids, full) {
			lastMove, pause, moved = t.Now(), max(t.pace.minPause, pause/2), true
		} else {
			pause = min(2*pause, t.pace.target/8)
			if err := t.Clock.Sleep(ctx, pause); err != nil {
				return false, false, err
			}
		}
		if now := t.Now(); now.Sub(start) >= t.pace.turn || now.Sub(lastMove) >= t.pace.patience {
			return false, moved, nil
		}
	}
}

// round gives each batch one step, starting with a different one each time, and reports whether any moved.
// One batch's trouble stops no other.
func (t *turn) round(ctx context.Context, ids []string, full bool) (moved bool) {
	first := t.Rounds % len(ids)
	for _, id := range slices.Concat(ids[first:], ids[:first]) {
		feeder := t.feeders[id]
		if feeder == nil {
			feeder = &batch.Feeder{Store: t.Store, Settings: t.settings, ID: id, Cursor: t.Cursors[id]}
			t.feeders[id] = feeder
		}
		room := t.Window.room()
		if full {
			room = 0
		}
		step, err := feeder.Advance(ctx, room)
		t.Window.add(step.Accepted, t.Now())
		moved = moved || step.Moved
		if err != nil && !errors.Is(err, port.ErrConflict) {
			t.failed[id] = true
			report(ctx, t.Store, t.settings.ID, id, err)
		} else if step.Closed {
			delete(t.feeders, id)
		}
	}
	if moved {
		t.Rounds++
	}
	return moved
}
