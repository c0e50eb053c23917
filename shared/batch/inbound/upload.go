package inbound

import (
	"context"
	"errors"
	"time"

	"sluice/shared/batch"
	"sluice/shared/payfile"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

const (
	// MaxRequestBytes still fits a Lambda's 6 MB event once it is in base64.
	MaxRequestBytes = 4 << 20
	// MaxUploadBytes leaves the worker most of its timeout to spare.
	MaxUploadBytes = 1 << 30
	// uploadWithin is how long an upload's address works.
	uploadWithin = time.Hour
	// listedProblems keeps a refused upload's record small, and a list of repeated payments readable.
	listedProblems = 100
)

// MaxDirectBytes is the most that the platform takes as the body of a request.
func MaxDirectBytes(s *store.Store) int64 {
	if s.OneProcess {
		return payfile.MaxBytes
	}
	return MaxRequestBytes
}

func uploadName(tenant, id string) string { return Prefix + id + "." + tenant + ".upload" }

// NewUpload returns an upload's id and the address to PUT it to. Both are empty on a platform that needs none.
func NewUpload(ctx context.Context, s *store.Store, tenant string, size int64) (id, url string, err error) {
	uploader, ok := s.Files.(port.Uploader)
	if !ok {
		return "", "", nil
	}
	id = newName(s.Now())
	url, err = uploader.UploadURL(ctx, uploadName(tenant, id), size, uploadWithin)
	return id, url, err
}

var errNoUpload = &batch.Refusal{Detail: "nothing has been uploaded under that id, or it was used or left for a day; upload the file again"}

// Expect stores a batch whose uploaded file the worker will check, and otherwise behaves as Receive.
func (in *Intake) Expect(ctx context.Context, uploadID, fileSum string) (b *batch.Batch, replayed bool, err error) {
	key, err := in.tenantKey(ctx)
	if err != nil {
		return nil, false, err
	}
	b = in.newBatch()
	name := uploadName(b.Tenant, uploadID)
	b.Upload = &batch.Upload{Name: name, Initiator: key.Seal(b.ID, in.Options.Initiator)}
	b.Request = in.requestTag(key, fileSum)
	if holder, _, err := in.keyHolder(ctx); err != nil {
		return nil, false, err
	} else if holder == nil {
		if found, err := in.Files.List(ctx, name, "", 1); err != nil {
			return nil, false, err
		} else if len(found) == 0 {
			return nil, false, errNoUpload
		}
	}
	if b, replayed, err = in.create(ctx, b, noClaim); err == nil && (b.Upload == nil || b.Upload.Name != name) {
		err = in.Files.Delete(ctx, name)
	}
	return b, replayed, err
}

// CheckUpload accepts or refuses a batch's uploaded file, and deletes it. With giveUp it refuses it unread.
func CheckUpload(ctx context.Context, s *store.Store, settings *tenant.Settings, id string, giveUp bool) error {
	b, _, err := batch.Load(ctx, s, settings.ID, id)
	if errors.Is(err, port.ErrNotFound) || err == nil && b.Upload == nil {
		return batch.Mend(ctx, s, settings.ID, id)
	} else if err != nil {
		return err
	}
	in := &Intake{Store: s, Settings: settings, ID: id, Submitter: b.Submitter, Options: b.Options}
	if err := s.Vault.Open(ctx, vault.Owner{Tenant: b.Tenant}, b.ID, b.Upload.Initiator, &in.Options.Initiator); err != nil {
		return err
	}
	upload, checked := b.Upload.Name, *b
	if giveUp {
		err = &batch.Refusal{Detail: "nothing was paid: the file could not be checked in time; send it again, or split it"}
	} else {
		err = in.acceptUpload(ctx, &checked)
	}
	if refusal, ok := errors.AsType[*batch.Refusal](err); ok {
		err = in.refuseUpload(ctx, b, *refusal)
	}
	if err != nil {
		return err
	}
	return s.Files.Delete(ctx, upload)
}

func (in *Intake) acceptUpload(ctx context.Context, b *batch.Batch) error {
	file, err := in.Files.Open(ctx, b.Upload.Name)
	if errors.Is(err, port.ErrNotFound) {
		return errNoUpload
	} else if err != nil {
		return err
	}
	defer file.Close()
	d := in.newDraft(b)
	defer d.discard(context.WithoutCancel(ctx))
	if err := d.read(ctx, file, MaxUploadBytes); err != nil {
		return err
	}
	return in.conclude(ctx, b, d.claim)
}

func (in *Intake) refuseUpload(ctx context.Context, b *batch.Batch, r batch.Refusal) error {
	key, err := in.tenantKey(ctx)
	if err != nil {
		return err
	}
	listed := min(len(r.Problems), listedProblems)
	r.Problems, r.MoreProblems = r.Problems[:listed], r.MoreProblems+len(r.Problems)-listed
	b.Refusal = key.Seal(b.RefusalLabel(), &r)
	return in.conclude(ctx, b, noClaim)
}

// conclude stores the outcome of a check, unless another worker has, and keeps a cancellation made meanwhile.
func (in *Intake) conclude(ctx context.Context, b *batch.Batch, with claim) error {
	upload := b.Upload.Name
	return in.Retry(ctx, func() error {
		current, item, err := batch.Load(ctx, in.Store, b.Tenant, b.ID)
		if err != nil || current.Upload == nil || current.Upload.Name != upload {
			return err
		}
		writes, err := with(ctx)
		if err != nil {
			return err
		}
		b.Upload, b.Cancelled, b.CancelledBy = nil, current.Cancelled, current.CancelledBy
		return batch.Save(ctx, in.Store, b, item, writes...)
	})
}
