package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// books is what accounts say of themselves, and what their transfers and movements add up to.
type books struct {
	stated map[port.Key]*ledger.Position
	summed ledger.Books[port.Key]
}

func accountOf(s *scanned) (key port.Key, counts bool) {
	switch {
	case s.Transfer != nil:
		return store.KeyOf(store.KindAccount, s.Tenant, s.Transfer.Account), s.Transfer.Funds != saga.Untouched
	case s.Movement != nil:
		return store.KeyOf(store.KindAccount, s.Tenant, s.Movement.Account), true
	}
	return key, false
}

func add(tally *ledger.Tally, s *scanned) {
	if s.Transfer != nil {
		tally.AddTransfer(s.Transfer)
	} else {
		tally.AddMovement(s.Movement)
	}
}

func checkAccounts(a *Audit) check {
	b := books{map[port.Key]*ledger.Position{}, ledger.Books[port.Key]{}}
	return check{
		Item: func(s *scanned) {
			if key, counts := accountOf(s); counts {
				add(b.summed.Of(key), s)
			} else if s.Account != nil {
				a.Accounts++
				b.stated[s.Key] = new(s.Account.Position)
				b.summed.Of(s.Key)
			}
		},
		Finish: func(ctx context.Context) error {
			maps.DeleteFunc(b.summed, func(key port.Key, tally *ledger.Tally) bool { return len(compare(b.stated[key], tally)) == 0 })
			suspects := slices.SortedFunc(maps.Keys(b.summed), func(x, y port.Key) int { return cmp.Compare(x.Partition, y.Partition) })
			b = books{}
			if len(suspects) == 0 {
				return nil
			}
			return a.recheck(ctx, suspects)
		},
	}
}

// recheck adds the suspects up again, between two reads of each. Every posting writes its account, so one whose
// version stood still was summed exactly. One that moved can still be held to the statement that it had at first.
func (a *Audit) recheck(ctx context.Context, suspects []port.Key) error {
	before, err := a.Store.Table.Get(ctx, port.Consistent, suspects...)
	if err != nil {
		return err
	}
	b := books{map[port.Key]*ledger.Position{}, ledger.Books[port.Key]{}}
	for _, item := range before {
		tally := b.summed.Of(item.Key)
		if s := decode(item); s.Account != nil {
			b.stated[item.Key], tally.UpTo = &s.Account.Position, max(1, s.Account.Position.BookedAt)
		}
	}
	err = a.scan(ctx, func(s *scanned) {
		if key, counts := accountOf(s); counts && b.summed[key] != nil {
			add(b.summed[key], s)
		}
	})
	if err != nil {
		return err
	}
	after, err := a.Store.Table.Get(ctx, port.Consistent, suspects...)
	for i, item := range after {
		busy := item.Version != before[i].Version
		if busy {
			a.Busy++
		}
		for _, d := range compare(b.stated[item.Key], b.summed[item.Key]) {
			if !busy || d.Kind == Statement || d.Kind == Overdrawn {
				a.found(d.Kind, subject(item.Key), "%s", d.Detail)
			}
		}
	}
	return err
}

func compare(stated *ledger.Position, tally *ledger.Tally) (found []Discrepancy) {
	unless := func(ok bool, kind Kind, format string, args ...any) {
		if !ok {
			found = append(found, Discrepancy{Kind: kind, Detail: fmt.Sprintf(format, args...)})
		}
	}
	summed := &tally.Position
	if stated == nil {
		unless(summed.Held == 0, OrphanHold, "it does not exist, but transfers hold %d of it", summed.Held)
		unless(false, Balance, "it does not exist, but has postings that leave %d available", summed.Available)
		return found
	}
	unless(stated.Available >= 0, Overdrawn, "%d is available", stated.Available)
	unless(stated.Available == summed.Available && stated.Blocked == summed.Blocked, Balance,
		"it has %d available and %d blocked, but its postings leave %d and %d", stated.Available, stated.Blocked, summed.Available, summed.Blocked)
	unless(stated.Held == summed.Held, OrphanHold, "it has %d held, but its transfers hold %d", stated.Held, summed.Held)
	unless(tally.Chains(stated.Balance()), Statement, "its lines do not lead, balance by balance, from zero to %d", stated.Balance())
	today := max(stated.Day, summed.Day)
	for _, usage := range slices.Concat(stated.Usage, summed.Usage) {
		limit := tenant.Limit{Channel: usage.Channel, Rail: usage.Rail}
		day, month := stated.Used(limit, today)
		if wantDay, wantMonth := summed.Used(limit, today); day != wantDay || month != wantMonth {
			unless(false, LimitUsage, "%s over %s has used %d of the day and %d of the month, but its transfers add up to %d and %d",
				usage.Channel, usage.Rail, day, month, wantDay, wantMonth)
			break
		}
	}
	return found
}
