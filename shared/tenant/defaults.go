package tenant

import (
	"cmp"
	"time"
)

const (
	day = Duration(24 * time.Hour)

	defaultTimeout = Duration(5 * time.Second)
	// MaxTimeout leaves a step's Lambda time to record the outcome of its last call.
	MaxTimeout = Duration(20 * time.Second)
)

// Complete fills in what the file left out. It fails only for an unknown time zone.
func (s *Settings) Complete() (err error) {
	s.Name = cmp.Or(s.Name, s.ID)
	s.TimeZone = cmp.Or(s.TimeZone, "UTC")
	s.Isolation = cmp.Or(s.Isolation, Dedicated)
	s.Lanes = cmp.Or(s.Lanes, 1)
	s.MaxBacklog = cmp.Or(s.MaxBacklog, 100_000)
	s.Sanctions.MaxListAge = cmp.Or(s.Sanctions.MaxListAge, 3*day)
	s.Sanctions.ClearedFor = cmp.Or(s.Sanctions.ClearedFor, 90*day)
	if s.Mode == Live {
		s.Retention = cmp.Or(s.Retention, 1827*day) // five years, the usual anti-money-laundering period
	}
	if s.Isolation == Pooled {
		s.Tier = cmp.Or(s.Tier, Tiers[0].Name)
	}
	if s.Throttle != nil {
		s.Throttle.Burst = cmp.Or(s.Throttle.Burst, 2*s.Throttle.Rate)
	}
	if g := s.Gateway; g != nil {
		g.Timeout = cmp.Or(g.Timeout, defaultTimeout)
		g.Protocol = cmp.Or(g.Protocol, "json")
		g.KeyMemory = cmp.Or(g.KeyMemory, day)
		g.CallbackSecret = cmp.Or(g.CallbackSecret, DefaultCallbackSecret)
	}
	if s.Ledger != nil {
		s.Ledger.Timeout = cmp.Or(s.Ledger.Timeout, defaultTimeout)
	}
	for name, check := range s.Checks {
		check.Timeout = cmp.Or(check.Timeout, defaultTimeout)
		check.Deadline = cmp.Or(check.Deadline, Duration(time.Hour))
		check.CallbackSecret = cmp.Or(check.CallbackSecret, DefaultCallbackSecret)
		s.Checks[name] = check
	}
	s.zone, err = time.LoadLocation(s.TimeZone)
	return err
}
