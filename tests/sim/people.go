package sim

import (
	"context"
	"net/http"
	"time"

	"sluice/shared/saga"
	"sluice/shared/topology"
)

// summon has a few people look at an order during the storm, unaware of each other.
func (w *world) summon(o *order) {
	if w.elapsed >= w.stormEnds {
		return
	}
	for range w.random.IntN(3) {
		w.later("person", w.between(time.Millisecond, w.storm), func() { w.attend(o) })
	}
}

// race sometimes has a client cancel or look, or the table go, just as a transfer moves on, which chance alone would seldom do.
func (w *world) race(o *order) {
	switch delay := w.upTo(40 * time.Millisecond); {
	case w.elapsed >= w.stormEnds:
	case w.losses > 0 && w.chance(0.06):
		w.later("operator", w.between(time.Millisecond, time.Second), w.mayLoseTable)
	case isFinal(o.status()) && w.chance(0.3):
		w.later("client", delay, func() { w.act(o, o.submitter, "GET", "", nil) })
	case w.chance(0.06):
		w.later("client", delay, func() { w.cancel(o) })
	}
}

// raceListing sometimes lists a payee while the verdict that passed it waits in the log.
func (w *world) raceListing(o *order, step saga.Step) {
	onFirstList := len(w.listed) == 1
	if step != saga.Sanctions || o.Payee.Name != listedMidway || !onFirstList || w.elapsed >= w.stormEnds || w.silenced[topology.Orchestrator] || !w.chance(0.2) {
		return
	}
	w.silenced[topology.Orchestrator] = true
	w.later("operator", 0, func() {
		w.list(listedMidway)
		w.sleep(10 * time.Second)
		w.silenced[topology.Orchestrator] = false
	})
}

// attend does what a person would about an order as it now stands.
func (w *world) attend(o *order) {
	switch t := o.stored; {
	case t == nil:
	case t.Stall.Code == saga.CauseContradiction:
		w.act(o, 0, "POST", "/resolve", object{"note": "corrected by hand"})
	case t.IsStalled() && t.Claims == 0 && w.chance(0.3):
		w.cancel(o)
	case t.IsStalled() && t.Claims > 0 && w.chance(0.5):
		w.rule(o)
	case t.IsStalled():
		w.act(o, 0, "POST", "/replay", nil)
	case t.Status() == saga.InReview && w.chance(0.3):
		w.act(o, w.random.IntN(peoplePerBank), "POST", "/review", object{"decision": pick(w, "reject", "block")})
		if o.status() == saga.Blocked && w.chance(0.3) {
			w.approve(o, "release")
		}
	case t.Status() == saga.InReview:
		w.approve(o, "approve")
	}
}

// approve has people approve, among them at times the submitter, or one person twice.
func (w *world) approve(o *order, decision string) {
	for _, person := range w.random.Perm(peoplePerBank + 1)[:3] {
		person %= peoplePerBank
		o.approvals[person] = true
		if r := w.act(o, person, "POST", "/review", object{"decision": decision}); r.status == http.StatusConflict {
			return
		}
	}
}

// rule resolves an order by what the gateway's staff say, which now and then is wrong.
func (w *world) rule(o *order) {
	if o.inFlight > 0 || o.atGateway() == "pending" {
		return
	}
	paid := o.atGateway() == "settled" || o.atGateway() == "returned"
	if w.chance(0.1) {
		paid, o.misruled = !paid, true
	}
	outcome := saga.Rejected
	if paid {
		outcome = saga.Settled
	}
	w.act(o, 0, "POST", "/resolve", object{"outcome": outcome, "note": "confirmed by telephone"})
}

// setControl pauses or resumes a bank or its gateway.
func (w *world) setControl(b *bank, control string, on bool) {
	w.expect(w.insist(b.as(0), "PATCH /v1/controls", object{control: on}), http.StatusOK)
}

// redrive sends every dead letter to its queue again.
func (w *world) redrive() {
	for _, m := range w.mappings {
		for _, b := range w.banks {
			if depth, _ := w.queues.Depth(context.Background(), m.queue); depth.Dead > 0 && b.settings.QueueOwner() == m.queue.Owner {
				w.expect(w.request(b.as(0), "POST /v1/queues/"+m.queue.Function+"/dead-letters/redrive", object{"all": true}), http.StatusOK)
				w.reach(redriven)
			}
		}
	}
}
