package reference

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"sluice/shared/bank"
	"sluice/shared/gateway"
	"sluice/shared/iso20022"
	"sluice/shared/payment"
)

const (
	settled  = "settled"
	pending  = "pending"
	rejected = "rejected"
	returned = "returned"
)

func (b *Bank) payJSON(w http.ResponseWriter, r *http.Request) {
	var order payment.Order
	if read(w, r, &order, func() bool { return order.ID != "" && order.ID == r.Header.Get("Idempotency-Key") }) {
		b.answer(w, order.ID, b.pay(order.ID, order.Reference, Payment{Amount: order.Amount, Currency: order.Currency}))
	}
}

func (b *Bank) payISO(w http.ResponseWriter, r *http.Request) {
	transfers, err := iso20022.ReadTransfers(r.Body)
	if err != nil || len(transfers) != 1 || transfers[0].ID == "" || transfers[0].ID != r.Header.Get("Idempotency-Key") {
		http.Error(w, "the request is not a pacs.008 of one payment", http.StatusBadRequest)
		return
	}
	t := transfers[0]
	b.answer(w, t.ID, b.pay(t.ID, t.Reference, Payment{Amount: t.Amount, Currency: t.Currency, iso: true}))
}

func (b *Bank) pay(id, reference string, fresh Payment) Payment {
	b.mu.Lock()
	defer b.mu.Unlock()
	p, known := b.books.Payments[id]
	if !known {
		script := b.options.Pay(id, reference)
		outcome := script.Status
		if outcome.Status == returned {
			outcome = gateway.Status{Status: settled}
		}
		p, p.Status = fresh, outcome
		if script.Later {
			p.Status = gateway.Status{Status: pending}
			b.plan(b.options.Delay, func(ctx context.Context) { b.become(ctx, id, pending, outcome) })
		}
		if script.Status.Status == returned {
			b.plan(b.options.Delay, func(ctx context.Context) { b.Return(ctx, id, script.ReturnedAmount, script.Reason) })
		}
		p.Reference = "bank-" + id[max(0, len(id)-12):]
	}
	p.Received++
	b.books.Payments[id] = p
	return p
}

// Return sends a settled payment back, all of it if amount is zero, and reports whether there was one.
func (b *Bank) Return(ctx context.Context, id string, amount int64, reason string) bool {
	return b.become(ctx, id, settled, gateway.Status{Status: returned, Reason: reason, ReturnedAmount: amount})
}

// become moves a payment on, and calls back.
func (b *Bank) become(ctx context.Context, id, from string, to gateway.Status) bool {
	b.mu.Lock()
	p := b.books.Payments[id]
	moves := p.Status.Status == from
	if moves {
		to.Reference = p.Reference
		p.Status = to
		b.books.Payments[id] = p
	}
	b.mu.Unlock()
	if moves {
		if contentType, body, err := b.report(id, p); err == nil {
			b.send(ctx, message{id + "-" + to.Status, bank.GatewayCallbackPath(b.options.Tenant), contentType, body}, 0)
		}
	}
	return moves
}

func (b *Bank) findPayment(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	p, known := b.books.Payments[r.PathValue("id")]
	b.mu.Unlock()
	if !known {
		http.NotFound(w, r)
		return
	}
	b.answer(w, r.PathValue("id"), p)
}

func (b *Bank) answer(w http.ResponseWriter, id string, p Payment) {
	contentType, body, err := b.report(id, p)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(body) //nolint:gosec // JSON or XML from an encoder, to a caller that may have gone
}

var isoCodes = map[string]string{settled: iso20022.StatusSettled, pending: iso20022.StatusAccepted, rejected: iso20022.StatusRejected}

// report is a payment's state in the protocol that it came by. It serves as a reply and as a callback.
func (b *Bank) report(id string, p Payment) (contentType string, body []byte, err error) {
	if !p.iso {
		body, err = json.Marshal(bank.GatewayCallback{ID: id, Status: p.Status})
		return "application/json", body, err
	}
	var xml bytes.Buffer
	now, original := b.options.Clock.Now(), iso20022.RefsOf(id)
	if p.Status.Status == returned {
		err = iso20022.WriteReturn(&xml, now, iso20022.Return{
			ID: p.Reference + "-return", Original: original, Amount: cmp.Or(p.ReturnedAmount, p.Amount), Currency: p.Currency, Reason: p.Reason,
		})
	} else {
		err = iso20022.WriteStatus(&xml, p.Reference+"-"+p.Status.Status, now, iso20022.Status{
			Original: original, Code: isoCodes[p.Status.Status], Reason: p.Reason, Reference: p.Reference,
		})
	}
	return gateway.XML, xml.Bytes(), err
}
