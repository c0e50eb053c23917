package api

import (
	"testing"
	"time"
)

func TestATenantYieldsOnlyWhileAMuchQuieterOneIsSending(t *testing.T) {
	var turns turns
	now := time.Unix(1_800_000_000, 0)
	send := func(tenant string, count int) (yields bool) {
		for range count {
			now = now.Add(time.Millisecond)
			yields = turns.mustYield(tenant, now) != nil
		}
		return yields
	}
	if send("flood", 2000) {
		t.Error("a tenant that is alone yields")
	}
	if send("quiet", 1) || !send("flood", 1) {
		t.Error("the flooder, and only it, should yield as soon as a quiet tenant sends")
	}
	if send("flood", 1100) {
		t.Error("the flooder still yields a second later")
	}
	for range 2000 {
		send("flood", 1)
		send("equal", 1)
	}
	if send("flood", 1) || send("equal", 1) {
		t.Error("tenants that are equally busy yield to each other")
	}
}
