package store

import (
	"context"
	"errors"

	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/vault"
)

// Loaded is a transfer as read. Err is port.ErrNotFound or ErrCorrupt.
type Loaded struct {
	*saga.Transfer
	Item port.Item
	Err  error
}

// Transfers reads a tenant's transfers, one result for each id.
func (s *Store) Transfers(ctx context.Context, freshness port.Freshness, tenant string, ids ...string) ([]Loaded, error) {
	keys := make([]port.Key, len(ids))
	for i, id := range ids {
		keys[i] = KeyOf(KindTransfer, tenant, id)
	}
	items, err := s.Table.Get(ctx, freshness, keys...)
	loaded := make([]Loaded, len(items))
	for i, item := range items {
		loaded[i].Item = item
		loaded[i].Transfer, loaded[i].Err = Decode[saga.Transfer](item)
	}
	return loaded, err
}

// Show reads transfers in order to show them: an outcome reaches the log before anyone hears of it.
// An id that does not exist gives nil.
func (s *Store) Show(ctx context.Context, freshness port.Freshness, tenant string, ids ...string) ([]*saga.Transfer, error) {
	loaded, err := s.Transfers(ctx, freshness, tenant, ids...)
	if err != nil {
		return nil, err
	}
	out, transfers := s.Outbox(), make([]*saga.Transfer, len(ids))
	for i, l := range loaded {
		if errors.Is(l.Err, port.ErrNotFound) {
			continue
		} else if l.Err != nil {
			return nil, l.Err
		}
		if Owes(l.Item, l.Transfer) {
			out.Transfer(ctx, l.Item, l.Transfer, false)
		}
		transfers[i] = l.Transfer
	}
	return transfers, out.Flush(ctx)
}

// ShowOne is Show for one transfer, or port.ErrNotFound.
func (s *Store) ShowOne(ctx context.Context, freshness port.Freshness, tenant, id string) (*saga.Transfer, error) {
	found, err := s.Show(ctx, freshness, tenant, id)
	if err != nil {
		return nil, err
	} else if found[0] == nil {
		return nil, port.ErrNotFound
	}
	return found[0], nil
}

// AwaitRest returns once the transfer is at rest and logged, or ctx ends. Only then is the transfer nil.
func (s *Store) AwaitRest(ctx context.Context, tenant, id string) (*saga.Transfer, error) {
	for key := KeyOf(KindTransfer, tenant, id); ; {
		items, err := s.Table.Get(ctx, port.Consistent, key)
		if err == nil && !Active.On(items[0]) {
			t, err := Decode[saga.Transfer](items[0])
			if err != nil || AtRest(t) || t.Outcome != "" {
				return t, err
			}
		}
		if err == nil {
			err = s.Table.AwaitMove(ctx, items[0])
		}
		if ctx.Err() != nil {
			return nil, nil // the wait is over, which is no fault
		} else if err != nil {
			return nil, err
		}
	}
}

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
