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
