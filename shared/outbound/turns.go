package outbound

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// waveTime is about how long the last call of a wave should wait for its turn.
	waveTime = 500 * time.Millisecond
	maxDepth = 10
)

// Wave is how many calls to prepare now: zero while the breaker is open, one to probe it,
// and otherwise as many as can start soon.
func (c *Client) Wave() int {
	switch c.breaker.admit(c.env.Clock.Now()) {
	case open:
		return 0
	case probing:
		return 1
	}
	depth := 1
	if latency := c.latency.Load(); latency > 0 {
		depth = int(max(1, min(maxDepth, int64(waveTime)/latency)))
	}
	return max(1, cap(c.slots)-len(c.slots)) * depth
}

// Each runs call for 0 to n-1, as many at once as the tenant's cap allows, and waits for them.
// Those that get no turn before ctx ends are not run.
func (c *Client) Each(ctx context.Context, n int, call func(i int)) {
	var running sync.WaitGroup
	defer running.Wait()
	for i := range n {
		select {
		case c.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		run := func() {
			defer func() { <-c.slots }()
			call(i)
		}
		if i == n-1 || cap(c.slots) == 1 {
			run()
		} else {
			running.Go(run)
		}
	}
}

// Why Work stops early.
var (
	ErrBreakerOpen = errors.New("the breaker is open")
	ErrOutOfTime   = errors.New("the invocation is nearly over")
)

// recordingTime is kept back from an invocation's deadline, to record the last call's outcome.
const recordingTime = 3 * time.Second

// lastStart is the latest that a call may begin.
func (c *Client) lastStart(ctx context.Context) (time.Time, bool) {
	deadline, bounded := ctx.Deadline()
	return deadline.Add(-c.Endpoint.Timeout.D() - recordingTime), bounded
}

// HasTime reports whether the invocation would outlast one more call.
func (c *Client) HasTime(ctx context.Context) bool {
	last, bounded := c.lastStart(ctx)
	return ctx.Err() == nil && (!bounded || c.env.Clock.Now().Before(last))
}

// Work is Each for calls that need no claim. Each call's record runs as soon as it is over, outside the cap,
// so a slow call keeps no other's outcome waiting. Work reports how many it began, and why not all.
func (c *Client) Work(ctx context.Context, n int, call, record func(i int)) (began int, stopped error) {
	turns := ctx
	if last, bounded := c.lastStart(ctx); bounded {
		var cancel context.CancelFunc
		turns, cancel = context.WithTimeout(ctx, last.Sub(c.env.Clock.Now()))
		defer cancel()
	}
	var running sync.WaitGroup
	defer running.Wait()
	for i := range n {
		if !c.HasTime(ctx) {
			return i, ErrOutOfTime
		}
		select {
		case c.slots <- struct{}{}:
		case <-turns.Done():
			return i, ErrOutOfTime
		}
		admitted := c.breaker.admit(c.env.Clock.Now())
		if admitted == open {
			<-c.slots
			return i, ErrBreakerOpen
		}
		run := func() {
			func() {
				defer func() { <-c.slots }()
				call(i)
			}()
			record(i)
		}
		if i == n-1 || cap(c.slots) == 1 || admitted == probing {
			run()
		} else {
			running.Go(run)
		}
	}
	return n, nil
}
