// Package audit keeps each tenant's trail of privileged acts: a hash chain of sealed entries in the table and
// the log, pinned by signed checkpoints in the archive.
//
// An act has two entries. The first is durable before the act starts, so nothing happens unrecorded; the
// second gives its outcome.
package audit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"time"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/vault"
)

// The outcomes.
const (
	Begun   = "begun"
	Done    = "done"
	Refused = "refused"
	Failed  = "failed" // it may or may not have taken effect
)

// Act is who did what. It is sealed under the tenant's key.
type Act struct {
	Key     string            `json:"key,omitempty" msgpack:"k,omitempty" doc:"The API key's id. None for a command run on storage itself."`
	Holder  string            `json:"holder" msgpack:"h"`
	Person  string            `json:"person,omitempty" msgpack:"p,omitempty"`
	Action  string            `json:"action" msgpack:"a" doc:"The operation's id, or the command."`
	Target  string            `json:"target,omitempty" msgpack:"t,omitempty"`
	Detail  map[string]string `json:"detail,omitempty" msgpack:"d,omitempty"`
	Outcome string            `json:"outcome" msgpack:"o" enum:"begun,done,refused,failed"`
	Status  int               `json:"status,omitempty" msgpack:"s,omitempty" doc:"The HTTP status of the answer."`
	Begun   int64             `json:"begun,omitempty" msgpack:"b,omitempty" doc:"The entry that began this act."`
}

// link is a stored entry. The chain can be checked without any key.
type link struct {
	Sequence int64     `msgpack:"q"`
	At       saga.Time `msgpack:"n"`
	Previous []byte    `msgpack:"p"`
	Sealed   []byte    `msgpack:"s"`
}

func (l *link) hash(tenant string) []byte {
	text := binary.BigEndian.AppendUint64(append([]byte(tenant), 0), uint64(l.Sequence))
	text = binary.BigEndian.AppendUint64(text, uint64(l.At))
	sum := sha256.Sum256(append(append(text, l.Previous...), l.Sealed...))
	return sum[:]
}

// head is the end of a chain, on which writers take turns. It is derived, so a rebuild need not restore it.
type head struct {
	Sequence int64  `msgpack:"q"`
	Hash     []byte `msgpack:"h"`
}

const label = "audit"

// EntryKey names an entry of a tenant's trail. The first is 1.
func EntryKey(tenant string, sequence int64) port.Key {
	return port.Key{Partition: "audit/" + tenant, Sort: fmt.Sprintf("%016d", sequence)}
}

func links(ctx context.Context, s *store.Store, tenant string, after int64) iter.Seq2[*link, error] {
	from := EntryKey(tenant, after)
	return store.Records[link](ctx, s.Table, from.Partition, from.Sort)
}

func readHead(ctx context.Context, s *store.Store, tenant string) (*head, port.Item, error) {
	end, item, err := store.Peek[head](ctx, s.Table, port.Consistent, store.KeyOf("audithead", tenant, ""))
	if err != nil || item.Version > 0 {
		return end, item, err
	}
	newest, err := s.Table.Query(ctx, port.Range{Partition: EntryKey(tenant, 0).Partition, Descending: true, Limit: 1})
	if err != nil || len(newest) == 0 {
		return end, item, err
	}
	last, err := store.Decode[link](newest[0])
	if err != nil {
		return nil, item, err
	}
	return &head{last.Sequence, last.hash(tenant)}, item, nil
}

// Record adds an entry to a tenant's trail, or to store.PlatformTenant's, and returns its number once it is logged.
func Record(ctx context.Context, s *store.Store, tenant string, act Act) (int64, error) {
	key, err := s.Vault.Key(ctx, vault.Owner{Tenant: tenant})
	if err != nil {
		return 0, err
	}
	next := link{Sealed: key.Seal(label, &act)}
	var write port.Write
	err = s.Retry(ctx, func() error {
		end, item, err := readHead(ctx, s, tenant)
		if err != nil {
			return err
		} else if err := logEntry(ctx, s, tenant, end.Sequence); err != nil {
			return err
		}
		next.Sequence, next.At, next.Previous = end.Sequence+1, s.Now(), end.Hash
		place := EntryKey(tenant, next.Sequence)
		write = port.Item{Key: place}.Next(codec.EncodeItem(&next), store.Active.Place(place, next.At.Add(saga.AnswerWithin), next.At))
		return s.Table.Commit(ctx, port.Tx{write, item.Next(codec.EncodeItem(&head{next.Sequence, next.hash(tenant)}), port.Listing{})})[0]
	})
	if err != nil {
		return 0, err
	}
	return next.Sequence, s.Settle(ctx, write.Item)
}

// logEntry logs an entry whose writer has not yet. The next is stored only afterwards, so a rebuild finds no gap.
func logEntry(ctx context.Context, s *store.Store, tenant string, sequence int64) error {
	items, err := s.Table.Get(ctx, port.Consistent, EntryKey(tenant, sequence))
	if err != nil {
		return err
	}
	return s.Settle(ctx, items...)
}

// Around records an act, does it, and records the outcome that do leaves in it. If the first entry cannot be
// stored, do is not run. If the second cannot, the act stands, and the trail shows it as begun.
func Around(ctx context.Context, s *store.Store, tenant string, act Act, do func(*Act) error) (err error) {
	act.Outcome = Begun
	if act.Begun, err = Record(ctx, s, tenant, act); err != nil {
		return fmt.Errorf("nothing was done, because the audit trail cannot be written: %w", err)
	}
	act.Outcome = Done
	if err = do(&act); err != nil && act.Outcome == Done {
		act.Outcome = Failed
	}
	if _, unrecorded := Record(context.WithoutCancel(ctx), s, tenant, act); unrecorded != nil {
		s.Logger.ErrorContext(ctx, "an act's outcome is missing from the audit trail", "tenant", tenant, "begun", act.Begun, "error", unrecorded)
		s.Metrics.Count(port.Errors, tenant, 1)
	}
	return err
}

// Entry is an entry as it is exported.
type Entry struct {
	Sequence int64     `json:"sequence"`
	At       time.Time `json:"at"`
	Act
	Previous string `json:"previous" doc:"The hash of the entry before."`
	Hash     string `json:"hash"`
}

// Entries yields a trail oldest first, from the entry that follows after. An error ends it.
func Entries(ctx context.Context, s *store.Store, tenant string, after int64) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for l, err := range links(ctx, s, tenant, after) {
			var entry *Entry
			if err == nil {
				entry = &Entry{Sequence: l.Sequence, At: l.At.UTC(), Previous: hex.EncodeToString(l.Previous), Hash: hex.EncodeToString(l.hash(tenant))}
				err = s.Vault.Open(ctx, vault.Owner{Tenant: tenant}, label, l.Sealed, &entry.Act)
			}
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// Trails names every trail: the platform's, and those of all the tenants that there have ever been.
func Trails(ctx context.Context, s *store.Store) ([]string, error) {
	tenants := []string{store.PlatformTenant}
	for enrolled, err := range s.Roll(ctx) {
		if err != nil {
			return nil, err
		}
		tenants = append(tenants, enrolled.Tenant)
	}
	return tenants, nil
}

// ErrBroken marks a trail that has been rewritten, cut short or damaged.
var ErrBroken = errors.New("the audit trail is broken")

func broken(tenant, format string, args ...any) error {
	return fmt.Errorf("%w: %s: %s", ErrBroken, tenant, fmt.Sprintf(format, args...))
}
