package sim

import (
	"net/http"
	"time"

	"sluice/shared/gateway"
	"sluice/shared/saga"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// simulate draws a whole run from the world's seed: two banks, their traffic, a storm of faults, and then calm.
func (w *world) simulate() error {
	pooled := w.chance(0.3)
	vary := func(b *bank) {
		b.daily, b.monthly, b.hasWebhooks = pick[int64](w, 6000, 12_000, 100_000), pick[int64](w, 15_000, 100_000), w.chance(0.3)
		b.settings.Gateway.KeyMemory = tenant.Duration(pick(w, time.Minute, 24*time.Hour, 24*time.Hour))
		if w.chance(0.25) {
			step := saga.Step(w.random.IntN(saga.NumChecks))
			b.connectCheck(step, step == saga.Fraud && w.chance(0.5), pick(w, time.Minute, time.Hour))
		}
		if w.chance(0.25) {
			b.connectLedger()
		}
		if pooled {
			b.settings.Isolation = tenant.Pooled
		}
	}
	w.addBank("alpha", "UTC", vary)
	w.addBank("beta", "Asia/Tokyo", vary)
	return w.play(func() {
		for _, b := range w.banks {
			for _, account := range accounts {
				w.move(b, account, pick[int64](w, 4000, 15_000, 50_000, 50_000))
			}
		}
		listsLate := w.chance(0.08)
		if !listsLate {
			w.list(alwaysListed)
		}
		w.weather, w.skew = w.drawWeather(), pick(w, 0, maxSkew)
		w.storm = w.between(30*time.Second, 2*time.Hour)
		w.stormEnds = w.elapsed + w.storm
		if w.chance(0.3) {
			w.losses = pick(w, 1, 1, 2)
		}
		w.planTraffic()
		w.planTroubles(listsLate)
		w.sleep(w.storm)
		w.weather = weather{}
		w.finish()
	})
}

// planTraffic sends orders in bursts, so that they share batches and contend for accounts.
func (w *world) planTraffic() {
	if w.chance(0.2) {
		f := w.drawFile(w.drawBank(), 5+w.random.IntN(8))
		w.later("client", w.upTo(w.storm/2), func() { w.sendFile(f) })
	}
	for range 2 + w.random.IntN(3) {
		start, span := w.upTo(w.storm*2/3), w.between(time.Millisecond, 10*time.Second)
		if w.chance(0.3) {
			start = 0
		}
		for range 2 + w.random.IntN(6) {
			o := w.drawOrder(w.drawBank())
			w.later("client", start+w.upTo(span), func() { w.follow(o) })
		}
		for range w.random.IntN(3) {
			b, amount := w.drawBank(), pick[int64](w, 1, -1)*(1+w.random.Int64N(10_000))
			w.later("client", start+w.upTo(span), func() { w.move(b, pick(w, accounts...), amount) })
		}
	}
}

// drawBank favours the first, so that its accounts are contended.
func (w *world) drawBank() *bank { return pick(w, w.banks[0], w.banks[0], w.banks[1]) }

func (w *world) drawOrder(b *bank) *order {
	o := w.newOrder(b, 1+w.random.Int64N(usualCeiling*21/20))
	o.submitter = w.random.IntN(peoplePerBank)
	if w.chance(0.3) {
		o.Account, o.Initiator = mandated, pick(w, initiator, initiator, initiator, initiator, "stranger")
	}
	if w.chance(0.04) {
		o.Channel = rejectChannel
	}
	if w.chance(0.1) {
		o.Rail = reviewRail
	}
	if w.chance(0.25) {
		o.Payee.Name = pick(w, alwaysListed, listedMidway, listedMidway, listedMidway)
	}
	if w.chance(0.05) {
		o.ExecuteOn = w.dateAt(b, pick(w, 24*time.Hour, 48*time.Hour))
	}
	o.fate, o.opinion = w.drawFate(o.Amount), w.drawOpinion(o)
	return o
}

func (w *world) drawFate(amount int64) fate {
	f := fate{rejects: w.chance(0.15), callsBack: w.chance(0.3)}
	if w.chance(0.2) {
		f.pendingFor = w.between(time.Millisecond, 10*time.Minute)
	} else if w.chance(0.004) {
		f.pendingFor = saga.MaxPending + 24*time.Hour
	}
	if w.chance(0.04) {
		f.meets, f.sendings = tardy, 1
	} else if w.chance(0.01) {
		f.meets, f.sendings = overloaded, saga.MaxAttempts
	}
	if w.chance(0.1) {
		f.returned = pick(w, amount, 1+amount/2)
	}
	return f
}

// follow is a client that places an order, and then may repeat it, cancel it or watch it.
func (w *world) follow(o *order) {
	sometimes := func(p float64, do func()) {
		if w.chance(p) {
			w.later("client", pick(w, w.between(time.Millisecond, time.Second), w.between(time.Millisecond, w.storm)), do)
		}
	}
	sometimes(0.15, func() { w.submit(o) })
	sometimes(0.08, func() { w.cancel(o) })
	if w.chance(0.1) {
		w.submit(o) // and gives up if that fails
	} else {
		w.place(o)
	}
	sometimes(0.4, func() { w.act(o, o.submitter, "GET", "", nil) })
	sometimes(0.1, func() { w.act(o, o.submitter, "GET", "?wait=10s", nil) })
	sometimes(0.05, func() { w.act(o, o.submitter, "POST", "/replay", nil) })
	sometimes(0.05, func() { w.reuseKey(o) })
	sometimes(0.05, func() { w.askAsOtherBank(o) })
	sometimes(0.05, func() { w.contest(o) })
	sometimes(0.05, func() { w.missign(o) })
}

func (w *world) reuseKey(o *order) {
	if other := o.Request; o.accepted {
		other.Amount++
		w.expect(w.request(o.bank.as(o.submitter).keyed(o.key), "POST /v1/transfers", other), http.StatusUnprocessableEntity)
	}
}

func (w *world) askAsOtherBank(o *order) {
	route := pick(w, o.route("GET", ""), o.route("POST", "/cancel"), o.route("GET", "/events"))
	w.expect(w.request(w.otherBank(o.bank).as(0), route, nil), http.StatusNotFound)
}

// contest has the gateway report, in error, the opposite of an outcome that the bank has seen.
func (w *world) contest(o *order) {
	w.act(o, o.submitter, "GET", "", nil)
	switch o.contested = o.shown != ""; o.shown {
	case saga.Settled:
		w.callBack(o, gateway.Status{Status: "rejected", Reason: "AC04"})
	case saga.Rejected, saga.Cancelled, saga.Blocked:
		w.callBack(o, gateway.Status{Status: "settled"})
	}
}

// planTroubles lays out the faults that last a while, and what operators do meanwhile.
func (w *world) planTroubles(listsLate bool) {
	spell := func(p float64, set func(on bool)) {
		if !w.chance(p) {
			return
		}
		start := pick(w, 0, w.upTo(w.storm))
		length := pick(w, w.storm-start, w.upTo(w.storm-start))
		w.later("operator", start, func() {
			set(true)
			w.sleep(length)
			set(false)
		})
	}
	b, down, control := w.drawBank(), pick(w, unreachable, overloaded, broken, mute), pick(w, "paused", "gateway_paused")
	for _, system := range []string{"gateway", "check", "ledger"} {
		spell(0.35, func(on bool) {
			b.outages[system] = up
			if on {
				b.outages[system] = down
			}
		})
	}
	spell(0.25, func(on bool) { w.setControl(b, control, on) })
	function := pick(w, append(topology.With(topology.OnQueue), topology.Named(topology.Orchestrator))...).Name
	spell(0.35, func(on bool) { w.silenced[function] = on })
	spell(0.3, func(bool) { w.changeLanes(b) })
	spell(0.5, func(bool) { w.redrive() })
	if w.losses > 0 {
		w.later("operator", w.upTo(w.storm), w.mayLoseTable)
	}
	relists := w.chance(0.6)
	w.later("operator", w.upTo(w.storm), func() {
		if listsLate {
			w.sleep(w.storm / 2)
			w.list(alwaysListed)
		}
		if relists {
			w.list(listedMidway)
		}
	})
}

func (w *world) mayLoseTable() {
	if w.losses > 0 {
		w.losses--
		w.loseTable()
	}
}

func (w *world) changeLanes(b *bank) {
	changed := *b.settings
	changed.Lanes = 1 + w.random.IntN(8)
	for i := range w.settings {
		if w.settings[i] == b.settings {
			w.settings[i] = &changed
		}
	}
	b.settings = &changed
	w.reach(lanesChanged)
}
