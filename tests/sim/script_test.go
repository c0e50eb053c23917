package sim

import (
	"fmt"
	"testing"
	"time"

	"sluice/shared/saga"
)

const opening = 100_000

// story plays a script in calm weather, with funded accounts, and then the auditor's ending.
func story(t *testing.T, adjust func(*bank), script func(w *world, b *bank)) *world {
	t.Helper()
	w := newWorld(t, 1, nil)
	b := w.addBank("alpha", "UTC", adjust)
	w.addBank("beta", "UTC", nil)
	err := w.play(func() {
		w.list(alwaysListed)
		for _, each := range w.banks {
			w.move(each, accounts[0], opening)
		}
		script(w, b)
		w.weather, w.aim, w.trap = weather{}, "", nil
		clear(w.silenced)
		clear(b.outages)
		w.finish()
	})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// placeMany sends orders side by side, and returns once all are accepted.
func (w *world) placeMany(b *bank, n int) (orders []*order) {
	for i := range n {
		o := w.newOrder(b, int64(100+i))
		orders = append(orders, o)
		w.later("client", 0, func() { w.place(o) })
	}
	w.await(time.Hour, "accepted", func(o *order) bool { return o.accepted }, orders...)
	return orders
}

func (w *world) await(within time.Duration, what string, holds func(*order) bool, orders ...*order) {
	for _, o := range orders {
		for until := w.elapsed + within; !holds(o); w.sleep(within / 200) {
			if w.elapsed > until {
				w.violate("%v is %s, and not %s within %v", o, o.status(), what, within)
			}
		}
	}
}

func (w *world) awaitStatus(within time.Duration, status saga.Status, orders ...*order) {
	w.await(within, string(status), func(o *order) bool { return o.status() == status }, orders...)
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		w.violate(format, args...)
	}
}

// outcome is what must not depend on faults: each transfer's status, and the balances.
func (w *world) outcome() string {
	var statuses []saga.Status
	for _, o := range w.orders {
		statuses = append(statuses, o.status())
	}
	balance, _ := w.recount(w.banks[0], accounts[0])
	return fmt.Sprint(statuses, balance)
}

// atEveryOccasion plays a script once for each occasion on which the fault could strike the functions, until
// they run out, and compares each outcome with that of a clean run.
func atEveryOccasion(t *testing.T, f fault, functions []string, script func(*world, *bank)) {
	t.Helper()
	clean := story(t, nil, script).outcome()
	for n := 0; ; n++ {
		set := &trap{fault: f, functions: functions, spares: n}
		w := story(t, nil, func(w *world, b *bank) {
			w.trap = set
			script(w, b)
		})
		if got := w.outcome(); got != clean {
			t.Fatalf("%s on occasion %d ends in %s, and a clean run in %s", faults[f].name, n, got, clean)
		} else if set.spares >= 0 && n < 5 {
			t.Fatalf("%s had only %d occasions", faults[f].name, n)
		} else if set.spares >= 0 {
			return
		}
	}
}
