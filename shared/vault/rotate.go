package vault

import (
	"context"
	"errors"
	"slices"

	"sluice/shared/codec"
	"sluice/shared/port"
)

// maxGenerations keeps a tenant's key within the 4 KB that KMS wraps.
const maxGenerations = 100

// ErrWornOut means that a key has no room for another generation.
var ErrWornOut = errors.New("the key has been rotated as often as it can be")

// Rotate gives a key a new generation, which seals from now on, and wraps it afresh under its parent's newest.
// Old generations stay, because the archive cannot be sealed again. It returns how many there now are.
func (v *Vault) Rotate(ctx context.Context, owner Owner) (int, error) {
	items, err := v.table.Get(ctx, port.Consistent, owner.key())
	if err != nil {
		return 0, err
	} else if items[0].Version == 0 {
		return 0, port.ErrNotFound
	}
	v.cache.Remove(Owner{Tenant: owner.Tenant})
	key, err := v.unwrap(ctx, owner, items[0])
	if err != nil {
		return 0, err
	} else if len(key.Generations) >= maxGenerations {
		return 0, ErrWornOut
	}
	next := material{append(slices.Clone(key.Generations), randomKey()), key.TagKey}
	_, err = v.save(ctx, owner, items[0], next)
	return len(next.Generations), err
}

// Erase destroys an account's key for good. Doing it again finishes an erasure that was cut short.
func (v *Vault) Erase(ctx context.Context, owner Owner) error {
	if owner.Account == "" {
		return errors.New("only an account's key can be erased")
	}
	items, err := v.table.Get(ctx, port.Consistent, owner.key())
	if err != nil {
		return err
	} else if err := v.table.Commit(ctx, port.Tx{items[0].Next(codec.EncodeItem(stored{}), port.Listing{})})[0]; err != nil {
		return err
	}
	v.erased.Store(owner, true)
	v.cache.Remove(owner)
	if purger, ok := v.table.(port.Purger); ok {
		return purger.Purge(ctx, owner.key())
	}
	return nil
}
