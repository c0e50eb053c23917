package audit

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/vault"
)

// Prefix starts the name of every checkpoint in the archive.
const Prefix = "audit/v1/"

// Checkpoint is the signed statement that a trail had reached an entry with a hash.
type Checkpoint struct {
	Tenant    string    `json:"tenant" msgpack:"t"`
	Sequence  int64     `json:"sequence" msgpack:"q"`
	Hash      string    `json:"hash" msgpack:"h"`
	At        time.Time `json:"at" msgpack:"n"`
	PublicKey []byte    `json:"public_key" msgpack:"k"`
	Signature []byte    `json:"signature" msgpack:"s"`
}

func (c *Checkpoint) statement() []byte {
	return fmt.Appendf(nil, "sluice audit checkpoint v1\n%s\n%d\n%s\n%d\n", c.Tenant, c.Sequence, c.Hash, c.At.Unix())
}

func (c *Checkpoint) name() string {
	return fmt.Sprintf("%s%s/%016d.json", Prefix, c.Tenant, c.Sequence)
}

// newestKey names a copy of the newest checkpoint in the key table, so that deleting it from the archive shows.
func newestKey(tenant string) port.Key { return port.Key{Partition: "checkpoint", Sort: tenant} }

var (
	signingKeyKey = port.Key{Partition: "signing", Sort: "audit"}
	platformOwner = vault.Owner{Tenant: store.PlatformTenant}
)

const signingLabel = "audit signing key"

func readSigningKey(ctx context.Context, s *store.Store) (key ed25519.PrivateKey, err error) {
	sealed, _, err := store.Load[[]byte](ctx, s.Keys, port.Consistent, signingKeyKey)
	if err == nil {
		err = s.Vault.Open(ctx, platformOwner, signingLabel, *sealed, (*[]byte)(&key))
	}
	return key, err
}

func signingKey(ctx context.Context, s *store.Store) (key ed25519.PrivateKey, err error) {
	err = s.Retry(ctx, func() error {
		if key, err = readSigningKey(ctx, s); !errors.Is(err, port.ErrNotFound) {
			return err
		}
		sealer, err := s.Vault.Key(ctx, platformOwner)
		if err != nil {
			return err
		}
		if _, key, err = ed25519.GenerateKey(nil); err != nil {
			return err
		}
		value := codec.EncodeItem(sealer.Seal(signingLabel, []byte(key)))
		return s.Keys.Commit(ctx, port.Tx{port.Item{Key: signingKeyKey}.Next(value, port.Listing{})})[0]
	})
	return key, err
}

// maxPerCheckpoint lets a long-neglected trail catch up in steps that fit a Lambda's time.
const maxPerCheckpoint = 100_000

// Sign checkpoints a trail's entries up to a time, if there are new ones. It signs only what continues the last checkpoint.
func Sign(ctx context.Context, s *store.Store, tenant string, upTo saga.Time) error {
	last, item, err := store.Peek[Checkpoint](ctx, s.Keys, port.Consistent, newestKey(tenant))
	if err != nil {
		return err
	}
	end := head{Sequence: last.Sequence}
	if end.Hash, err = hex.DecodeString(last.Hash); err != nil {
		return err
	}
	for l, err := range links(ctx, s, tenant, last.Sequence) {
		if err != nil {
			return err
		} else if l.At > upTo || end.Sequence-last.Sequence == maxPerCheckpoint {
			break
		} else if err := end.follow(tenant, l); err != nil {
			return err
		}
	}
	if end.Sequence == last.Sequence {
		return nil
	}
	// A checkpoint outlives the table, so it waits until a rebuild would find its entry. The earlier ones are logged.
	if newest, err := s.Table.Get(ctx, port.Consistent, EntryKey(tenant, end.Sequence)); err != nil || store.Active.On(newest[0]) {
		return err
	}
	key, err := signingKey(ctx, s)
	if err != nil {
		return err
	}
	next := Checkpoint{
		Tenant: tenant, Sequence: end.Sequence, Hash: hex.EncodeToString(end.Hash),
		At: s.Clock.Now().UTC().Truncate(time.Second), PublicKey: key.Public().(ed25519.PublicKey),
	}
	next.Signature = ed25519.Sign(key, next.statement())
	file, err := json.Marshal(&next)
	if err != nil {
		return err
	} else if err := s.Archive.Put(ctx, next.name(), bytes.NewReader(append(file, '\n'))); err != nil {
		return err
	}
	if err := s.Keys.Commit(ctx, port.Tx{item.Next(codec.EncodeItem(&next), port.Listing{})})[0]; !errors.Is(err, port.ErrConflict) {
		return err
	}
	return nil // another signer got there first
}

// SignAll signs every trail. One's trouble stops no other.
func SignAll(ctx context.Context, s *store.Store, upTo saga.Time) error {
	tenants, err := Trails(ctx, s)
	for _, tenant := range tenants {
		err = errors.Join(err, Sign(ctx, s, tenant, upTo))
	}
	return err
}
