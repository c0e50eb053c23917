// Package vault seals personal data by envelope encryption. The master key wraps each tenant's key, which
// wraps each account's key, which seals that customer's data. So the master key is used once for each tenant
// and process, and destroying one account's key erases one customer everywhere, the archive included.
package vault

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"sluice/shared/codec"
	"sluice/shared/port"
)

const (
	// CacheFor is how long another process may go on using a key after it is rotated or destroyed.
	CacheFor  = 5 * time.Minute
	cacheSize = 50_000
)

// Errors that no retry will cure.
var (
	ErrErased     = errors.New("the customer's personal data has been erased")
	ErrUnreadable = errors.New("sealed data cannot be opened")
	ErrMissing    = fmt.Errorf("%w: the key is missing", ErrUnreadable)
)

// Owner names a key: an account's, or with no Account the tenant's own.
type Owner struct{ Tenant, Account string }

func (o Owner) key() port.Key {
	return port.Key{Partition: "key/" + o.Tenant + "/" + o.Account, Sort: "-"}
}

// stored is an item of the key table. Erasure leaves it in place, empty.
type stored struct {
	Wrapped []byte `msgpack:"w,omitempty"`
}

// Vault finds, makes and caches keys.
type Vault struct {
	table  port.Table
	master port.Wrapper
	clock  port.Clock
	cache  *lru.Cache[Owner, *Key]
	erased sync.Map // by this process, so that a read begun earlier cannot put the key back in the cache
}

// New makes a vault over the key table.
func New(table port.Table, master port.Wrapper, clock port.Clock) *Vault {
	cache, _ := lru.New[Owner, *Key](cacheSize) // fails only for a size below one
	return &Vault{table: table, master: master, clock: clock, cache: cache}
}

func (v *Vault) cached(owner Owner) (*Key, bool) {
	key, ok := v.cache.Get(owner)
	return key, ok && v.clock.Now().Before(key.expires)
}

// Preload reads in one call the keys that a batch is about to use.
func (v *Vault) Preload(ctx context.Context, owners ...Owner) error {
	var missing []Owner
	var keys []port.Key
	seen := map[Owner]bool{}
	for _, owner := range owners {
		if _, ok := v.cached(owner); !ok && !seen[owner] {
			seen[owner] = true
			missing, keys = append(missing, owner), append(keys, owner.key())
		}
	}
	if len(keys) == 0 {
		return nil
	}
	// A key is kept for CacheFor, so one that is a moment old does as well, at half the price.
	items, err := v.table.Get(ctx, port.Cached, keys...)
	for i, item := range items {
		if item.Version > 0 {
			_, _ = v.unwrap(ctx, missing[i], item) // whoever uses this key meets the error again
		}
	}
	return err
}

// Key returns the owner's key, and makes it if there has never been one.
func (v *Vault) Key(ctx context.Context, owner Owner) (*Key, error) { return v.find(ctx, owner, true) }

// Existing returns the owner's key, or ErrMissing if there has never been one.
func (v *Vault) Existing(ctx context.Context, owner Owner) (*Key, error) {
	return v.find(ctx, owner, false)
}

func (v *Vault) find(ctx context.Context, owner Owner, create bool) (*Key, error) {
	if key, ok := v.cached(owner); ok {
		return key, nil
	}
	for {
		items, err := v.table.Get(ctx, port.Consistent, owner.key())
		switch {
		case err != nil:
			return nil, err
		case items[0].Version > 0:
			return v.unwrap(ctx, owner, items[0])
		case !create:
			return nil, ErrMissing
		}
		key, err := v.save(ctx, owner, items[0], newMaterial())
		if !errors.Is(err, port.ErrConflict) {
			return key, err
		}
	}
}

// Open unseals data into out.
func (v *Vault) Open(ctx context.Context, owner Owner, label string, sealed []byte, out any) error {
	plain, err := v.open(ctx, owner, label, sealed)
	if err != nil {
		return err
	}
	return codec.Decode(plain, out)
}

func (v *Vault) open(ctx context.Context, owner Owner, label string, sealed []byte) ([]byte, error) {
	key, err := v.Existing(ctx, owner)
	if err == nil && !key.knows(sealed) { // another process rotated it
		v.cache.Remove(owner)
		key, err = v.Existing(ctx, owner)
	}
	if err != nil {
		return nil, err
	}
	return key.open(label, sealed)
}

func (v *Vault) unwrap(ctx context.Context, owner Owner, item port.Item) (*Key, error) {
	var s stored
	if err := codec.DecodeItem(item.Value, &s); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	var plain []byte
	var err error
	switch {
	case len(s.Wrapped) == 0:
		return nil, ErrErased
	case owner.Account == "":
		plain, err = v.master.Unwrap(ctx, owner.Tenant, s.Wrapped)
	default:
		plain, err = v.open(ctx, Owner{Tenant: owner.Tenant}, item.Key.Partition, s.Wrapped)
	}
	if err != nil {
		return nil, err
	}
	var m material
	if err := codec.Decode(plain, &m); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return v.remember(owner, m)
}

func (v *Vault) save(ctx context.Context, owner Owner, was port.Item, m material) (*Key, error) {
	var s stored
	var err error
	if owner.Account == "" {
		s.Wrapped, err = v.master.Wrap(ctx, owner.Tenant, codec.Encode(m))
	} else {
		var parent *Key
		if parent, err = v.Key(ctx, Owner{Tenant: owner.Tenant}); err == nil {
			s.Wrapped = parent.Seal(was.Key.Partition, m)
		}
	}
	if err == nil {
		err = v.table.Commit(ctx, port.Tx{was.Next(codec.EncodeItem(s), port.Listing{})})[0]
	}
	if err != nil {
		return nil, err
	}
	return v.remember(owner, m)
}

func (v *Vault) remember(owner Owner, m material) (*Key, error) {
	key, err := newKey(m, v.clock.Now().Add(CacheFor))
	if err != nil {
		return nil, err
	}
	v.cache.Add(owner, key)
	if _, erased := v.erased.Load(owner); erased {
		v.cache.Remove(owner)
		return nil, ErrErased
	}
	return key, nil
}
