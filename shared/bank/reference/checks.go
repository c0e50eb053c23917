package reference

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"sluice/shared/bank"
)

// checkCase is one check of one transfer.
type checkCase struct {
	script  CheckScript
	decided bool
	round   int // the latest that was asked
}

func (b *Bank) check(w http.ResponseWriter, r *http.Request) {
	var request bank.CheckRequest
	if !read(w, r, &request, func() bool { return request.ID != "" && request.Step == r.PathValue("step") }) {
		return
	}
	key := [2]string{request.ID, request.Step}
	b.mu.Lock()
	c, known := b.cases[key]
	if !known {
		c = &checkCase{script: b.options.Check(&request)}
		c.decided, b.cases[key] = !c.script.Later, c
	}
	c.round = max(c.round, request.Round)
	ruling := c.script.Ruling
	if !c.decided {
		ruling = bank.Ruling{Verdict: bank.Pending}
	}
	decide := func(ctx context.Context) { b.decide(ctx, c, &request) }
	if !known && !c.decided && !c.script.Early {
		b.plan(b.options.Delay, decide)
	}
	b.mu.Unlock()
	if !known && c.script.Later && c.script.Early {
		decide(r.Context())
	}
	reply(w, ruling)
}

func (b *Bank) decide(ctx context.Context, c *checkCase, request *bank.CheckRequest) {
	b.mu.Lock()
	c.decided = true
	callback := bank.CheckCallback{ID: request.ID, Step: request.Step, Round: c.round, Verdict: c.script.Verdict, Reason: c.script.Reason}
	b.mu.Unlock()
	if callback.Verdict != bank.Pending {
		body, _ := json.Marshal(callback) // plain fields cannot fail
		b.send(ctx, message{request.ID + "-" + request.Step + "-" + strconv.Itoa(callback.Round), request.CallbackPath, "application/json", body}, 0)
	}
}
