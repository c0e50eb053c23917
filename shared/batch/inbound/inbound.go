// Package inbound reads a payment file once, checks it whole, and stores it as a batch or refuses it.
package inbound

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"

	"sluice/shared/batch"
	"sluice/shared/codec"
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
// The error may be a *batch.Refusal, store.ErrKeyReused, batch.ErrTooMany or one from reading the file.
func (in *Intake) Receive(ctx context.Context, file io.Reader) (b *batch.Batch, replayed bool, err error) {
	earlier, _, err := in.earlier(ctx)
	if err != nil {
		return nil, false, err
	}
	if earlier != nil {
		sum := sha256.New()
		if _, err := io.Copy(sum, file); err != nil {
			return nil, false, err
		}
		request, err := in.requestTag(ctx, hex.EncodeToString(sum.Sum(nil)))
		if err != nil {
			return nil, false, err
		}
		return earlier, true, in.replay(ctx, earlier, request)
	}
	b = in.newBatch()
	content, err := in.check(ctx, b, file, payfile.DefaultMaxBytes)
	if err != nil {
		return nil, false, err
	}
	// Once checked, a file is accepted whether or not the client waits for it.
	return in.create(context.WithoutCancel(ctx), b, content)
}

func (in *Intake) newBatch() *batch.Batch {
	return &batch.Batch{ID: in.ID, Tenant: in.Settings.ID, Submitter: in.Submitter, CreatedAt: in.Now(), Options: in.Options}
}

// earlier returns the batch that holds the idempotency key, if any does. A refused upload gives it up.
func (in *Intake) earlier(ctx context.Context) (*batch.Batch, port.Item, error) {
	b, item, err := batch.Load(ctx, in.Store, in.Settings.ID, in.ID)
	if errors.Is(err, port.ErrNotFound) || err == nil && b.Refusal != nil {
		return nil, item, nil
	}
	return b, item, err
}

func (in *Intake) replay(ctx context.Context, earlier *batch.Batch, request uint64) error {
	if earlier.Request != request {
		return store.ErrKeyReused
	}
	return batch.Mend(ctx, in.Store, in.Settings.ID, in.ID)
}

// create stores a new batch unless its key was taken meanwhile. Content is zero for an unchecked upload.
func (in *Intake) create(ctx context.Context, b *batch.Batch, content uint64) (stored *batch.Batch, replayed bool, err error) {
	err = in.Retry(ctx, func() error {
		earlier, item, err := in.earlier(ctx)
		if err != nil {
			return err
		} else if earlier != nil {
			stored, replayed = earlier, true
			return in.replay(ctx, earlier, b.Request)
		}
		if refused, err := store.Decode[batch.Batch](item); err == nil {
			b.CreatedAt = refused.CreatedAt // its place in the list
		}
		var claim []port.Write
		if content != 0 {
			if claim, err = in.claim(ctx, content); err != nil {
				return err
			}
		}
		stored = b
		return batch.Save(ctx, in.Store, b, item, claim...)
	})
	if err == nil && stored.Open() {
		batch.Wake(ctx, in.Store, in.Settings, batch.Work{ID: in.ID, Check: stored.Upload != nil}.Job())
	}
	return stored, replayed, err
}

// claim returns the write that makes this batch the owner of its payments, or refuses a duplicate.
func (in *Intake) claim(ctx context.Context, content uint64) ([]port.Write, error) {
	key := store.KeyOf("content", in.Settings.ID, strconv.FormatUint(content, 36))
	owner, item, err := store.Peek[string](ctx, in.Table, port.Consistent, key)
	if err != nil {
		return nil, err
	}
	if *owner != "" && *owner != in.ID && !in.Options.AllowDuplicate {
		_, _, err := batch.Load(ctx, in.Store, in.Settings.ID, *owner)
		if err == nil {
			return nil, &batch.Refusal{DuplicateOf: *owner, Detail: fmt.Sprintf(
				"batch %s has the same payments; nothing was paid again. If paying them again is meant, set allow_duplicate", *owner)}
		} else if !errors.Is(err, port.ErrNotFound) {
			return nil, err
		}
	}
	return []port.Write{item.Next(codec.EncodeItem(in.ID), port.Listing{})}, nil
}

func (in *Intake) tenantKey(ctx context.Context) (*vault.Key, error) {
	return in.Vault.Key(ctx, vault.Owner{Tenant: in.Settings.ID})
}

// requestTag tells a repeat of the request from another request under the same idempotency key.
func (in *Intake) requestTag(ctx context.Context, fileSum string) (uint64, error) {
	key, err := in.tenantKey(ctx)
	if err != nil {
		return 0, err
	}
	o := in.Options
	return key.Tag("batch request", fileSum, o.Account, o.Rail, o.Initiator, strconv.FormatBool(o.SkipFaulty)), nil
}

// check reads the file, archives its payments if they may go ahead, and describes it in b.
// It returns a keyed hash of the payments.
func (in *Intake) check(ctx context.Context, b *batch.Batch, file io.Reader, maxBytes int64) (content uint64, err error) {
	key, err := in.tenantKey(ctx)
	if err != nil {
		return 0, err
	}
	lines, err := newChecker(ctx, in)
	if err != nil {
		return 0, err
	}
	b.Folder = newName(in.Now())
	chunks := &staging{Store: in.Store, batch: b}
	defer chunks.discard(context.WithoutCancel(ctx))

	sum, doomed := sha256.New(), false
	file = io.TeeReader(file, sum)
	summary, err := payfile.Read(file, payfile.Options{MaxBytes: maxBytes, Check: func(p *payfile.Payment) error {
		line, err := lines.check(ctx, p)
		if doomed = doomed || line.Fault != nil && !in.Options.SkipFaulty; err != nil || doomed {
			return err
		}
		return chunks.add(ctx, line)
	}}, nil)
	if err != nil {
		return 0, err
	} else if why := summary.Refusal(in.Options.SkipFaulty); why != "" {
		return 0, refusal(&summary, why)
	}
	if _, err := io.Copy(io.Discard, file); err != nil {
		return 0, err
	}
	request, err := in.requestTag(ctx, hex.EncodeToString(sum.Sum(nil)))
	if err != nil {
		return 0, err
	} else if b.Upload != nil && request != b.Request {
		return 0, &batch.Refusal{Detail: "the uploaded file does not have the stated sha256; upload it again"}
	}
	b.Request, b.Count, b.Faulty, b.Totals = request, summary.Count, summary.Faulty, summary.Totals
	b.Format, b.Version, b.MessageID = string(summary.Format), fmt.Sprintf("%.35s", summary.Version), fmt.Sprintf("%.35s", summary.MessageID)
	content = key.Tag("batch content", summary.Digest, lines.usedAccount())
	// The archive never forgets, so a known duplicate is kept out of it.
	if _, err := in.claim(ctx, content); err != nil {
		return 0, err
	}
	return content, chunks.archive(ctx)
}

func refusal(summary *payfile.Summary, why string) *batch.Refusal {
	r := &batch.Refusal{Detail: "nothing was paid: " + why, MoreProblems: summary.MoreProblems}
	if summary.Refusal(true) == "" {
		r.Detail += ". Correct them, or set skip_faulty to pay the others"
	}
	for _, problem := range summary.Problems {
		r.Problems = append(r.Problems, batch.FileProblem(problem))
	}
	return r
}
