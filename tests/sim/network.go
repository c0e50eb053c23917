package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"sluice/shared/saga"
	"sluice/shared/topology"
)

// outage is a way for an outside system to be down for a while.
type outage int

const (
	up outage = iota
	unreachable
	overloaded
	broken // answers 500, having done nothing
	mute   // acts, and never answers
	tardy  // answers 500 at once, and acts seconds later
)

// answer is an outside system's reply.
type answer struct {
	status int
	body   any
}

// network is the banks' systems, in memory: no request leaves the process.
type network struct{ *world }

func (n network) RoundTrip(r *http.Request) (*http.Response, error) {
	n.permit("an outside system", topology.CallOutside)
	if err := n.alive(); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	system, rest, _ := strings.Cut(r.URL.Host, ".")
	i := slices.IndexFunc(n.banks, func(b *bank) bool { return rest == b.id()+".example" })
	if i < 0 {
		n.violate("a call to %s", r.URL)
		return nil, errInjected
	}
	var a answer
	switch b := n.banks[i]; system {
	case "gateway":
		a, err = n.callGateway(b, r, body)
	case "check":
		a, err = n.callCheck(b, body)
	case "ledger":
		a, err = n.callLedger(b, r, body)
	case "webhooks":
		a, err = n.exchange(up, nil, func() answer { return n.receiveWebhook(b, body) })
	}
	data, unwritable := json.Marshal(a.body)
	n.must("writing a reply", unwritable)
	n.note("%s %s: %d %s %v", r.Method, r.URL, a.status, data, err)
	if dead := n.pause(); dead != nil {
		return nil, dead
	} else if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: a.status, Header: http.Header{}, Body: readCloser(data)}, nil
}

func readCloser(data []byte) io.ReadCloser { return io.NopCloser(bytes.NewReader(data)) }

// exchange carries one request. It takes effect within the caller's timeout or never, whether or not the caller
// is still there; until then it counts as in flight.
func (w *world) exchange(down outage, inFlight *int, serve func() answer) (answer, error) {
	switch {
	case down == unreachable:
		return answer{}, &net.OpError{Op: "dial", Err: errInjected}
	case down == overloaded || w.strikes(outsideBusy):
		return answer{status: http.StatusTooManyRequests}, nil
	case down == broken || w.strikes(outsideFails):
		return w.noAnswer()
	}
	lands := w.between(time.Millisecond, 200*time.Millisecond)
	if down == tardy || w.strikes(outsideSlow) {
		lands = callTimeout - w.between(time.Millisecond, callTimeout)
	}
	if inFlight == nil {
		inFlight = new(int)
	}
	*inFlight++
	var a answer
	w.later("outside", lands, func() {
		*inFlight--
		a = serve()
	})
	if down == tardy {
		w.runJob(w.sweeper, 1500*time.Millisecond) // as soon as a first backoff is over
		return answer{status: http.StatusInternalServerError}, nil
	} else if down == mute || w.strikes(outsideReplyLost) {
		return w.noAnswer()
	}
	w.sleep(lands + time.Microsecond)
	return a, nil
}

// noAnswer is a timeout, or a proxy that gives up early.
func (w *world) noAnswer() (answer, error) {
	if w.chance(0.4) {
		w.sleep(callTimeout)
		return answer{}, context.DeadlineExceeded
	}
	w.sleep(w.between(time.Millisecond, time.Second))
	return answer{status: pick(w, http.StatusInternalServerError, http.StatusBadGateway)}, nil
}

func (w *world) receiveWebhook(b *bank, body []byte) answer {
	var event struct {
		Type string
		Data transferView
	}
	w.must("reading a webhook", json.Unmarshal(body, &event))
	o := w.orderOf(b.id(), event.Data.ID)
	if o == nil {
		return answer{status: http.StatusBadRequest}
	}
	w.see(o, event.Data)
	if w.strikes(outsideFails) {
		o.hookFailed = true
		return answer{status: http.StatusInternalServerError}
	} else if o.hookFailed {
		w.reach(webhookRetried)
	}
	o.notified[saga.Status(strings.TrimPrefix(event.Type, "transfer."))] = true
	return answer{status: http.StatusOK}
}
