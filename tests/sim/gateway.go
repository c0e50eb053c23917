package sim

import (
	"encoding/json"
	"net/http"
	"path"
	"time"

	protocol "sluice/shared/bank"
	"sluice/shared/gateway"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

// fate is what the gateway does with a payment. The zero value settles it at once.
type fate struct {
	rejects    bool
	pendingFor time.Duration
	returned   int64
	callsBack  bool
	meets      outage // whatever the gateway's state, for so many sendings
	sendings   int
}

// gatewayPayment is a payment that the gateway took.
type gatewayPayment struct {
	status gateway.Status
	at     time.Duration
}

func (o *order) atGateway() string {
	if o.payment == nil {
		return ""
	}
	return o.payment.status.Status
}

func (w *world) callGateway(b *bank, r *http.Request, body []byte) (answer, error) {
	if r.Method == http.MethodGet {
		o := w.orderOf(b.id(), path.Base(r.URL.Path))
		return w.exchange(b.outages["gateway"], nil, func() answer { return w.inquire(o) })
	}
	var sent payment.Order
	w.must("reading a payment", json.Unmarshal(body, &sent))
	o := w.orderOf(b.id(), sent.ID)
	if o == nil {
		return answer{}, errInjected
	}
	w.auditSending(o, &sent, r.Header.Get("Idempotency-Key"))
	down := b.outages["gateway"]
	if o.fate.sendings > 0 {
		down, o.fate.sendings = o.fate.meets, o.fate.sendings-1
	}
	return w.exchange(down, &o.inFlight, func() answer { return w.pay(o) })
}

// pay drops no repeat, so only Sluice stands between a retry and a second payment.
func (w *world) pay(o *order) answer {
	if o.payment != nil {
		w.violate("%v was paid twice", o)
	}
	w.note("the gateway takes %v", o)
	o.payment = &gatewayPayment{gateway.Status{Status: "pending", Reference: "gw-" + o.key}, w.elapsed}
	w.auditPromises(o)
	if o.fate.pendingFor == 0 {
		w.decide(o)
	} else {
		w.later("gateway side", o.fate.pendingFor, func() { w.decide(o) })
	}
	return answer{http.StatusOK, o.payment.status}
}

func (w *world) decide(o *order) {
	status := &o.payment.status
	status.Status = "settled"
	if o.fate.rejects {
		status.Status, status.Reason = "rejected", "AC04"
	}
	if o.fate.callsBack {
		w.callBack(o, *status)
	}
	if o.fate.returned > 0 && !o.fate.rejects {
		w.later("gateway side", w.between(time.Millisecond, 72*time.Hour), func() {
			status.Status, status.Reason, status.ReturnedAmount = "returned", "AC06", o.fate.returned
			w.callBack(o, *status)
		})
	}
}

func (w *world) inquire(o *order) answer {
	switch p := o.payment; {
	case p == nil && o.inFlight > 0:
		w.reach(askedInFlight)
	case p == nil:
	case p.status.Status != "pending" && w.elapsed-p.at > o.bank.settings.Gateway.KeyMemory.D():
		w.reach(askedForgotten)
	default:
		if p.status.Status == "settled" && o.status() == saga.Submitted && !o.stored.Known {
			w.reach(settledByAsking)
		}
		return answer{http.StatusOK, p.status}
	}
	return answer{status: http.StatusNotFound}
}

func (w *world) callBack(o *order, status gateway.Status) {
	w.sendCallback(o.bank, w.between(time.Millisecond, 10*time.Minute), protocol.GatewayCallbackPath(o.bank.id()), protocol.GatewayCallback{ID: o.id, Status: status})
}
