// Package lifecycle ends things safely: it suspends, drains and removes tenants, and erases customers.
package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"sluice/shared/access"
	"sluice/shared/batch"
	"sluice/shared/index"
	"sluice/shared/ledger"
	"sluice/shared/listing"
	"sluice/shared/money"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const (
	// quietBeforeRemoval outlasts a request, the API's memory of a tenant's state, and the usual lag of the lists.
	quietBeforeRemoval = time.Minute
	readAtOnce         = 500
)

// Become sets a tenant's state. Removal is refused while anything remains, and revokes every key.
func Become(ctx context.Context, s *store.Store, tenantID string, state store.State) error {
	_, err := store.Amend(ctx, s, store.EnrolmentKey(tenantID), func(e *store.Enrolment) error {
		if e.Mode == "" {
			return port.ErrNotFound
		} else if e.State == state {
			return nil
		}
		if state == store.Removed {
			if err := removable(ctx, s, e); err != nil {
				return err
			}
		}
		e.State, e.Since = state, s.Now()
		return nil
	})
	s.ForgetStanding(tenantID)
	if err != nil || state != store.Removed {
		return err
	}
	for key, err := range access.Keys(ctx, s, tenantID, "") {
		if err == nil && key.InForce(s.Now()) {
			_, err = access.Revoke(ctx, s, tenantID, key.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func removable(ctx context.Context, s *store.Store, e *store.Enrolment) error {
	switch remains, err := Remains(ctx, s, e.Tenant); {
	case err != nil:
		return err
	case remains != "":
		return &saga.Refusal{Why: "the tenant still has " + remains}
	case !s.OneProcess && (e.State == store.Serving || s.Now().Sub(e.Since) < quietBeforeRemoval):
		return &saga.Refusal{Why: "drain or suspend the tenant a minute before removing it, so that nothing is still arriving"}
	}
	return nil
}

// Remains describes the first thing found that removing a tenant would strand, or is empty.
func Remains(ctx context.Context, s *store.Store, tenantID string) (string, error) {
	unfinished := 0
	if err := s.Unfinished(ctx, tenantID, func(string) { unfinished++ }); err != nil {
		return "", err
	} else if unfinished > 0 {
		return fmt.Sprintf("unfinished transfers (%d)", unfinished), nil
	}
	if open, err := batch.Outstanding(ctx, s, tenantID); err != nil {
		return "", err
	} else if len(open) > 0 {
		return fmt.Sprintf("batches that are being sent (%d)", len(open)), nil
	}
	for window := (listing.Window{Limit: readAtOnce}); ; {
		page, err := listing.Accounts(ctx, s, tenantID, window)
		if err != nil {
			return "", err
		}
		for _, account := range page.Items {
			if funds := fundsOf(account); funds != 0 {
				return fmt.Sprintf("money (%s in account %s)", money.Format(funds, account.Currency), account.ID), nil
			}
		}
		window.After = page.Next
		if page.Next == (index.Entry{}) {
			return "", nil
		}
	}
}

func fundsOf(a *ledger.Account) int64 { return a.Position.Balance() + a.Position.Blocked }

// ErrStranded means that settings would leave a tenant's transfers or money with nothing to move them.
var ErrStranded = errors.New("work or money would be stranded")

// Objections says, by tenant, why settings cannot be the whole of a deployment's: a mode has changed, or a
// tenant with transfers or money is missing.
func Objections(ctx context.Context, s *store.Store, all []*tenant.Settings) (map[string]error, error) {
	byID := make(map[string]*tenant.Settings, len(all))
	for _, settings := range all {
		byID[settings.ID] = settings
	}
	objections := map[string]error{}
	for enrolled, err := range s.Roll(ctx) {
		if err != nil {
			return nil, err
		}
		id := enrolled.Tenant
		if byID[id] != nil {
			if err := enrolled.Allows(byID[id]); err != nil {
				objections[id] = err
			}
		} else if remains, err := Remains(ctx, s, id); err != nil {
			return nil, err
		} else if remains != "" {
			objections[id] = fmt.Errorf("%w: tenant %s has no file but still has %s; put the file back, and see sluice tenant drain", ErrStranded, id, remains)
		}
	}
	return objections, nil
}

// Check is Objections as one error.
func Check(ctx context.Context, s *store.Store, all []*tenant.Settings) error {
	objections, err := Objections(ctx, s, all)
	for _, id := range slices.Sorted(maps.Keys(objections)) {
		err = errors.Join(err, objections[id])
	}
	return err
}

// NeedsLedger returns ErrStranded if an unfinished transfer was accepted for the tenant's own ledger.
func NeedsLedger(ctx context.Context, s *store.Store, tenantID string) error {
	var ids []string
	if err := s.Unfinished(ctx, tenantID, func(id string) { ids = append(ids, id) }); err != nil {
		return err
	}
	for some := range slices.Chunk(ids, readAtOnce) {
		loaded, err := s.Transfers(ctx, port.Consistent, tenantID, some...)
		if err != nil {
			return err
		}
		for _, l := range loaded {
			if l.Err == nil && l.OutsideLedger && l.Stage != saga.StageDone {
				return fmt.Errorf("%w: tenant %s has no ledger in its file, but %s is unfinished and booked in one", ErrStranded, tenantID, l.ID)
			}
		}
	}
	return nil
}
