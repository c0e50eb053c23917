package tenant

import (
	"cmp"
	"slices"

	"sluice/shared/topology"
)

const (
	defaultConcurrency = 8

	// MaxLanes bounds Settings.Lanes.
	MaxLanes = 256
	// MinInvocations is the lowest cap that a Lambda mapping accepts.
	MinInvocations = 2
	// MaxInvocations is the highest.
	MaxInvocations = 1000
	// MaxCalls is the highest cap of a function that makes calls: that many invocations, with fifty each.
	MaxCalls = 50 * MaxInvocations
)

// DefaultThrottle is the usage plan of a dedicated tenant whose file names none.
var DefaultThrottle = Throttle{Rate: 500, Burst: 1000}

// Tier is what the pooled tenants that name it share: queues, and a usage plan that each key gets in full.
type Tier struct {
	Name        string
	Throttle    Throttle
	Invocations int // of each step, for the whole pool
}

// Tiers lists the pools. The first is the default.
var Tiers = []Tier{
	{Name: "small", Throttle: Throttle{Rate: 10, Burst: 50}, Invocations: 16},
	{Name: "medium", Throttle: Throttle{Rate: 50, Burst: 200}, Invocations: 16},
}

// QueueOwner names the tier's queues. No tenant id contains an underscore.
func (t Tier) QueueOwner() string { return "pool_" + t.Name }

// Pool returns a pooled tenant's tier.
func (s *Settings) Pool() (Tier, bool) {
	i := slices.IndexFunc(Tiers, func(t Tier) bool { return t.Name == s.Tier })
	if s.Isolation != Pooled || i < 0 {
		return Tier{}, false
	}
	return Tiers[i], true
}

// UsagePlan is the tenant's throttle on AWS.
func (s *Settings) UsagePlan() Throttle {
	if tier, ok := s.Pool(); ok {
		return tier.Throttle
	}
	return *cmp.Or(s.Throttle, &DefaultThrottle)
}

// QueueOwner names the queues that carry the tenant's commands.
func (s *Settings) QueueOwner() string {
	if tier, ok := s.Pool(); ok {
		return tier.QueueOwner()
	}
	return s.ID
}

// Cap is the tenant's concurrency for a function: calls at once where it calls an outside system, else invocations.
func (s *Settings) Cap(function string) int {
	return cmp.Or(s.Concurrency[function], s.Concurrency["default"], defaultConcurrency)
}

// Outside returns the tenant's service that the function calls, or nil.
func (s *Settings) Outside(function string) *Endpoint {
	if check, ok := s.Checks[function]; ok {
		return &check.Endpoint
	}
	switch {
	case function == topology.Gateway && s.Gateway != nil:
		return &s.Gateway.Endpoint
	case function == topology.Balance:
		return s.Ledger
	}
	return nil
}

// MakesCalls reports whether the function's cap counts calls to the tenant's systems.
func (s *Settings) MakesCalls(function string) bool {
	return s.Outside(function) != nil || function == topology.Webhooks
}

// Invocations caps the mapping of the tenant's queue. A function that waits on an outside system
// makes a batch's calls side by side, and so needs fewer invocations than its cap.
func (s *Settings) Invocations(function string) int {
	if tier, ok := s.Pool(); ok {
		return tier.Invocations
	}
	limit := s.Cap(function)
	if !s.MakesCalls(function) {
		return limit
	}
	// Rounding down leaves each a share that takes a full batch at once.
	return min(limit, max(MinInvocations, limit/(topology.Named(function).Batch*s.CallsPerMessage(function))))
}

// CallsPerMessage is one, unless the cap is more than a mapping's invocations can hold with a call in each message.
func (s *Settings) CallsPerMessage(function string) int {
	if _, pooled := s.Pool(); pooled {
		return 1
	}
	return 1 + (s.Cap(function)-1)/(MaxInvocations*topology.Named(function).Batch)
}

// poolShare is the part of a pool's invocations that one tenant's slow calls can occupy: a quarter.
const poolShare = 4

// Groups bounds the FIFO groups over which the tenant's messages are spread, and so the invocations that they occupy.
func (s *Settings) Groups(function string) int {
	if tier, ok := s.Pool(); ok {
		return min(s.Cap(function), tier.Invocations/poolShare)
	}
	return s.Cap(function)
}

// CallsPerInvocation is one Lambda invocation's share of the cap on outside calls.
func (s *Settings) CallsPerInvocation(function string) int {
	return max(1, s.Cap(function)/min(s.Groups(function), s.Invocations(function)))
}
