package sim

import (
	"fmt"
	"slices"
	"time"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// position is an account's money. The auditor works it out without package ledger.
type position struct {
	Available int64 `msgpack:"a"`
	Held      int64 `msgpack:"h"`
	Blocked   int64 `msgpack:"b"`
}

func (w *world) bankOf(tenant string) *bank {
	return w.banks[slices.IndexFunc(w.banks, func(b *bank) bool { return b.id() == tenant })]
}

func (w *world) auditMovement(tenant, id string) {
	if m := w.bankOf(tenant).movements[id]; m != nil {
		m.stored = true
	} else {
		w.violate("tenant %s has a movement %s that it never asked for", tenant, id)
	}
}

// recount adds up an account from the amounts that were asked for and the state that each transfer is in.
// It also returns the allowance taken, by day.
func (w *world) recount(b *bank, account string) (p position, byDay map[int32]int64) {
	for _, m := range b.movements {
		if m.account == account && m.stored {
			p.Available += m.amount
		}
	}
	byDay = map[int32]int64{}
	for _, o := range w.orders {
		if o.bank != b || o.Account != account || o.stored == nil || o.stored.Funds == saga.Untouched || o.stored.Funds == saga.Released {
			continue
		}
		byDay[o.stored.Day] += o.Amount
		p.Available -= o.Amount
		switch o.stored.Funds {
		case saga.Held:
			p.Held += o.Amount
		case saga.Frozen:
			p.Blocked += o.Amount
		case saga.Thawed:
			p.Available += o.Amount
		case saga.Refunded:
			p.Available += o.fate.returned
		}
	}
	return p, byDay
}

// auditAccount holds that a stored account agrees with its transfers and movements, and is within its bounds.
func (w *world) auditAccount(item port.Item) {
	var account struct {
		Position position `msgpack:"p"`
	}
	w.must("decoding an account", codec.DecodeItem(item.Value, &account))
	_, tenant, id := store.ParseKey(item.Key)
	b := w.bankOf(tenant)
	want, byDay := w.recount(b, id)
	if b.core != nil { // only the allowance is kept here
		want = position{}
	}
	if account.Position != want {
		w.violate("account %s/%s stands at %+v, and its transfers and movements add up to %+v", tenant, id, account.Position, want)
	} else if want.Available < 0 {
		w.violate("account %s/%s is overdrawn: %+v", tenant, id, want)
	}
	var fullestDay, fullestMonth int64
	byMonth := map[int32]int64{}
	for day, used := range byDay {
		byMonth[day/100] += used
		fullestDay, fullestMonth = max(fullestDay, used), max(fullestMonth, byMonth[day/100])
	}
	if fullestDay > b.daily || fullestMonth > b.monthly {
		w.violate("account %s/%s is past its limits of %d a day and %d a month: %v", tenant, id, b.daily, b.monthly, byDay)
	}
}

// auditHoldDay holds that allowance is taken from the bank's today, as a process that stalled may still see it.
func (w *world) auditHoldDay(o *order) {
	if day := dateOf(o.stored.Day); day < w.dateAt(o.bank, -2*time.Minute) || day > w.dateAt(o.bank, maxSkew) {
		w.violate("%v took its allowance from %s, on %s", o, day, w.dateAt(o.bank, 0))
	}
}

func dateOf(day int32) string { return fmt.Sprintf("%d-%02d-%02d", day/10_000, day/100%100, day%100) }

func (w *world) dateAt(b *bank, offset time.Duration) string {
	return w.now().Add(offset).In(b.settings.Zone()).Format(time.DateOnly)
}
