package reference

import (
	"net/http"

	"sluice/shared/bank"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

func (b *Bank) hold(w http.ResponseWriter, r *http.Request) {
	var order payment.Order
	if !read(w, r, &order, func() bool { return order.ID != "" && order.Amount > 0 }) {
		return
	}
	b.mu.Lock()
	// The first answer stands for ever: a refusal too, and a release that came first.
	hold, known := b.books.Holds[order.ID]
	if !known {
		hold = Hold{Hold: bank.Hold{Status: bank.Refused, Reason: saga.CodeNoFunds}, Account: order.Account, Amount: order.Amount}
		if order.Amount <= b.account(order.Account).Available {
			hold.Hold = bank.Hold{Status: bank.Held}
			b.move(order.Account, -order.Amount, order.Amount)
		}
		b.books.Holds[order.ID] = hold
	}
	b.mu.Unlock()
	reply(w, hold.Hold)
}

func (b *Bank) posting(action bank.Action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var p bank.Posting
		if !read(w, r, &p, func() bool { return p.ID == r.PathValue("id") && p.Amount > 0 }) {
			return
		}
		if hold, known := b.post(action, p); known {
			reply(w, hold)
		} else {
			http.NotFound(w, r)
		}
	}
}

// post does nothing to a hold that is in no state for the action, whose caller learns the state.
func (b *Bank) post(action bank.Action, p bank.Posting) (_ bank.Hold, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	hold, known := b.books.Holds[p.ID]
	switch {
	case !known && action == bank.Release: // the fence: the hold may still be on its way
		hold = Hold{Hold: bank.Hold{Status: bank.Released}, Account: p.Account, Amount: p.Amount}
	case !known:
		return bank.Hold{}, false
	case hold.Status == bank.Held && action == bank.Release:
		hold.Status = bank.Released
		b.move(hold.Account, hold.Amount, -hold.Amount)
	case hold.Status == bank.Held && action == bank.Capture:
		hold.Status = bank.Captured
		b.move(hold.Account, 0, -hold.Amount)
	case hold.Status == bank.Captured && action == bank.Return && p.Amount <= hold.Amount:
		hold.Status, hold.Returned = bank.Returned, p.Amount
		b.move(hold.Account, p.Amount, 0)
	}
	b.books.Holds[p.ID] = hold
	return hold.Hold, true
}

func (b *Bank) findHold(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	hold, known := b.books.Holds[r.PathValue("id")]
	b.mu.Unlock()
	if !known {
		http.NotFound(w, r)
		return
	}
	reply(w, hold.Hold)
}
