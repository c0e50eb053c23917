package outbound

import (
	"context"
	"errors"
	"math"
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

// slack is how long a call may still wait before it begins.
func (c *Client) slack(ctx context.Context) time.Duration {
	deadline, bounded := ctx.Deadline()
	if !bounded {
		return math.MaxInt64
	}
	return deadline.Sub(c.env.Clock.Now()) - c.Endpoint.Timeout.D() - recordingTime
}

// HasTime reports whether the invocation would outlast one more call.
func (c *Client) HasTime(ctx context.Context) bool { return ctx.Err() == nil && c.slack(ctx) > 0 }

// awaitTurn takes a slot, unless the time for a call runs out first.
func (c *Client) awaitTurn(ctx context.Context) bool {
	if !c.HasTime(ctx) {
		return false
	}
	select {
	case c.slots <- struct{}{}:
		return true
	case <-time.After(c.slack(ctx)):
	case <-ctx.Done():
	}
	return false
}

// Work is Each for calls that need no claim. Each call's record runs as soon as it is over, outside the cap,
// so a slow call keeps no other's outcome waiting. Work reports how many it began, and why not all.
func (c *Client) Work(ctx context.Context, n int, call, record func(i int)) (began int, stopped error) {
	var running sync.WaitGroup
	defer running.Wait()
	for i := range n {
		if !c.awaitTurn(ctx) {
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
