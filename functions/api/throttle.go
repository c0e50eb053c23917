package api

import (
	"sync"

	"golang.org/x/time/rate"

	"sluice/shared/tenant"
)

// throttles does in one process what usage plans do on AWS.
type throttles struct{ byTenant sync.Map }

// planOf is nil for a dedicated tenant whose file names no throttle.
func planOf(settings *tenant.Settings) *tenant.Throttle {
	if tier, pooled := settings.Pool(); pooled {
		return new(tier.Throttle)
	}
	return settings.Throttle
}

func (s *server) throttle(settings *tenant.Settings) error {
	plan := planOf(settings)
	if !s.OneProcess || plan == nil {
		return nil
	}
	found, _ := s.throttles.byTenant.Load(settings.ID)
	limiter, _ := found.(*rate.Limiter)
	if limiter == nil || limiter.Limit() != rate.Limit(plan.Rate) || limiter.Burst() != plan.Burst {
		limiter = rate.NewLimiter(rate.Limit(plan.Rate), plan.Burst)
		s.throttles.byTenant.Store(settings.ID, limiter)
	}
	if limiter.AllowN(s.Clock.Now(), 1) {
		return nil
	}
	return s.tooMany(settings.ID, "over this tenant's request rate")
}
