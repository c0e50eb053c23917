package batch

import (
	"context"
	"errors"
	"time"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

const (
	// block is how many positions are released by one write, and so the most that a crash feeds again.
	block = 256
	// cancelBlock is how many transfers are told of a cancellation between writes.
	cancelBlock = 1000
)

// Cursor is a feeder's place in the block that starts at From. Losing it costs a repeat of that block.
type Cursor struct{ From, At, Dropped int }

// Feeder turns one batch's lines into transfers.
type Feeder struct {
	Store    *store.Store
	Settings *tenant.Settings
	ID       string
	Cursor   Cursor
	reader   Reader
}

// Step is what Advance did.
type Step struct {
	Accepted []*saga.Transfer
	Moved    bool
	Closed   bool // nothing is left to feed or cancel
}

// Advance accepts up to most payments, or carries a cancellation on. After port.ErrConflict, call it again.
func (f *Feeder) Advance(ctx context.Context, most int) (step Step, err error) {
	b, item, err := Load(ctx, f.Store, f.Settings.ID, f.ID)
	switch {
	case errors.Is(err, port.ErrNotFound) || err == nil && (!b.Open() || b.Upload != nil):
		return Step{Closed: true}, Mend(ctx, f.Store, f.Settings.ID, f.ID)
	case err != nil:
		return step, err
	case f.Cursor.From != b.Fed || f.Cursor.At > b.Released:
		f.Cursor = Cursor{From: b.Fed, At: b.Fed}
	}
	if b.Cancelled {
		err = f.cancel(ctx, b)
	} else {
		if to := min(b.Released, f.Cursor.At+most); to > f.Cursor.At {
			step.Accepted, err = f.accept(ctx, b, to)
			step.Moved = err == nil
		}
		if err != nil || f.Cursor.At < b.Released {
			return step, err
		}
		f.confirm(b)
		err = f.release(ctx, b)
	}
	if err == nil {
		err = Save(ctx, f.Store, b, item)
	}
	step.Moved, step.Closed = err == nil, err == nil && !b.Open()
	return step, err
}

// confirm closes the block, all of which has been accepted.
func (f *Feeder) confirm(b *Batch) { b.Fed, b.Dropped = b.Released, b.Dropped+f.Cursor.Dropped }

// release opens the next block. Its write conflicts with a cancellation's, which so knows what may exist.
func (f *Feeder) release(ctx context.Context, b *Batch) error {
	if b.Released == b.Count {
		return nil
	}
	lines, err := f.reader.Lines(ctx, f.Store, b, b.Released, b.Released+block)
	b.Released += len(lines)
	for i := range lines {
		if lines[i].Fault == nil {
			b.GoodReleased++
		}
	}
	return err
}

// accept moves the cursor to a position of its block.
func (f *Feeder) accept(ctx context.Context, b *Batch, to int) (accepted []*saga.Transfer, err error) {
	lines, err := f.reader.Lines(ctx, f.Store, b, f.Cursor.At, to)
	if err != nil {
		return nil, err
	}
	today := f.Store.Clock.Now().In(f.Settings.Zone()).Format(time.DateOnly)
	submissions := make([]store.Submission, 0, len(lines))
	var erased []string
	for i := range lines {
		switch line := &lines[i]; {
		case line.Fault != nil:
		case line.Erased:
			erased = append(erased, b.TransferID(line.Position))
		default:
			submissions = append(submissions, store.Submission{
				Request: line.Request(today), Key: b.transferKey(line.Position), Submitter: b.Submitter,
				Batch: b.ID, Position: line.Position, Withdrawn: b.Cancelled,
			})
		}
	}
	for i, result := range f.Store.Accept(ctx, f.Settings, submissions...) {
		if sub := &submissions[i]; errors.Is(result.Err, store.ErrKeyReused) {
			// An earlier try took it before its day had passed. Only a true repeat makes sure that it was logged.
			sub.ExecuteOn = lines[sub.Position-f.Cursor.At].ExecuteOn
			result = f.Store.Accept(ctx, f.Settings, *sub)[0]
		}
		switch {
		case result.Err == nil:
			accepted = append(accepted, result.Transfer)
		case errors.Is(result.Err, vault.ErrErased):
			erased = append(erased, b.TransferID(submissions[i].Position))
		case errors.Is(result.Err, store.ErrKeyReused): // it exists all the same
		default:
			err = result.Err
		}
	}
	if err != nil {
		return accepted, err
	}
	dropped, err := f.absent(ctx, erased)
	if err == nil {
		f.Cursor.At, f.Cursor.Dropped = to, f.Cursor.Dropped+dropped
	}
	return accepted, err
}

// absent counts the transfers that no earlier try made.
func (f *Feeder) absent(ctx context.Context, ids []string) (n int, err error) {
	if len(ids) == 0 {
		return 0, nil
	}
	loaded, err := f.Store.Transfers(ctx, port.Consistent, f.Settings.ID, ids...)
	for _, l := range loaded {
		if l.Item.Version == 0 {
			n++
		}
	}
	return n, err
}

// cancel stores the rest of the open block as cancelled, which fences off a feeder that has yet to hear.
// Then it tells the transfers, newest first, since those are the likeliest to be stopped.
func (f *Feeder) cancel(ctx context.Context, b *Batch) error {
	if f.Cursor.At < b.Released {
		if _, err := f.accept(ctx, b, b.Released); err != nil {
			return err
		}
	}
	f.confirm(b)
	from := max(0, b.ToCancel-cancelBlock)
	var changes []store.Change
	for position := from; position < b.ToCancel; position++ {
		changes = append(changes, store.Change{Tenant: b.Tenant, Input: saga.Input{Transfer: b.TransferID(position), Kind: saga.Cancel, By: b.CancelledBy}})
	}
	b.ToCancel = from
	return store.FirstTransient(f.Store.Apply(ctx, store.Mode{Repeat: true}, changes...))
}

// Cancel stops what is left of a batch. It reaches the newest transfers itself, and leaves the rest to the worker.
func Cancel(ctx context.Context, s *store.Store, settings *tenant.Settings, id, by string) error {
	err := s.Retry(ctx, func() error {
		b, item, err := Load(ctx, s, settings.ID, id)
		if err != nil || b.Cancelled || b.Refusal != nil {
			return err
		}
		b.Cancelled, b.CancelledBy, b.ToCancel = true, by, b.Released
		return Save(ctx, s, b, item)
	})
	if err != nil {
		return err
	}
	feeder := Feeder{Store: s, Settings: settings, ID: id}
	return s.Retry(ctx, func() error {
		step, err := feeder.Advance(ctx, 0)
		if !step.Closed {
			Wake(ctx, s, settings, Job{})
		}
		return err
	})
}
