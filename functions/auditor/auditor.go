// Package auditor signs checkpoints of the audit trails, and raises an error for a tenant whose settings have
// changed mode, or vanished while it had transfers or money.
package auditor

import (
	"context"
	"errors"
	"time"

	"sluice/shared/audit"
	"sluice/shared/lifecycle"
	"sluice/shared/port"
	"sluice/shared/store"
)

// archivedAfter outlasts the archiver's window, so that a rebuild from the archive has every entry that is signed for.
const archivedAfter = time.Minute

// New makes the job.
func New(s *store.Store) port.Job {
	return func(ctx context.Context) error {
		signing := audit.SignAll(ctx, s, s.Now().Add(-archivedAfter))
		if s.OneProcess { // the server checks settings before it takes them
			return signing
		}
		tenants, err := s.Tenants.List(ctx)
		if err == nil {
			err = lifecycle.Check(ctx, s, tenants)
		}
		return errors.Join(signing, err)
	}
}
