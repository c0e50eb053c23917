package sim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	protocol "sluice/shared/bank"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

func (w *world) setCallbackSecret(b *bank) {
	b.secret = store.NewSigningSecret()
	w.expect(w.insist(b.as(0), "PUT /v1/secrets/"+tenant.DefaultCallbackSecret, object{"value": b.secret}), http.StatusOK)
}

// signed makes a callback's headers and body.
func (w *world) signed(secret string, at time.Time, message any) (caller, []byte) {
	body, err := json.Marshal(message)
	w.must("writing a callback", err)
	header, err := protocol.Sign(secret, fmt.Sprint("callback-", w.elapsed.Nanoseconds()), at, body)
	w.must("signing a callback", err)
	who := caller{}
	for name := range header {
		who[name] = header.Get(name)
	}
	return who, body
}

// sendCallback tells Sluice until it answers, and sometimes again much later.
func (w *world) sendCallback(b *bank, delay time.Duration, path string, message any) {
	deliver := func() {
		for {
			who, body := w.signed(b.secret, w.now(), message)
			// A conflict is a return of what a person wrongly ruled unpaid.
			if w.expect(w.request(who, "POST "+path, body), http.StatusOK, http.StatusConflict).definite() {
				return
			}
			w.sleep(w.between(time.Second, time.Minute))
		}
	}
	w.later("callback", delay, deliver)
	if w.strikes(deliveryRepeated) {
		w.later("callback", delay+w.between(time.Millisecond, time.Hour), deliver)
	}
}

// missign sends a callback that must be turned away: signed by the other bank, long ago, or for another body.
func (w *world) missign(o *order) {
	path, message := protocol.GatewayCallbackPath(o.bank.id()), object{"id": o.id, "status": "settled"}
	if o.bank.service != "" && w.chance(0.5) {
		path, message = protocol.CheckCallbackPath(o.bank.id()), object{"id": o.id, "step": o.bank.service, "round": 1, "verdict": protocol.Pass}
	}
	var who caller
	switch w.random.IntN(3) {
	case 0:
		who, _ = w.signed(w.otherBank(o.bank).secret, w.now(), message)
	case 1:
		who, _ = w.signed(o.bank.secret, w.now().Add(-time.Hour), message)
	default:
		who, _ = w.signed(o.bank.secret, w.now(), object{})
	}
	if w.expect(w.request(who, "POST "+path, message), http.StatusUnauthorized).definite() {
		w.reach(forgeryRefused)
	}
}
