package api

import (
	"golang.org/x/time/rate"

	"sluice/shared/tenant"
)

// planOf is nil for a dedicated tenant whose file names no throttle.
func planOf(settings *tenant.Settings) *tenant.Throttle {
	if tier, pooled := settings.Pool(); pooled {
		return new(tier.Throttle)
	}
	return settings.Throttle
}

// throttle does in one process what usage plans do on AWS.
func (s *server) throttle(settings *tenant.Settings) error {
	plan := planOf(settings)
	if !s.OneProcess || plan == nil {
		return nil
	}
	current := &s.gateOf(settings.ID).limiter
	if old := current.Load(); old == nil || old.Limit() != rate.Limit(plan.Rate) || old.Burst() != plan.Burst {
		current.CompareAndSwap(old, rate.NewLimiter(rate.Limit(plan.Rate), plan.Burst))
	}
	if current.Load().AllowN(s.Clock.Now(), 1) {
		return nil
	}
	return s.tooMany(settings.ID, "over this tenant's request rate")
}
