package store

import (
	"context"
	"errors"

	"sluice/shared/port"
	"sluice/shared/saga"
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
