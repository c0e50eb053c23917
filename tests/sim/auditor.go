package sim

import (
	"fmt"
	"hash/crc32"
	"slices"

	protocol "sluice/shared/bank"
	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// auditCommit sees every transaction on the table, as it applies.
func (w *world) auditCommit(tx port.Tx) {
	var moved []*order
	var written []port.Item
	for _, write := range tx {
		if w.trace != nil {
			w.note("stores %s v%d %08x %.1s", write.Key.Partition, write.Version, crc32.ChecksumIEEE(write.Value), write.Listing.Order)
		}
		switch kind, tenant, id := store.ParseKey(write.Key); kind {
		case store.KindTransfer:
			if o := w.orderOf(tenant, id); o != nil && w.auditTransfer(o, write.Value) {
				moved = append(moved, o)
			}
		case store.KindMovement:
			w.auditMovement(tenant, id)
		case store.KindAccount:
			written = append(written, write.Item)
		}
	}
	if w.rebuilding {
		return
	}
	if len(moved) > 1 {
		w.reach(sharedTransaction)
	}
	for _, o := range moved {
		if key := store.KeyOf(store.KindAccount, o.bank.id(), o.Account); !slices.ContainsFunc(written, func(i port.Item) bool { return i.Key == key }) {
			w.violate("the money of %v moved without its account", o)
		}
	}
	for _, account := range written {
		w.auditAccount(account)
	}
}

// auditTransfer checks a new state against the old, and reports whether money moved.
func (w *world) auditTransfer(o *order, value []byte) bool {
	was, t := o.stored, &saga.Transfer{}
	w.must("decoding a transfer", codec.DecodeItem(value, t))
	o.stored = t
	w.changes++
	if w.trace != nil {
		w.note("  %s: %s", o.key, describe(t))
	}
	if t.Tenant != o.bank.id() || t.Account != o.Account || t.Amount != o.Amount || t.Currency != o.Currency {
		w.violate("%v is stored as %d %s from %s/%s", o, t.Amount, t.Currency, t.Tenant, t.Account)
	}
	assumed := w.assumedClaimed && t.Status() == saga.Submitted && t.Funds == saga.Untouched
	if !slices.Contains(fundsOf(t.Status()), t.Funds) && !assumed {
		w.violate("%v is %s while its money is in place %d", o, t.Status(), t.Funds)
	}
	if w.rebuilding {
		return false
	} else if was == nil {
		was = &saga.Transfer{}
	}
	if isFinal(was.Status()) && !follows(was.Status(), t.Status()) {
		w.violate("%v went from %s to %s", o, was.Status(), t.Status())
	}
	if was.Funds == saga.Untouched && t.Funds != saga.Untouched {
		w.auditChecks(o, "held")
		w.auditHoldDay(o)
	}
	if was.Stage == saga.StageReview && t.Stage == saga.StagePaying {
		o.cleared = o.cleared || was.Verdicts[saga.Sanctions] == saga.Review
	}
	if t.Funds == saga.Thawed && !o.approved() {
		w.violate("the blocked funds of %v were released without two people", o)
	}
	w.auditPromises(o)
	w.auditLedger(o)
	w.observe(o, was, t)
	return was.Funds != t.Funds
}

func describe(t *saga.Transfer) string {
	last := saga.Event{}
	for _, last = range t.Events() { //nolint:revive // only the last is wanted
	}
	return fmt.Sprintf("%s stage %d round %d verdicts %v funds %d claims %d doubt %t resting %t parked %t stall %q; last %s %s",
		t.Status(), t.Stage, t.Round, t.Verdicts, t.Funds, t.Claims, t.InDoubt(), t.Resting, t.Parked, t.Stall.Code, last.What, last.Detail)
}

// fundsOf is where a status says that the money is.
func fundsOf(status saga.Status) []saga.Funds {
	switch status {
	case saga.Settled:
		return []saga.Funds{saga.Captured}
	case saga.Returned:
		return []saga.Funds{saga.Refunded}
	case saga.Blocked:
		return []saga.Funds{saga.Frozen, saga.Thawed}
	case saga.Rejected, saga.Cancelled:
		return []saga.Funds{saga.Untouched, saga.Released}
	case saga.Submitted, saga.InReview:
		return []saga.Funds{saga.Held}
	case saga.Scheduled:
		return []saga.Funds{saga.Untouched}
	}
	return []saga.Funds{saga.Untouched, saga.Held}
}

// auditPromises compares what clients were told with what the table and the gateway hold.
func (w *world) auditPromises(o *order) {
	sent := o.payment != nil || o.inFlight > 0
	if o.cancelled && sent {
		w.violate("%v went to the gateway although its cancel was answered 200", o)
	}
	if w.rebuilding {
		return
	}
	switch status := o.status(); {
	case o.stored == nil && (o.accepted || sent):
		w.violate("%v was accepted and is lost", o)
	case o.shown != "" && !follows(o.shown, status):
		w.violate("%v was shown as %s and is now %s", o, o.shown, status)
	case o.cancelled && status != saga.Cancelled && o.stored.Ending != saga.Cancelled:
		w.violate("the cancel of %v was answered 200 and it is %s", o, status)
	case o.misruled:
	case status == saga.Settled && o.atGateway() != "settled" && o.atGateway() != "returned", status == saga.Returned && o.atGateway() != "returned":
		w.violate("%v is %s and the gateway has it as %q", o, status, o.atGateway())
	case sent && o.atGateway() != "rejected" && !slices.Contains([]saga.Funds{saga.Held, saga.Captured, saga.Refunded}, o.stored.Funds):
		w.violate("%v went to the gateway, and is %s with no hold", o, status)
	}
}

// auditChecks holds that every check ran, and that none should have refused.
func (w *world) auditChecks(o *order, deed string) {
	if i := slices.Index(o.answered[:], false); i >= 0 {
		w.violate("%v was %s although the %s check never passed it", o, deed, saga.Step(i))
	} else if o.bank.service != "" && !o.opinion.given {
		w.violate("%v was %s before the bank's own check gave a verdict", o, deed)
	} else if code := o.forbidden(); code != "" {
		w.violate("%v was %s although it should be refused with %s", o, deed, code)
	} else if o.ExecuteOn != "" && w.dateAt(o.bank, maxSkew) < o.ExecuteOn {
		w.violate("%v was %s before %s", o, deed, o.ExecuteOn)
	}
}

// auditSending sees each payment as it leaves for the gateway.
func (w *world) auditSending(o *order, sent *payment.Order, key string) {
	w.auditChecks(o, "sent")
	listedAt, listed := w.listed[o.Payee.Name]
	// A screening stands for a second, and the pointer to the lists may come from a cache.
	listed = listed && (o.Payee.Name == alwaysListed || listedAt+saga.FreshScreening+2*maxStaleness+2*maxSkew < w.current.invocation.began)
	switch {
	case sent.Amount != o.Amount || sent.Currency != o.Currency || sent.Payee != o.Payee || key != o.id:
		w.violate("%v was sent as %+v under the key %q", o, sent, key)
	case o.cancelled:
		w.violate("%v went to the gateway although its cancel was answered 200", o)
	case o.stored.Funds != saga.Held && !o.misruled:
		w.violate("%v was sent while it is %s, with no hold", o, o.status())
	case o.bank.core != nil && o.atLedger().Status != protocol.Held && !o.misruled:
		w.violate("%v was sent with no hold at the bank's ledger", o)
	case o.loggedClaims < o.stored.Claims:
		w.violate("%v was sent before its claim reached the log", o)
	case (o.Rail == reviewRail || o.verdict() == protocol.Review || listed) && !o.approved():
		w.violate("%v needed a review, and was sent without two approvals", o)
	case listed && !o.cleared:
		w.violate("%v was sent to a listed payee whom no review cleared", o)
	}
}

// auditRecord sees every record that reaches the log.
func (w *world) auditRecord(record port.Record) {
	if w.trace != nil {
		w.note("logs %s %08x", record.Key, crc32.ChecksumIEEE(record.Data))
	}
	tenant, frames, _ := event.Decode(record.Data) // the failure cases append damaged records on purpose
	for _, frame := range frames {
		var in saga.Input
		var fact event.Fact
		switch {
		case frame.Kind == event.KindInput && frame.Decode(&in) == nil:
			if o := w.orderOf(tenant, in.Transfer); o != nil && in.Kind == saga.Checked && in.Verdict != saga.Refuse {
				o.answered[in.Step] = true
				w.raceListing(o, in.Step)
			}
		case frame.Kind.Is(event.KindTransfer) && frame.Decode(&fact) == nil:
			var t struct {
				ID     string `msgpack:"i"`
				Claims int    `msgpack:"cl"`
			}
			w.must("decoding a fact", codec.DecodeItem(fact.Value, &t))
			if o := w.orderOf(tenant, t.ID); o != nil {
				o.loggedClaims = max(o.loggedClaims, t.Claims)
			}
		}
	}
}
