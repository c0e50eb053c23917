package sim

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	protocol "sluice/shared/bank"
	"sluice/shared/bank/reference"
	"sluice/shared/saga"
	"sluice/shared/tenant"
)

// opinion is what a bank's own check makes of an order.
type opinion struct {
	verdict  string        // empty: pass
	takes    time.Duration // above zero: it answers pending, and calls back
	firstAsk time.Duration
	given    bool
}

// connectCheck gives the bank a service of its own for one check.
func (b *bank) connectCheck(step saga.Step, instead bool, deadline time.Duration) {
	b.service = step.String()
	b.settings.Checks = map[string]tenant.Check{b.service: {Endpoint: b.endpoint("check"), Instead: instead, Deadline: tenant.Duration(deadline)}}
}

// connectLedger has the reference bank keep the bank's money.
func (b *bank) connectLedger() {
	b.core, b.settings.Ledger = reference.New(reference.Options{}), new(b.endpoint("ledger"))
	b.settings.Ledger.URL += reference.LedgerPath
}

func (w *world) drawOpinion(o *order) (drawn opinion) {
	if o.bank.service == "" {
		return drawn
	}
	if w.chance(0.2) {
		drawn.verdict = pick(w, protocol.Refuse, protocol.Review)
	}
	if w.chance(0.4) {
		drawn.takes = w.between(time.Millisecond, 15*time.Minute)
	}
	return drawn
}

func (w *world) callCheck(b *bank, body []byte) (answer, error) {
	var request protocol.CheckRequest
	w.must("reading a check's request", json.Unmarshal(body, &request))
	o := w.orderOf(b.id(), request.ID)
	if o == nil {
		return answer{}, errInjected
	}
	return w.exchange(b.outages["check"], nil, func() answer {
		verdict := o.verdict()
		if o.opinion.firstAsk == 0 {
			o.opinion.firstAsk = w.elapsed
		}
		left := o.opinion.firstAsk + o.opinion.takes - w.elapsed
		if left <= 0 {
			o.opinion.given = true
			return answer{http.StatusOK, protocol.Ruling{Verdict: verdict}}
		}
		w.later("check", left, func() {
			o.opinion.given = true
			w.sendCallback(b, 0, request.CallbackPath, protocol.CheckCallback{ID: o.id, Step: request.Step, Round: request.Round, Verdict: verdict})
		})
		return answer{http.StatusOK, protocol.Ruling{Verdict: protocol.Pending}}
	})
}

// verdict is the service's. One that replaces the fraud check keeps its rules.
func (o *order) verdict() string {
	instead := o.bank.settings.Checks[o.bank.service].Instead
	switch {
	case o.opinion.verdict == protocol.Refuse || instead && o.Channel == rejectChannel:
		return protocol.Refuse
	case o.opinion.verdict == protocol.Review || instead && o.Rail == reviewRail:
		return protocol.Review
	}
	return protocol.Pass
}

func (w *world) callLedger(b *bank, r *http.Request, body []byte) (answer, error) {
	var o *order
	var named struct{ ID string }
	if r.Method == http.MethodPost && json.Unmarshal(body, &named) == nil {
		o = w.orderOf(b.id(), named.ID)
	}
	holds := o != nil && strings.HasSuffix(r.URL.Path, "/holds")
	down := b.outages["ledger"]
	if holds {
		w.auditChecks(o, "held at the bank")
		if w.elapsed < w.stormEnds && w.chance(0.2) {
			down = pick(w, down, tardy, tardy)
			w.later("client", 0, func() { w.cancel(o) })
		}
	}
	return w.exchange(down, nil, func() answer {
		if holds && o.atLedger().Status == protocol.Released {
			w.reach(holdAfterRelease)
		}
		recorder := httptest.NewRecorder()
		late := r.Clone(r.Context())
		late.Body = readCloser(body)
		b.core.ServeHTTP(recorder, late)
		if o != nil {
			w.auditLedger(o)
		}
		if recorder.Code != http.StatusOK {
			return answer{status: recorder.Code}
		}
		return answer{recorder.Code, json.RawMessage(recorder.Body.Bytes())}
	})
}

func (o *order) atLedger() reference.Hold { return o.bank.core.Books().Holds[o.id] }

// auditLedger holds that a bank's own ledger agrees with a transfer that is final, or that needs its hold.
func (w *world) auditLedger(o *order) {
	if o.bank.core == nil || o.stored == nil || w.rebuilding {
		return
	}
	var allowed []protocol.HoldState
	switch t := o.stored; {
	case t.Stage == saga.StageBooking:
		return
	case t.Funds == saga.Untouched && t.Outcome != "", t.Funds == saga.Released, t.Funds == saga.Thawed:
		allowed = []protocol.HoldState{"", protocol.Refused, protocol.Released}
	case t.Funds == saga.Captured:
		allowed = []protocol.HoldState{protocol.Captured}
	case t.Funds == saga.Refunded:
		allowed = []protocol.HoldState{protocol.Returned}
	case t.Stage > saga.StageHolding:
		allowed = []protocol.HoldState{protocol.Held}
	default:
		return
	}
	if hold := o.atLedger(); !slices.Contains(allowed, hold.Status) {
		w.violate("%v is %s, and the bank's ledger has it as %q", o, o.status(), hold.Status)
	}
}
