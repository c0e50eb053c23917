package sim

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	protocol "sluice/shared/bank"
	"sluice/shared/batch"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/webhook"
)

const (
	// restWithin outlasts the longest that a gateway stays pending, and every webhook retry.
	restWithin = 14 * 24 * time.Hour
	// maxVisits is how often people may have to come back to one transfer. They choose what to do at random.
	maxVisits = 40
)

// finish waits, with the faults over, for everything to come to rest where a person can see it. It then has people
// end what is left, and audits the result.
func (w *world) finish() {
	for visits := 0; ; visits++ {
		w.awaitRest()
		open := slices.DeleteFunc(slices.Clone(w.orders), func(o *order) bool {
			return o.stored == nil || isFinal(o.status()) && !o.stored.IsStalled()
		})
		if len(open) == 0 && w.deadLetters() == 0 {
			break
		} else if visits == maxVisits {
			w.violate("people cannot end %v, or clear %d dead letters", open, w.deadLetters())
		}
		if visits == 0 {
			w.auditWaiting(open)
		}
		w.later("operator", w.upTo(100*time.Millisecond), w.redrive)
		for _, o := range open {
			w.later("person", w.upTo(100*time.Millisecond), func() { w.attend(o) })
		}
	}
	w.auditEnd()
	w.verify()
}

func (w *world) deadLetters() (n int) {
	for _, m := range w.mappings {
		depth, _ := w.queues.Depth(context.Background(), m.queue) // it exists
		n += depth.Dead
	}
	return n
}

// awaitRest returns when nothing is under way, and nothing that is stored waits for the sweeper.
func (w *world) awaitRest() {
	began := w.elapsed
	for nap := time.Second; ; nap = min(nap*3/2, 6*time.Hour) {
		w.sleep(nap)
		if w.underway == 0 && !w.table.Any(waitsForSweeper) {
			w.sleep(time.Minute) // for the listing index
			return
		} else if w.elapsed-began > restWithin {
			var waiting []port.Key
			for _, item := range w.table.All() {
				if waitsForSweeper(item) {
					waiting = append(waiting, item.Key)
				}
			}
			w.violate("%d deliveries and the items %v never come to rest", w.underway, waiting)
		}
	}
}

func waitsForSweeper(item port.Item) bool {
	if !strings.HasPrefix(item.Key.Partition, "batches/") {
		return store.Active.On(item) || store.Parked.On(item) || store.Scheduled.On(item) || webhook.Undelivered.On(item)
	}
	open, err := store.Decode[[]batch.Work](item)
	return err == nil && len(*open) > 0 || store.Active.On(item)
}

// auditWaiting holds that each open transfer is on a list that a person reads.
func (w *world) auditWaiting(open []*order) {
	lists := map[*bank][]transferView{}
	for _, o := range open {
		if lists[o.bank] == nil {
			lists[o.bank] = slices.Concat(listAll[transferView](w, o.bank.as(0), "/v1/reviews?limit=100"),
				listAll[transferView](w, o.bank.as(0), "/v1/exceptions?limit=100"))
		}
		if !slices.ContainsFunc(lists[o.bank], func(view transferView) bool { return view.ID == o.id }) {
			w.violate("%v is left where nobody sees it: %s", o, describe(o.stored))
		}
	}
}

func (w *world) auditEnd() {
	for _, b := range w.banks {
		unlisted := slices.DeleteFunc(w.ordersOf(b), func(o *order) bool { return o.stored == nil })
		for _, view := range listAll[transferView](w, b.as(0), "/v1/transfers?limit=100") {
			i := slices.IndexFunc(unlisted, func(o *order) bool { return o.id == view.ID })
			if i < 0 {
				w.violate("%s lists %s twice, or it is not its own", b.id(), view.ID)
				return
			}
			w.see(unlisted[i], view)
			unlisted = slices.Delete(unlisted, i, i+1)
		}
		if len(unlisted) > 0 {
			w.violate("%v are missing from the list of transfers", unlisted)
		}
		w.auditBalances(b)
		w.auditStatistics(b)
	}
	for _, f := range w.paymentFiles {
		w.auditFile(f)
	}
	for _, o := range w.orders {
		w.auditOutcome(o)
	}
	if names, _ := w.files.List(context.Background(), store.QuarantinePrefix, "", 1); len(names) > 0 && !w.quarantineExpected {
		w.violate("a sound record was quarantined as %s", names[0])
	}
}

func (w *world) auditBalances(b *bank) {
	for id, m := range b.movements {
		if m.accepted && !m.stored {
			w.violate("movement %s of %s was answered 201 and is lost", id, b.id())
		}
	}
	for _, account := range accounts {
		var shown position
		w.decode(w.expect(w.insist(b.as(0), "GET /v1/accounts/"+account, nil), http.StatusOK), &shown)
		want, _ := w.recount(b, account)
		if b.core != nil { // where blocked funds stay held
			books := b.core.Books().Accounts[account]
			shown = position{books.Available, books.Held - want.Blocked, want.Blocked}
		}
		if shown != want || shown.Held != 0 {
			w.violate("account %s/%s ends at %+v, and should at %+v with nothing held", b.id(), account, shown, want)
		}
	}
}

// auditStatistics holds that the totals equal a recount of the transfers.
func (w *world) auditStatistics(b *bank) {
	type total struct {
		Status        saga.Status
		Count, Amount int64
	}
	want, got := map[saga.Status]total{}, map[saga.Status]total{}
	for _, o := range w.ordersOf(b) {
		if status := o.status(); o.stored != nil {
			want[status] = total{status, want[status].Count + 1, want[status].Amount + o.Amount}
		}
	}
	for _, row := range listAll[total](w, b.as(0), "/v1/statistics?group_by=status") {
		got[row.Status] = row
	}
	if !maps.Equal(got, want) {
		w.violate("the statistics of %s are %v, and a recount gives %v", b.id(), got, want)
	}
}

func (w *world) auditOutcome(o *order) {
	w.auditPromises(o)
	w.auditLedger(o)
	switch status := o.status(); {
	case o.stored == nil:
	case o.bank.hasWebhooks && !o.notified[status]:
		w.violate("no webhook said that %v is %s", o, status)
	case o.misruled:
	case o.payment != nil && string(status) != o.atGateway():
		w.violate("%v ends %s, and at the gateway %s", o, status, o.atGateway())
	case o.stored.Contradicted && !o.contested:
		w.violate("%v raised a contradiction that nobody caused", o)
	case status == saga.Rejected && o.forbidden() != "" && o.verdict() != protocol.Refuse && o.stored.Reason.Code != o.forbidden():
		w.violate("%v is rejected with %s, not %s", o, o.stored.Reason.Code, o.forbidden())
	}
}
