package sim

import (
	"testing"
	"time"

	"sluice/shared/saga"
	"sluice/shared/topology"
)

// The ending's verify holds the statement to its running balances.
func TestAStatementIsMendedWhenABookingIsLostWithTheTable(t *testing.T) {
	w := story(t, nil, func(w *world, b *bank) {
		w.silenced[topology.Sweeper] = true
		lost, later := w.newOrder(b, 1000), w.newOrder(b, 2000)
		w.aim, w.trap = "Append", &trap{fault: callFails, functions: []string{topology.Gateway}, spares: 1} // after the claim's
		w.place(lost)
		w.awaitStatus(time.Second, saga.Settled, lost)
		w.sleep(20 * time.Millisecond)
		w.silenced[topology.Gateway] = true
		w.move(b, accounts[0], 500)
		w.loseTable()
		w.require(lost.status() == saga.Submitted, "the booking was not lost")
		w.place(later)
	})
	if !w.reached[lineLost] {
		t.Error("the rebuild met no hole")
	}
}

// The ending's verify holds the trail to its checkpoints.
func TestAnAuditEntryIsNotSignedForBeforeItIsLogged(t *testing.T) {
	story(t, nil, func(w *world, b *bank) {
		w.silenced[topology.Sweeper], w.aim, w.weather[callFails] = true, "Append", 1
		w.require(!w.request(b.as(0), "PATCH /v1/controls", object{"paused": true}).definite(), "the entry was logged")
		w.weather = weather{}
		w.sleep(2 * time.Hour)
		w.loseTable()
	})
}
