package api

import (
	"context"
	"sync"
	"time"

	"sluice/shared/tenant"
)

const (
	// quietRatio is how many times fewer transfers a tenant must send than the busiest, to count as quiet.
	quietRatio = 4
	// turnsAtOnce keeps the queue for the processor short, and still lets acceptances share a sync.
	turnsAtOnce = 4
)

// turns protects quiet tenants from those with no throttle, which in one process may go as fast as the machine:
// for a second after a quiet tenant's transfer, theirs are accepted a few at a time.
type turns struct {
	mu                     sync.Mutex
	thisSecond, lastSecond map[string]int
	busiest                int
	secondEnds, quietUntil time.Time
	turnstile              chan struct{}
}

// mustYield counts a transfer, and returns the turnstile if its tenant is crowding another.
func (t *turns) mustYield(tenantID string, now time.Time) chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.After(t.secondEnds) {
		if t.turnstile == nil {
			t.turnstile = make(chan struct{}, turnsAtOnce)
		} else if now.Sub(t.secondEnds) > time.Second {
			t.thisSecond = nil
		}
		t.thisSecond, t.lastSecond, t.busiest, t.secondEnds = map[string]int{}, t.thisSecond, 0, now.Add(time.Second)
		for _, count := range t.lastSecond {
			t.busiest = max(t.busiest, count)
		}
	}
	t.thisSecond[tenantID]++
	sent := max(t.thisSecond[tenantID], t.lastSecond[tenantID])
	if t.busiest = max(t.busiest, sent); sent*quietRatio <= t.busiest {
		t.quietUntil = now.Add(time.Second)
	} else if now.Before(t.quietUntil) {
		return t.turnstile
	}
	return nil
}

// takeTurn returns when the tenant may have a transfer accepted. Done ends the turn.
func (s *server) takeTurn(ctx context.Context, settings *tenant.Settings) (done func(), err error) {
	var turnstile chan struct{}
	if s.OneProcess {
		turnstile = s.turns.mustYield(settings.ID, s.Clock.Now())
	}
	if turnstile == nil || planOf(settings) != nil {
		return func() {}, nil
	}
	select {
	case turnstile <- struct{}{}:
		return func() { <-turnstile }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
