package store

import (
	"context"
	"time"

	"sluice/shared/port"
	"sluice/shared/saga"
)

// Standing is what decides whether a tenant may send more.
type Standing struct {
	State   State
	Backlog int // by the sweeper's last count
	until   saga.Time
}

// standingFor is how long a process goes by what it read of a tenant, so that most requests read nothing.
const standingFor = time.Second

// Standing may be a second old.
func (s *Store) Standing(ctx context.Context, tenantID string) (*Standing, error) {
	now := s.Now()
	if known, ok := s.standings.Load(tenantID); ok && now < known.(*Standing).until {
		return known.(*Standing), nil
	}
	enrolled, err := s.StateOf(ctx, port.Consistent, tenantID)
	if err != nil {
		return nil, err
	}
	backlog, _, err := Peek[Backlog](ctx, s.Table, port.Cached, BacklogKey(tenantID))
	if err != nil {
		return nil, err
	}
	read := &Standing{enrolled.State, backlog.Total(), now.Add(standingFor)}
	s.standings.Store(tenantID, read)
	return read, nil
}

// ForgetStanding makes this process see a change at once.
func (s *Store) ForgetStanding(tenantID string) { s.standings.Delete(tenantID) }
