package embedded

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"sluice/shared/port"
	"sluice/shared/topology"
)

// retryPause is between tries of a batch. Here a handler's error means trouble with the disk, which skipping
// records would not cure, so unlike on AWS the tries have no bound.
const retryPause = 500 * time.Millisecond

// reader feeds the log to one function, as a Lambda mapping does. Its fields are guarded by the journal's mu.
type reader struct {
	topology.Function
	position, saved uint64
	idle            bool          // waiting for a first record
	wanted          uint64        // someone is waiting for it to reach this
	advanced        chan struct{} // closed when position moves
	signal          chan struct{}
}

func (r *reader) wake() {
	select {
	case r.signal <- struct{}{}:
	default:
	}
}

// checkpointed marks the context of a stream handler, whose sends are saved along with its checkpoint.
type checkpointed struct{}

func (s *stream) addReader(f topology.Function) *reader {
	r := &reader{Function: f, position: max(s.checkpoints[f.Name], s.trimmed), advanced: make(chan struct{}), signal: make(chan struct{}, 1)}
	s.readers = append(s.readers, r)
	return r
}

// await returns when the reader has a batch due: a full one, any once its window has passed, or any that
// someone is waiting on.
func (s *stream) await(ctx context.Context, r *reader) error {
	var window <-chan time.Time
	for {
		s.mu.Lock()
		r.idle = r.position == s.durable
		due := !r.idle && (r.Window == 0 || r.wanted > r.position || s.full(r))
		if !r.idle && !due && window == nil {
			window = time.After(r.Window)
		}
		s.mu.Unlock()
		if due {
			return ctx.Err()
		}
		select {
		case <-r.signal:
		case <-window:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (e *Engine) feed(ctx context.Context, r *reader, handler port.StreamHandler) {
	invocations := context.WithValue(context.WithoutCancel(ctx), checkpointed{}, true)
	for e.stream.await(ctx, r) == nil {
		records, err := e.stream.read(r.position, r.Batch)
		done := 0
		if err == nil {
			done, err = e.invoke(invocations, r.Function, handler, records)
		}
		e.journal.mu.Lock()
		r.position += uint64(done)
		close(r.advanced)
		r.advanced = make(chan struct{})
		e.journal.mu.Unlock()
		if err != nil {
			e.Platform.Logger.Error("stream handler failed", "function", r.Name, "error", err)
			e.Platform.Metrics.Count(port.Errors, "", 1)
			_ = e.Platform.Clock.Sleep(ctx, retryPause) // await sees that ctx ended
		}
	}
}

var errPanic = errors.New("panic")

// call runs a function as Lambda would: within its timeout, and with a crash as its error.
func call(ctx context.Context, timeout time.Duration, run func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return run(ctx)
}

// invoke runs a batch. One that crashes is halved until the record at fault is alone, and that one is set aside.
func (e *Engine) invoke(ctx context.Context, f topology.Function, handler port.StreamHandler, records [][]byte) (int, error) {
	done := 0
	err := call(ctx, f.Timeout, func(ctx context.Context) (err error) {
		done, err = handler(ctx, records)
		return err
	})
	switch {
	case err == nil:
		return len(records), nil
	case !errors.Is(err, errPanic):
		return done, err
	case len(records) > 1:
		return e.invoke(ctx, f, handler, records[:len(records)/2])
	}
	if err := e.handlers.SetAside(ctx, f.Name, records[0], err); err != nil {
		return 0, err
	}
	return 1, nil
}

// CatchUp waits until the named stream functions have handled everything logged so far.
func (e *Engine) CatchUp(ctx context.Context, functions ...string) error {
	s := e.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	target := s.durable
	for _, r := range s.readers {
		for slices.Contains(functions, r.Name) && r.position < target && s.refusal == nil {
			r.wanted = max(r.wanted, target)
			r.wake()
			advanced := r.advanced
			s.mu.Unlock()
			select {
			case <-advanced:
			case <-ctx.Done():
			}
			s.mu.Lock()
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}
