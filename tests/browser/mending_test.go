//go:build browser

package browser

import (
	"net/http"
	"sync/atomic"
	"testing"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/topology"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestTheOperatorClearsDeadLettersAndQuarantine(t *testing.T) {
	server := harness.Start(t, harness.Options(t))
	s, p := visit(t, server)
	for _, id := range []string{"tr_first", "tr_second"} {
		body := event.Encode("acme", event.NewFrame(event.KindCommand, &event.Command{Transfer: id}))
		s.Must(server.Store.Queues.SendDead(t.Context(), port.Message{Queue: port.Queue{Owner: "acme", Function: topology.Gateway}, Group: id, DedupID: id, Body: body}))
	}
	stray := event.Encode("acme", event.NewFrame(event.KindInput, &saga.Input{Transfer: "tr_stray", Kind: saga.Requeue}))
	s.Must(server.Store.Log.Append(t.Context(), port.Record{Key: "acme/0", Data: stray}))
	s.Must(server.Engine.Drain(t.Context()))

	p.signIn(s.Credentials.Operator)
	p.press("Acme Bank")
	p.sees("2 dead letters")
	p.press("Queues")
	p.press("Gateway")
	p.sees("tr_first", "tr_second")
	p.press("Discard")
	p.confirm("Discard")
	p.sees("1 letter discarded")
	p.press("Redrive all")
	p.confirm("Redrive")
	p.sees("1 letter redriven")

	p.press("Quarantine")
	p.sees("tr_stray")
	p.press("Discard")
	p.confirm("Discard")
	p.sees("Nothing is in quarantine")
}

func TestPausingFundingAndAnOutage(t *testing.T) {
	var down atomic.Bool
	s, p := start(t, func(r *http.Response) {
		if down.Load() {
			r.StatusCode = http.StatusServiceUnavailable
		}
	})
	p.expectStatus(http.StatusServiceUnavailable)
	account := s.Account(0)
	p.signIn(keyOf(s, 0))
	p.open("#/accounts/" + account)
	p.press("Deposit")
	p.enter("amount", "12,5")
	p.press("Continue")
	p.sees("Deposit €12.50?")
	p.confirm("Deposit")
	p.sees("+€12.50")
	s.Balance(account, 1250, 0)

	p.open("#/exceptions")
	p.press("Pause the gateway")
	p.confirm("Pause")
	p.sees("Resume the gateway")
	sent, err := s.Send(s.Context(), e2e.Request(account, 100))
	s.Must(err)
	p.open("#/overview")
	p.sees("The gateway is paused", sent.ID)

	p.open("#/transfers/" + sent.ID)
	down.Store(true)
	p.sees("What you see may be out of date", "€1.00")
	down.Store(false)
	p.until("the warning to go", `() => !document.body.innerText.includes('out of date')`)
	p.open("#/exceptions")
	p.press("Resume the gateway")
	p.confirm("Resume")
	s.Rests(sent.ID, saga.Settled, "")
}
