// Package inbound reads a payment file once, checks it whole, and stores it as a batch or refuses it.
package inbound

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"sluice/shared/batch"
	"sluice/shared/payfile"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

// Intake is one request to pay a file.
type Intake struct {
	*store.Store
	Settings  *tenant.Settings
	ID        string
	Submitter string
	Options   batch.Options
}

// Receive accepts a file that comes with the request, or returns the batch that the same request made before.
// The error may be a *batch.Refusal, store.ErrKeyReused, batch.ErrTooMany, ErrNeedsUpload or one from reading the file.
func (in *Intake) Receive(ctx context.Context, file io.Reader) (b *batch.Batch, replayed bool, err error) {
	holder, _, err := in.keyHolder(ctx)
	if err != nil {
		return nil, false, err
	}
	if holder != nil {
		sum := sha256.New()
		if _, err := io.Copy(sum, file); err != nil {
			return nil, false, err
		}
		key, err := in.tenantKey(ctx)
		if err != nil {
			return nil, false, err
		}
		return holder, true, in.replay(ctx, holder, in.requestTag(key, hex.EncodeToString(sum.Sum(nil))))
	}
	d := in.newDraft(in.newBatch())
	defer d.discard(context.WithoutCancel(ctx))
	if err := d.read(ctx, file, payfile.MaxBytes); err != nil {
		return nil, false, err
	}
	// Once checked, a file is accepted whether or not the client waits for it.
	return in.create(context.WithoutCancel(ctx), d.batch, d.claim)
}

func (in *Intake) newBatch() *batch.Batch {
	return &batch.Batch{ID: in.ID, Tenant: in.Settings.ID, Submitter: in.Submitter, CreatedAt: in.Now(), Options: in.Options}
}

// keyHolder returns the batch that holds the idempotency key, if any does. A refused upload gives it up.
func (in *Intake) keyHolder(ctx context.Context) (*batch.Batch, port.Item, error) {
	b, item, err := batch.Load(ctx, in.Store, in.Settings.ID, in.ID)
	if errors.Is(err, port.ErrNotFound) || err == nil && b.Refusal != nil {
		return nil, item, nil
	}
	return b, item, err
}

func (in *Intake) replay(ctx context.Context, holder *batch.Batch, request uint64) error {
	if holder.Request != request {
		return store.ErrKeyReused
	}
	return batch.Mend(ctx, in.Store, in.Settings.ID, in.ID)
}

// A claim runs before each try to store a batch, and returns the writes that go with it.
type claim func(context.Context) ([]port.Write, error)

func noClaim(context.Context) ([]port.Write, error) { return nil, nil }

// create stores a new batch unless its key was taken meanwhile.
func (in *Intake) create(ctx context.Context, b *batch.Batch, with claim) (stored *batch.Batch, replayed bool, err error) {
	err = in.Retry(ctx, func() error {
		holder, item, err := in.keyHolder(ctx)
		if err != nil {
			return err
		} else if holder != nil {
			stored, replayed = holder, true
			return in.replay(ctx, holder, b.Request)
		}
		if refused, err := store.Decode[batch.Batch](item); err == nil {
			b.CreatedAt = refused.CreatedAt // its place in the list
		}
		writes, err := with(ctx)
		if err != nil {
			return err
		}
		stored = b
		return batch.Save(ctx, in.Store, b, item, writes...)
	})
	if err == nil && stored.Open() {
		batch.Wake(ctx, in.Store, in.Settings, batch.Work{ID: in.ID, Check: stored.Upload != nil}.Job())
	}
	return stored, replayed, err
}

func (in *Intake) tenantKey(ctx context.Context) (*vault.Key, error) {
	return in.Vault.Key(ctx, vault.Owner{Tenant: in.Settings.ID})
}

// requestTag tells a repeat of the request from another request under the same idempotency key.
func (in *Intake) requestTag(key *vault.Key, fileSum string) uint64 {
	o := in.Options
	return key.Tag("batch request", fileSum, o.Account, o.Rail, o.Initiator, fmt.Sprint(o.SkipFaulty, o.SkipDuplicates, o.AllowDuplicate))
}
