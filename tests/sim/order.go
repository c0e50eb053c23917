package sim

import (
	"fmt"
	"net/http"
	"time"

	protocol "sluice/shared/bank"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// order is a transfer that a bank wants, and all that is known of it from outside the handlers.
type order struct {
	payment.Request
	bank      *bank
	key, id   string
	submitter int
	file      *file // nil: it is sent alone
	fate      fate  // what the gateway will do with it
	opinion   opinion

	// What clients did and were told.
	accepted      bool
	acceptedAsNew bool
	cancelled     bool
	shown         saga.Status // the last final status
	approvals     map[int]bool
	misruled      bool // a person ruled against the truth
	contested     bool // the gateway was made to contradict itself
	notified      map[saga.Status]bool
	hookFailed    bool

	// What the table, the log and the gateway have seen.
	stored       *saga.Transfer
	answered     [saga.NumChecks]bool
	loggedClaims int
	cleared      bool // two people approved it in a sanctions review
	payment      *gatewayPayment
	inFlight     int
}

func (o *order) String() string { return o.bank.id() + "/" + o.key + " (" + o.id + ")" }

func (o *order) route(method, suffix string) string {
	return method + " /v1/transfers/" + o.id + suffix
}

// newOrder is a transfer that nothing should stop. Its payee's account number is its own.
func (w *world) newOrder(b *bank, amount int64) *order {
	n := len(w.ordersOf(b))
	o := &order{bank: b, key: fmt.Sprint("order-", n), approvals: map[int]bool{}, notified: map[saga.Status]bool{}}
	o.id = store.TransferID(b.id(), o.key)
	o.Request = payment.Request{Account: accounts[0], Amount: amount, Currency: currency, Channel: "api", Rail: "instant"}
	o.Payee, o.Initiator = payment.Payee{Name: cleanName, BankCode: b.id(), AccountNumber: fmt.Sprint(1000 + n)}, initiator
	w.orders = append(w.orders, o)
	return o
}

func (w *world) ordersOf(b *bank) (orders []*order) {
	for _, o := range w.orders {
		if o.bank == b {
			orders = append(orders, o)
		}
	}
	return orders
}

func (w *world) orderOf(tenant, id string) *order {
	for _, o := range w.orders {
		if o.id == id && o.bank.id() == tenant {
			return o
		}
	}
	w.violate("tenant %s has a transfer %s that it never asked for", tenant, id)
	return nil
}

// forbidden says why the order must never be held or paid, if there is a reason.
func (o *order) forbidden() string {
	switch {
	case o.Account == mandated && o.Initiator != initiator:
		return saga.CodeNotEntitled
	case o.Amount > o.bank.perTransfer:
		return saga.CodeOverTransfer
	case o.Channel == rejectChannel:
		return saga.CodeFraud
	case o.verdict() == protocol.Refuse:
		return "the bank's own verdict"
	}
	return ""
}

// approved reports that two people other than the submitter have asked for it to go ahead.
func (o *order) approved() bool {
	return len(o.approvals) > 2 || len(o.approvals) == 2 && !o.approvals[o.submitter]
}

func (o *order) status() saga.Status {
	if o.stored == nil {
		return ""
	}
	return o.stored.Status()
}

func isFinal(status saga.Status) bool {
	return status == saga.Settled || status == saga.Rejected || status == saga.Cancelled || status == saga.Blocked || status == saga.Returned
}

// follows reports that a final status may turn into another.
func follows(earlier, later saga.Status) bool {
	return earlier == later || earlier == saga.Settled && later == saga.Returned
}

// transferView is as much of a reply as the auditor reads.
type transferView struct {
	ID     string
	Status saga.Status
	Amount int64
	Payee  payment.Payee
}

// hear audits a reply that shows the order's transfer, if it does.
func (w *world) hear(o *order, r reply) reply {
	if r.ok() {
		var view transferView
		w.decode(r, &view)
		w.see(o, view)
	}
	return r
}

func (w *world) see(o *order, view transferView) {
	if view.ID != o.id || view.Amount != o.Amount || view.Payee != o.Payee {
		w.violate("%v is shown as %+v", o, view)
	}
	switch {
	case !isFinal(view.Status):
	case o.shown == "" || follows(o.shown, view.Status):
		o.shown = view.Status
	case !follows(view.Status, o.shown):
		w.violate("%v was shown as %s and is now shown as %s", o, o.shown, view.Status)
	}
	w.auditPromises(o)
}

// submit sends the order once.
func (w *world) submit(o *order) reply {
	r := w.request(o.bank.as(o.submitter).keyed(o.key), "POST /v1/transfers", o.Request)
	if r.status == http.StatusUnprocessableEntity && o.ExecuteOn != "" && !o.accepted {
		return r // its day passed while it was being retried
	}
	if w.expect(r, http.StatusAccepted).ok() {
		if o.acceptedAsNew && !r.replayed {
			w.violate("%v was accepted as new a second time", o)
		} else if r.replayed {
			w.reach(repeatAnswered)
		}
		o.accepted, o.acceptedAsNew = true, o.acceptedAsNew || !r.replayed
	}
	return w.hear(o, r)
}

// place sends the order until it is answered.
func (w *world) place(o *order) {
	for !w.submit(o).definite() {
		w.sleep(w.between(time.Millisecond, time.Minute))
	}
}

// act makes a request about an order, which the saga may refuse.
func (w *world) act(o *order, person int, method, suffix string, body any) reply {
	allowed := []int{http.StatusOK, http.StatusAccepted, http.StatusConflict, http.StatusForbidden}
	if !o.accepted {
		allowed = append(allowed, http.StatusNotFound)
	}
	return w.hear(o, w.expect(w.request(o.bank.as(person), o.route(method, suffix), body), allowed...))
}

func (w *world) cancel(o *order) reply {
	r := w.act(o, o.submitter, "POST", "/cancel", nil)
	if r.status == http.StatusConflict && o.status() == saga.Submitted {
		w.reach(cancelTooLate)
	}
	o.cancelled = o.cancelled || r.ok()
	w.auditPromises(o)
	return r
}

// movement is a deposit, or with a negative amount a withdrawal.
type movement struct {
	account          string
	amount           int64
	accepted, stored bool
}

func (w *world) move(b *bank, account string, amount int64) {
	key, m, kind := fmt.Sprint("movement-", len(b.movements)), &movement{account: account, amount: amount}, "deposits"
	b.movements[store.DeriveID("mv", b.id(), key)] = m
	if amount < 0 {
		kind, amount = "withdrawals", -amount
	}
	if b.core != nil { // its money moves without Sluice
		if m.stored = m.amount > 0; m.stored {
			b.core.Deposit(account, amount)
		}
		return
	}
	for again := true; again; again = w.chance(0.2) {
		r := w.insist(b.as(0).keyed(key), "POST /v1/accounts/"+account+"/"+kind, object{"amount": amount})
		if m.accepted && !r.replayed {
			w.violate("%s of %s was made, and its repeat answered %d as new", key, b.id(), r.status)
		}
		m.accepted = w.expect(r, http.StatusCreated, http.StatusConflict).ok()
	}
}
