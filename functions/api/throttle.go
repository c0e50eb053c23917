package api

import (
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"sluice/shared/port"
	"sluice/shared/tenant"
)

// throttles does in one process what usage plans do on AWS.
type throttles struct{ byTenant sync.Map }

func (s *server) throttle(settings *tenant.Settings) error {
	plan := settings.Throttle
	if tier, pooled := settings.Pool(); pooled {
		plan = &tier.Throttle
	}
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
	s.Metrics.Count(port.Throttled, settings.ID, 1)
	return retryLater(http.StatusTooManyRequests, "over this tenant's request rate")
}
