// Package index builds lists from facts, in bulk: a batch's entries for one term and one slice of time share
// an item. Pages are never changed, and a repeated fact only adds a repeat that readers drop.
package index

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"sluice/shared/codec"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// Term is what a list is of.
type Term string

// The terms that take no argument.
const (
	AllTransfers Term = "all"
	AllAccounts  Term = "accounts"
)

// OfAccount lists an account's transfers, and its statement.
func OfAccount(id string) Term { return Term("a/" + id) }

// OfStatus lists the transfers that reached a final status other than settled, which most do.
func OfStatus(status saga.Status) Term { return Term("s/" + status) }

// OfReference lists transfers by store.ReferenceTag.
func OfReference(tag uint64) Term { return Term("r/" + strconv.FormatUint(tag, 36)) }

// OfGatewayReference lists transfers by the gateway's reference.
func OfGatewayReference(reference string) Term {
	sum := sha256.Sum256([]byte(reference))
	return Term(fmt.Sprintf("g/%x", sum[:10]))
}

// slice is the span of time whose pages a reader must take together. An account's is long, so that a transfer
// and its statement line usually share one write.
func (t Term) slice() saga.Time {
	if t == AllTransfers {
		return saga.Time(0).Add(time.Second)
	}
	return saga.Time(0).Add(10 * time.Second)
}

// Entry points at an item.
type Entry struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // sets the encoding
	At       saga.Time
	ID       string
	Line     bool // a statement line, at its booking time, rather than a list entry at its creation time
}

// Newer orders entries newest first.
func Newer(a, b Entry) int { return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.ID, a.ID)) }

// pageEntries keeps a page near 80 KB.
const pageEntries = 2000

func partition(tenant string, term Term) string { return "i/" + tenant + "/" + string(term) }

func sliceKey(start saga.Time) string { return fmt.Sprintf("%014x", int64(start)) }

type pageKey struct {
	tenant string
	term   Term
	start  saga.Time
}

// Writer gathers a batch's entries. The zero value is ready.
type Writer struct {
	order []pageKey
	pages map[pageKey][]Entry
}

// Add puts an entry under a term.
func (w *Writer) Add(tenant string, term Term, entry Entry) {
	key := pageKey{tenant, term, entry.At - entry.At%term.slice()}
	if w.pages == nil {
		w.pages = map[pageKey][]Entry{}
	}
	if w.pages[key] == nil {
		w.order = append(w.order, key)
	}
	w.pages[key] = append(w.pages[key], entry)
}

// Transfer indexes a transfer's state. Opened says that it may not be in any list yet.
func (w *Writer) Transfer(t *saga.Transfer, opened bool) {
	created := Entry{At: t.CreatedAt, ID: t.ID}
	if opened {
		w.Add(t.Tenant, AllTransfers, created)
		w.Add(t.Tenant, OfAccount(t.Account), created)
		if t.ReferenceTag != 0 {
			w.Add(t.Tenant, OfReference(t.ReferenceTag), created)
		}
	}
	if t.Outcome != "" && t.Outcome != saga.Settled {
		w.Add(t.Tenant, OfStatus(t.Outcome), created)
	}
	if t.Reference != "" && t.Reference != t.ID {
		w.Add(t.Tenant, OfGatewayReference(t.Reference), created)
	}
	for _, line := range t.Entries {
		w.Add(t.Tenant, OfAccount(t.Account), Entry{At: line.At, ID: t.ID, Line: true})
		w.Add(t.Tenant, AllTransfers, Entry{At: line.At, ID: t.ID, Line: true})
	}
}

// Record indexes an account or a movement, and ignores any other item.
func (w *Writer) Record(item port.Item) error {
	switch kind, tenant, id := store.ParseKey(item.Key); kind {
	case store.KindAccount:
		account, err := store.Decode[ledger.Account](item)
		if err != nil {
			return err
		}
		w.Add(tenant, AllAccounts, Entry{At: account.CreatedAt, ID: id})
	case store.KindMovement:
		m, err := store.Decode[ledger.Movement](item)
		if err != nil {
			return err
		}
		w.Add(tenant, OfAccount(m.Account), Entry{At: m.At, ID: id, Line: true})
	}
	return nil
}

// Flush writes the pages.
func (w *Writer) Flush(ctx context.Context, table port.Table) error {
	var txs []port.Tx
	for _, key := range w.order {
		for entries := range slices.Chunk(w.pages[key], pageEntries) {
			value := codec.EncodeItem(entries)
			sum := sha256.Sum256(value)
			sort := fmt.Sprintf("%s%x", sliceKey(key.start), sum[:8])
			txs = append(txs, port.Tx{port.Overwrite(port.Key{Partition: partition(key.tenant, key.term), Sort: sort}, value)})
		}
	}
	*w = Writer{}
	return errors.Join(table.Commit(ctx, txs...)...)
}
