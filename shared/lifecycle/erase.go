package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sluice/shared/index"
	"sluice/shared/ledger"
	"sluice/shared/listing"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

// Close closes an account that is about to be saved, unless it has funds.
func Close(a *ledger.Account) error {
	if fundsOf(a) != 0 {
		return &saga.Refusal{Why: "the account still has available, held or blocked funds"}
	}
	a.State = ledger.Closed
	return nil
}

// Erase closes an account and destroys its key, which leaves its customer's personal data unreadable wherever
// it is stored. The account need not exist: a transfer from an unknown one is sealed too.
func Erase(ctx context.Context, s *store.Store, settings *tenant.Settings, accountID string) error {
	owner := vault.Owner{Tenant: settings.ID, Account: accountID}
	switch _, err := s.Vault.Existing(ctx, owner); {
	case errors.Is(err, vault.ErrMissing):
		return port.ErrNotFound
	case errors.Is(err, vault.ErrErased): // an erasure that was cut short is finished below
	case err != nil:
		return err
	default:
		if err := closeForErasure(ctx, s, settings, accountID); err != nil {
			return err
		}
	}
	return s.Retry(ctx, func() error { return s.Vault.Erase(ctx, owner) })
}

func closeForErasure(ctx context.Context, s *store.Store, settings *tenant.Settings, accountID string) error {
	lastTransfer, err := lastFinished(ctx, s, settings.ID, accountID)
	if err != nil {
		return err
	}
	retained := func(lastActive saga.Time) error {
		if until := lastActive.Add(settings.Retention.D()); settings.Retention > 0 && until > s.Now() {
			return &saga.Refusal{Why: "the tenant's retention keeps this customer's data until " + until.UTC().Format(time.RFC3339)}
		}
		return nil
	}
	// Once closed, the account takes no deposit and no hold, so nothing that needs the key can start.
	_, err = s.ChangeAccount(ctx, settings.ID, accountID, func(a *ledger.Account) error {
		return cmp.Or(Close(a), retained(max(lastTransfer, a.CreatedAt, a.Position.BookedAt)))
	})
	if errors.Is(err, port.ErrNotFound) {
		return retained(lastTransfer)
	}
	return err
}

// lastFinished is when the account's newest transfer was accepted. It refuses if any is unfinished.
func lastFinished(ctx context.Context, s *store.Store, tenantID, accountID string) (last saga.Time, err error) {
	unfinished := map[string]bool{}
	if err := s.Unfinished(ctx, tenantID, func(id string) { unfinished[id] = true }); err != nil {
		return 0, err
	}
	for entry, err := range listing.Indexed(ctx, s, index.Query{Tenant: tenantID, Term: index.OfAccount(accountID)}) {
		if err != nil {
			return 0, err
		} else if unfinished[entry.ID] {
			return 0, &saga.Refusal{Why: "the account's transfer " + entry.ID + " is unfinished"}
		}
		last = max(last, entry.At)
	}
	return last, nil
}
