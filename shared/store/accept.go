package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"strconv"

	"sluice/shared/codec"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// DeriveID makes an id from a tenant and an idempotency key, so that one conditional put is the duplicate
// check, for ever.
func DeriveID(prefix, tenant, key string) string {
	sum := sha256.Sum256([]byte(prefix + "\x00" + tenant + "\x00" + key))
	return prefix + "_" + idEncoding.EncodeToString(sum[:16])
}

// TransferID is the id of the transfer that an idempotency key names.
func TransferID(tenant, key string) string { return DeriveID("tr", tenant, key) }

// Submission is a normalized request and where it came from.
type Submission struct {
	payment.Request
	Key       string // the idempotency key
	Submitter string
	Batch     string
	Position  int  // in the batch
	Withdrawn bool // store it cancelled, so that nobody can accept it later
	Trace     string
}

// Acceptance is the answer to a submission. Err is ErrKeyReused, a *payment.FieldError, vault.ErrErased,
// or a fault after which the same submission should be made again.
type Acceptance struct {
	Transfer *saga.Transfer
	Replayed bool
	Err      error
}

// Accept stores and logs new transfers, and answers repeats with the transfer as it now stands.
func (s *Store) Accept(ctx context.Context, settings *tenant.Settings, submissions ...Submission) []Acceptance {
	results := make([]Acceptance, len(submissions))
	var txs []port.Tx
	var written []int
	out, now := s.Outbox(), s.Now()
	for i := range submissions {
		t, err := s.Draft(ctx, settings, &submissions[i], now+saga.Time(i))
		results[i].Err = err
		if err == nil {
			key := KeyOf(KindTransfer, t.Tenant, t.ID)
			place := Owing(key, t.CreatedAt)
			results[i].Transfer = t
			txs, written = append(txs, port.Tx{port.Item{Key: key}.Next(codec.EncodeItem(t), place)}), append(written, i)
		}
	}
	for n, err := range s.Table.Commit(ctx, txs...) {
		r := &results[written[n]]
		r.Err = err
		if err == nil {
			out.Transfer(ctx, txs[n][0].Item, r.Transfer, true)
			s.Metrics.Count(port.Accepted, settings.ID, 1)
		}
	}
	for i := range results {
		if mayBeRepeat(results[i].Err) {
			if repeat := s.repeat(ctx, out, settings.ID, &submissions[i]); !errors.Is(repeat.Err, port.ErrNotFound) {
				results[i] = repeat
			}
		}
	}
	if err := out.Flush(ctx); err != nil {
		for i := range results {
			results[i].Err = cmp.Or(results[i].Err, err)
		}
	}
	return results
}

// Draft makes the transfer that a submission would start, and stores nothing but the account's key.
func (s *Store) Draft(ctx context.Context, settings *tenant.Settings, sub *Submission, now saga.Time) (*saga.Transfer, error) {
	executeAt, err := sub.ExecuteAt(settings, now.UTC())
	if err != nil {
		return nil, err
	}
	key, err := s.Vault.Key(ctx, vault.Owner{Tenant: settings.ID, Account: sub.Account})
	if err != nil {
		return nil, err
	}
	destination := sub.Payee.Destination()
	t := &saga.Transfer{
		ID: TransferID(settings.ID, sub.Key), Tenant: settings.ID, Account: sub.Account,
		Amount: sub.Amount, Currency: sub.Currency, Channel: sub.Channel, Rail: sub.Rail,
		PayeeTag:    key.Tag(destination),
		Fingerprint: key.Tag(destination, strconv.FormatInt(sub.Amount, 10), sub.Reference),
		Submitter:   sub.Submitter, Batch: sub.Batch, Position: sub.Position, Trace: sub.Trace,
		CreatedAt: now, ExecuteOn: sub.ExecuteOn, ExecuteAt: executeAt, OutsideLedger: settings.Ledger != nil,
		Lane: laneOf(sub.Account, settings.Lanes),
	}
	t.Sealed = key.Seal(t.ID, &sub.Details)
	if sub.Reference != "" {
		if t.ReferenceTag, err = s.ReferenceTag(ctx, settings.ID, sub.Reference); err != nil {
			return nil, err
		}
	}
	t.Begin()
	if sub.Withdrawn {
		_, err = t.Apply(&saga.Input{Kind: saga.Cancel}, now)
	}
	return t, err
}

// ReferenceTag is the keyed hash by which a tenant's reference is searched.
func (s *Store) ReferenceTag(ctx context.Context, tenant, reference string) (uint64, error) {
	key, err := s.Vault.Key(ctx, vault.Owner{Tenant: tenant})
	if err != nil {
		return 0, err
	}
	return key.Tag(reference), nil
}

// mayBeRepeat includes refusals, since a repeat is answered even on the day after its execute_on.
func mayBeRepeat(err error) bool {
	_, refused := errors.AsType[*payment.FieldError](err)
	return refused || errors.Is(err, port.ErrConflict) || errors.Is(err, vault.ErrErased)
}

func (s *Store) repeat(ctx context.Context, out *Outbox, tenant string, sub *Submission) Acceptance {
	t, item, err := Load[saga.Transfer](ctx, s.Table, port.Consistent, KeyOf(KindTransfer, tenant, TransferID(tenant, sub.Key)))
	if err != nil {
		return Acceptance{Err: err}
	}
	details, err := s.Details(ctx, t)
	erased := errors.Is(err, vault.ErrErased) // then only what is in the clear can be compared
	if err != nil && !erased {
		return Acceptance{Err: err}
	}
	if t.Account != sub.Account || t.Amount != sub.Amount || t.Currency != sub.Currency || t.Channel != sub.Channel ||
		t.Rail != sub.Rail || t.ExecuteOn != sub.ExecuteOn || !erased && !details.Equal(&sub.Details) {
		return Acceptance{Err: ErrKeyReused}
	}
	// The first request may have died between the table and the log.
	if Active.On(item) {
		out.Transfer(ctx, item, t, !t.Checked())
	}
	return Acceptance{Transfer: t, Replayed: true}
}
