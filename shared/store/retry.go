package store

import (
	"context"
	"errors"
	"time"

	"sluice/shared/port"
)

const (
	// maxConflicts bounds the retries of one change: enough for hundreds of writers on one account.
	maxConflicts = 100
	// eagerRetries go without a pause, since the other writer has already finished.
	eagerRetries = 2
)

// ErrContended means that other writers kept winning. Nothing is lost, and the caller may try again.
var ErrContended = errors.New("too many writers on one item")

// Retry runs attempt until it returns anything but port.ErrConflict.
func (s *Store) Retry(ctx context.Context, attempt func() error) error {
	for n := range maxConflicts {
		if err := attempt(); !errors.Is(err, port.ErrConflict) {
			return err
		}
		if n < eagerRetries {
			continue
		}
		// The clock's last digits are jitter enough, and keep a simulation repeatable.
		ceiling := time.Duration(min(n*n, 200)) * 250 * time.Microsecond
		jitter := time.Duration(uint64(s.Clock.Now().UnixNano()) * 0x9E3779B97F4A7C15 >> 32)
		if err := s.Clock.Sleep(ctx, jitter%ceiling); err != nil {
			return err
		}
	}
	return ErrContended
}
