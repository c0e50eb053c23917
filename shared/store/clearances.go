package store

import (
	"context"
	"strconv"

	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/tenant"
)

// clearance remembers that two people called a sanctions match false.
type clearance struct {
	Until    saga.Time `msgpack:"u"`
	Transfer string    `msgpack:"i"` // whose review cleared it
}

func clearanceKey(tenant string, m payment.Match) port.Key {
	return KeyOf("cleared", tenant, strconv.FormatUint(m.Clearance, 36))
}

// Matches lists the sanctions matches in a transfer's notes.
func (s *Store) Matches(ctx context.Context, t *saga.Transfer) (matches []payment.Match, err error) {
	notes, err := s.Notes(ctx, t)
	for _, note := range notes {
		matches = append(matches, note.Matches...)
	}
	return matches, err
}

// Clear remembers an approved transfer's matches as false, for as long as the tenant's file says.
func (s *Store) Clear(ctx context.Context, settings *tenant.Settings, t *saga.Transfer) error {
	matches, err := s.Matches(ctx, t)
	for i := 0; err == nil && i < len(matches); i++ {
		_, err = Amend(ctx, s, clearanceKey(t.Tenant, matches[i]), func(c *clearance) error {
			*c = clearance{s.Now().Add(settings.Sanctions.ClearedFor.D()), t.ID}
			return nil
		})
	}
	return err
}

// Uncleared returns the matches that no standing clearance covers.
func (s *Store) Uncleared(ctx context.Context, tenant string, matches []payment.Match) (open []payment.Match, err error) {
	for _, m := range matches {
		c, _, err := Peek[clearance](ctx, s.Table, port.Consistent, clearanceKey(tenant, m))
		if err != nil {
			return nil, err
		}
		if c.Until <= s.Now() {
			open = append(open, m)
		}
	}
	return open, nil
}
