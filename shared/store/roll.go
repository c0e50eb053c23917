package store

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/tenant"
)

// State is where a tenant is in its life. Only the operator changes it.
type State string

// The states.
const (
	Serving   State = "active"
	Suspended State = "suspended" // its keys only read
	Draining  State = "draining"  // it takes no new transfers, accounts or deposits
	Removed   State = "removed"   // it has no keys, no money and no unfinished transfers
)

// Enrolment is what storage remembers of a tenant, whatever becomes of its file.
type Enrolment struct {
	Tenant string      `msgpack:"t"`
	Mode   tenant.Mode `msgpack:"m"`
	State  State       `msgpack:"s"`
	Since  saga.Time   `msgpack:"n"`
}

// ErrModeChanged means that a tenant's settings name another mode than its data was made in.
var ErrModeChanged = errors.New("a tenant's mode never changes")

const rollPartition = "roll/" + PlatformTenant

// EnrolmentKey names a tenant's Enrolment. All share a partition, so that they can be listed.
func EnrolmentKey(tenantID string) port.Key {
	return port.Key{Partition: rollPartition, Sort: tenantID}
}

// Enrol remembers a new tenant's mode, and checks a known one's. It precedes a tenant's first key, and so all its data.
func (s *Store) Enrol(ctx context.Context, settings *tenant.Settings) error {
	if known, err := s.checkMode(ctx, port.Consistent, settings); known || err != nil {
		return err
	}
	_, err := Amend(ctx, s, EnrolmentKey(settings.ID), func(e *Enrolment) error {
		if e.Mode == "" {
			*e = Enrolment{settings.ID, settings.Mode, Serving, s.Now()}
		}
		return e.Allows(settings)
	})
	return err
}

// CheckMode returns ErrModeChanged for settings that must not be acted on. A process reads each tenant's mode once.
func (s *Store) CheckMode(ctx context.Context, settings *tenant.Settings) error {
	_, err := s.checkMode(ctx, port.Cached, settings)
	return err
}

func (s *Store) checkMode(ctx context.Context, freshness port.Freshness, settings *tenant.Settings) (known bool, err error) {
	mode, err := s.EnrolledMode(ctx, freshness, settings.ID)
	if mode == "" {
		return false, err
	}
	return true, sameMode(mode, settings)
}

// EnrolledMode is empty for a tenant that storage has never known.
func (s *Store) EnrolledMode(ctx context.Context, freshness port.Freshness, tenantID string) (tenant.Mode, error) {
	if mode, known := s.modes.Load(tenantID); known {
		return mode.(tenant.Mode), nil
	}
	e, _, err := Peek[Enrolment](ctx, s.Table, freshness, EnrolmentKey(tenantID))
	if err != nil || e.Mode == "" {
		return "", err
	}
	s.modes.Store(tenantID, e.Mode)
	return e.Mode, nil
}

// Allows returns ErrModeChanged for settings of another mode.
func (e *Enrolment) Allows(settings *tenant.Settings) error { return sameMode(e.Mode, settings) }

func sameMode(stored tenant.Mode, settings *tenant.Settings) error {
	if stored == settings.Mode {
		return nil
	}
	return fmt.Errorf("%w: %s was made with mode %s and its file now says %s; put that back, and give the %[4]s tenant a new id",
		ErrModeChanged, settings.ID, stored, settings.Mode)
}

// StateOf reads a tenant's state.
func (s *Store) StateOf(ctx context.Context, freshness port.Freshness, tenantID string) (*Enrolment, error) {
	e, _, err := Peek[Enrolment](ctx, s.Table, freshness, EnrolmentKey(tenantID))
	if err == nil && e.State == "" {
		e.State = Serving
	}
	return e, err
}

// Roll yields every tenant that storage has ever known, by id.
func (s *Store) Roll(ctx context.Context) iter.Seq2[*Enrolment, error] {
	return Records[Enrolment](ctx, s.Table, rollPartition, "")
}
