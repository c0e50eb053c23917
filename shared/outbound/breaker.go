package outbound

import (
	"sync"
	"time"
)

const (
	// tripAfter failures in a row open the breaker.
	tripAfter   = 5
	minCooldown = time.Second
	maxCooldown = 30 * time.Second
)

type admission int

const (
	closed admission = iota
	probing
	open
)

// Breaker spares a service that keeps failing. It takes its time from the caller, so that a simulation can
// drive it. The zero value is closed.
type Breaker struct {
	mu        sync.Mutex
	failures  int
	cooldown  time.Duration
	openUntil time.Time
}

// Allows reports whether to make a call now.
func (b *Breaker) Allows(now time.Time) bool { return b.admit(now) != open }

// admit lets one probe through each cooldown, which doubles while the probes fail.
func (b *Breaker) admit(now time.Time) admission {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.failures < tripAfter:
		return closed
	case now.Before(b.openUntil):
		return open
	}
	b.cooldown = min(2*b.cooldown, maxCooldown)
	b.openUntil = now.Add(b.cooldown)
	return probing
}

// Record takes a call's result.
func (b *Breaker) Record(now time.Time, healthy bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if healthy {
		b.failures = 0
		return
	}
	if b.failures++; b.failures == tripAfter {
		b.cooldown, b.openUntil = minCooldown, now.Add(minCooldown)
	}
}
