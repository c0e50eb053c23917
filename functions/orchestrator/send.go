package orchestrator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"sluice/shared/event"
	"sluice/shared/port"
)

const (
	// suspectPatience is how long the shard waits for the queues of tenants whose send has lately failed. A healthy
	// queue answers well within it, and a stuck one would otherwise cost every batch the platform's whole timeout.
	suspectPatience = 250 * time.Millisecond
	// suspectFor is how long until a tenant gets the whole timeout again, which one that is merely slow needs.
	suspectFor = time.Minute
)

// outgoing is messages, and the tenant of each.
type outgoing struct {
	tenants  []string
	messages []port.Message
}

// send serves the tenants whose queues work before those whose queues have just failed.
func (c *commands) send(ctx context.Context) {
	var trusted, suspect outgoing
	for _, pack := range c.packer.Packs {
		body := event.Encode(pack.To.tenant, pack.Frames...)
		// The body holds each transfer's id and round, so only a true repeat is dropped.
		sum := sha256.Sum256(body)
		id, out := hex.EncodeToString(sum[:16]), &trusted
		if until, failed := c.suspects.Load(pack.To.tenant); failed && c.Clock.Now().Before(until.(time.Time)) {
			out = &suspect
		}
		out.tenants = append(out.tenants, pack.To.tenant)
		out.messages = append(out.messages, port.Message{Queue: pack.To.queue, Group: cmp.Or(pack.To.group, id), DedupID: id, Body: body})
	}
	for _, tenant := range c.try(ctx, trusted) {
		c.suspects.Store(tenant, c.Clock.Now().Add(suspectFor))
	}
	if len(suspect.messages) > 0 {
		impatient, cancel := context.WithTimeout(ctx, suspectPatience)
		defer cancel()
		c.try(impatient, suspect)
	}
}

// try returns the tenants for which a message failed.
func (c *commands) try(ctx context.Context, out outgoing) (failed []string) {
	if len(out.messages) == 0 {
		return nil
	}
	for i, err := range c.Queues.Send(ctx, out.messages...) {
		if tenant := out.tenants[i]; err != nil && !slices.Contains(failed, tenant) {
			failed = append(failed, tenant)
			c.leaveToSweeper(ctx, tenant, err)
		}
	}
	return failed
}
