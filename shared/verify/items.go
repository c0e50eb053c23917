package verify

import (
	"context"
	"slices"

	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// scanned is an item, decoded if it is a transfer, a movement or an account.
type scanned struct {
	port.Item
	Kind, Tenant, ID string

	Transfer *saga.Transfer
	Movement *ledger.Movement
	Account  *ledger.Account
	Err      error
}

func decode(item port.Item) *scanned {
	s := &scanned{Item: item}
	switch s.Kind, s.Tenant, s.ID = store.ParseKey(item.Key); s.Kind {
	case store.KindTransfer:
		s.Transfer, s.Err = store.Decode[saga.Transfer](item)
	case store.KindMovement:
		s.Movement, s.Err = store.Decode[ledger.Movement](item)
	case store.KindAccount:
		s.Account, s.Err = store.Decode[ledger.Account](item)
	}
	return s
}

func (a *Audit) scan(ctx context.Context, visit func(*scanned)) error {
	done := 0
	return a.Store.Table.Scan(ctx, func(items []port.Item) error {
		for _, item := range items {
			visit(decode(item))
		}
		done += len(items)
		a.progress("reading the table", done, 0)
		return nil
	})
}

var nouns = map[string]string{store.KindTransfer: "transfer", store.KindMovement: "movement", store.KindAccount: "account"}

func subject(key port.Key) string {
	if kind, tenant, id := store.ParseKey(key); nouns[kind] != "" {
		return nouns[kind] + " " + tenant + "/" + id
	}
	return "record " + key.Partition + " " + key.Sort
}

// checkTransfers checks what one item shows by itself.
func checkTransfers(a *Audit) check {
	return check{Item: func(s *scanned) {
		t := s.Transfer
		if s.Err != nil {
			a.found(Unreadable, subject(s.Key), "%v", s.Err)
		}
		if t == nil {
			return
		}
		a.Transfers++
		// One that owes the log a fact waits on the Active shelf, whatever its state.
		place := store.PlaceOf(s.Key, t)
		if owing := store.Active.On(s.Item) && s.Listing.Group == store.Active.Place(s.Key, 0, 0).Group; s.Listing != place && !owing {
			a.found(Shelf, subject(s.Key), "it is %s, but not on the shelf for that", t.Status())
		}
		fresh := *t
		fresh.Entries = nil
		new(ledger.Position).Book(&fresh, saga.Untouched, 0)
		if !slices.EqualFunc(t.Entries, fresh.Entries, func(x, y saga.Entry) bool { return x.Funds == y.Funds && x.Amount == y.Amount }) {
			a.found(Posting, subject(s.Key), "its statement lines do not balance its postings of %d", t.Amount)
		}
	}}
}
