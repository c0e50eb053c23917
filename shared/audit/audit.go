// Package audit keeps each tenant's trail of privileged acts: a hash chain of sealed entries in the table and
// the log, pinned by signed checkpoints in the archive.
//
// An act has two entries. The first is durable before the act starts, so nothing happens unrecorded; the
// second gives its outcome.
package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"time"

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

	// GivesWay marks an act that comes in numbers. It is refused with ErrBusy rather than crowd out the others.
	GivesWay bool `json:"-" msgpack:"-"`
}

// link is a stored entry. The chain can be checked without any key.
type link struct {
	Sequence int64     `msgpack:"q"`
	At       saga.Time `msgpack:"n"`
	Open     int       `msgpack:"o,omitempty"` // about how many acts have begun and not ended; it only paces writers
	Previous []byte    `msgpack:"p"`
	Sealed   []byte    `msgpack:"s"`
}

func (l *link) hash(tenant string) []byte {
	text := binary.BigEndian.AppendUint64(append([]byte(tenant), 0), uint64(l.Sequence))
	text = binary.BigEndian.AppendUint64(text, uint64(l.At))
	sum := sha256.Sum256(append(append(text, l.Previous...), l.Sealed...))
	return sum[:]
}

// head is how far a chain has been followed.
type head struct {
	Sequence int64
	Hash     []byte
}

// follow moves a head on to the next entry, if that is what l is.
func (h *head) follow(tenant string, l *link) error {
	switch {
	case l.Sequence != h.Sequence+1:
		return broken(tenant, "entry %d is missing", h.Sequence+1)
	case !bytes.Equal(l.Previous, h.Hash):
		return broken(tenant, "entry %d or %d has been rewritten", h.Sequence, l.Sequence)
	}
	h.Sequence, h.Hash = l.Sequence, l.hash(tenant)
	return nil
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
