package stage

import (
	"sluice/shared/capacity"
	"sluice/shared/tenant"
)

// Size is what a provisioned stream and table are given, as `sluice plan --rate` would size them.
func (s Settings) Size() capacity.Size { return capacity.SizeFor(float64(s.TransfersPerSecond)) }

// maxBurst is API Gateway's burst quota, which an account cannot ask to have raised.
const maxBurst = 5000

// WithinQuota lowers a throttle to the account's own, which none may exceed.
func (s Settings) WithinQuota(t tenant.Throttle) tenant.Throttle {
	return tenant.Throttle{Rate: min(t.Rate, s.AccountRequestRate), Burst: min(t.Burst, s.AccountRequestRate/2, maxBurst)}
}

// throttled gives a dedicated tenant the throttle that the stage will enforce, so that its status reports that one.
// It also reports whether that is the account's whole quota, which the other tenants would then have no share of.
func (s Settings) throttled(t *tenant.Settings) (_ *tenant.Settings, overQuota bool) {
	wanted := t.UsagePlan()
	if most := s.TenantRequestRate; most > 0 && wanted.Rate > most {
		wanted = tenant.Throttle{Rate: most, Burst: min(wanted.Burst, 2*most)}
	}
	given := s.WithinQuota(wanted)
	if _, pooled := t.Pool(); pooled || given == t.UsagePlan() {
		return t, false
	}
	lowered := *t
	lowered.Throttle = &given
	return &lowered, given != wanted
}
