package store

import (
	"context"
	"errors"

	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/vault"
)

// OwnerOf names the key that seals a transfer's personal data.
func OwnerOf(t *saga.Transfer) vault.Owner { return vault.Owner{Tenant: t.Tenant, Account: t.Account} }

// PreloadKeys fetches in one call the keys that the transfers need.
func (s *Store) PreloadKeys(ctx context.Context, transfers []*saga.Transfer) error {
	owners := make([]vault.Owner, len(transfers))
	for i, t := range transfers {
		owners[i] = OwnerOf(t)
	}
	return s.Vault.Preload(ctx, owners...)
}

// Details unseals a transfer's personal data.
func (s *Store) Details(ctx context.Context, t *saga.Transfer) (details payment.Details, err error) {
	err = s.Vault.Open(ctx, OwnerOf(t), t.ID, t.Sealed, &details)
	return details, err
}

// Order is the transfer as an outside system receives it. The account may be nil.
func (s *Store) Order(ctx context.Context, t *saga.Transfer, account *ledger.Account) (*payment.Order, error) {
	details, err := s.Details(ctx, t)
	order := &payment.Order{ID: t.ID, Request: payment.RequestOf(t, details), CreatedAt: t.CreatedAt.UTC()}
	if err == nil && account != nil {
		var holder ledger.Holder
		holder, err = s.Holder(ctx, account)
		order.Payer = &payment.Payer{Name: holder.Name, IBAN: holder.IBAN}
	}
	return order, err
}

// SealNote dates and seals a note for an input to carry.
func (s *Store) SealNote(ctx context.Context, t *saga.Transfer, note payment.Note) ([]byte, error) {
	key, err := s.Vault.Existing(ctx, OwnerOf(t))
	if err != nil {
		return nil, err
	}
	note.At = s.Clock.Now()
	return key.Seal(t.ID+"/note", &note), nil
}

// Notes unseals a transfer's notes, oldest first.
func (s *Store) Notes(ctx context.Context, t *saga.Transfer) ([]payment.Note, error) {
	notes := make([]payment.Note, len(t.Notes))
	for i, sealed := range t.Notes {
		if err := s.Vault.Open(ctx, OwnerOf(t), t.ID+"/note", sealed, &notes[i]); err != nil {
			return nil, err
		}
		notes[i].At = notes[i].At.UTC()
	}
	return notes, nil
}

// View unseals a transfer for showing. An erased customer's comes back without its personal data.
func (s *Store) View(ctx context.Context, t *saga.Transfer, reviewer bool) (payment.Transfer, error) {
	details, err := s.Details(ctx, t)
	view := payment.Show(t, details, reviewer)
	if view.Erased = errors.Is(err, vault.ErrErased); view.Erased {
		err = nil
	}
	return view, err
}
