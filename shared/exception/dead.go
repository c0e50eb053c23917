package exception

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const (
	// lookThrough bounds the letters that one call passes over. SQS hides each until the call ends.
	lookThrough = 20_000
	// callBudget leaves an API call time to answer.
	callBudget = 15 * time.Second
)

// DeadLetters is one tenant's view of a function's dead-letter queue, which a pool shares.
type DeadLetters struct {
	Store    *store.Store
	Tenant   *tenant.Settings
	Function string
	// Unowned adds a pool's letters that are too damaged to name a tenant. It is for the operator.
	Unowned bool
	// IDs, if any are given, are the only letters wanted.
	IDs []string
	// Before, if set, leaves out newer letters, so that one that dies again is not redriven for ever.
	Before time.Time
}

// Letter is a dead letter.
type Letter struct {
	port.Delivery
	Contents
}

func (d DeadLetters) queue() port.Queue {
	return port.Queue{Owner: d.Tenant.QueueOwner(), Function: d.Function}
}

func (d DeadLetters) wants(l Letter) bool {
	_, pooled := d.Tenant.Pool()
	ours := !pooled || l.Tenant == d.Tenant.ID || l.Tenant == "" && d.Unowned
	return ours && (len(d.IDs) == 0 || slices.Contains(d.IDs, l.ID)) && (d.Before.IsZero() || !l.SentAt.After(d.Before))
}

var errEnough = errors.New("enough for one call")

// each gives up to limit letters to take, and reports whether it stopped short of the queue's end.
func (d DeadLetters) each(ctx context.Context, limit int, take func(Letter) (remove bool, err error)) (letters []Letter, more bool, err error) {
	deadline := d.Store.Clock.Now().Add(callBudget)
	err = d.Store.Queues.TakeDead(ctx, d.queue(), lookThrough, func(delivery port.Delivery) (bool, error) {
		letter := Letter{delivery, contentsOf(delivery.Body)}
		wanted := d.wants(letter)
		if wanted && len(letters) == limit || d.Store.Clock.Now().After(deadline) {
			return false, errEnough
		} else if !wanted {
			return false, nil
		}
		letters = append(letters, letter)
		return take(letter)
	})
	if errors.Is(err, errEnough) {
		return letters, true, nil
	}
	return letters, false, err
}

// Look leaves the letters where they are.
func (d DeadLetters) Look(ctx context.Context, limit int) (letters []Letter, more bool, err error) {
	return d.each(ctx, limit, func(Letter) (bool, error) { return false, nil })
}

// Redrive sends letters to their queue again. A command that is no longer wanted does nothing there.
func (d DeadLetters) Redrive(ctx context.Context, limit int) (letters []Letter, more bool, err error) {
	return d.each(ctx, limit, func(l Letter) (bool, error) {
		id := fmt.Sprintf("%x.%d", sha256.Sum256([]byte(l.ID)), d.Store.Now())
		return true, d.Store.Queues.Send(ctx, port.Message{Queue: d.queue(), Group: l.Group, DedupID: id, Body: l.Body})[0]
	})
}

// Discard deletes letters. Their transfers keep their deadlines, and so are retried or stall.
func (d DeadLetters) Discard(ctx context.Context, limit int) (letters []Letter, more bool, err error) {
	return d.each(ctx, limit, func(Letter) (bool, error) { return true, nil })
}

// Contents is what can be told of a message or a record.
type Contents struct {
	Tenant    string // empty if the header cannot be read
	Transfers []string
	Damaged   bool
}

func contentsOf(data []byte) (c Contents) {
	tenant, frames, err := event.Decode(data)
	c.Tenant, c.Damaged = tenant, err != nil
	for _, frame := range frames {
		id, err := transferOf(frame)
		c.Damaged = c.Damaged || err != nil
		if id != "" && !slices.Contains(c.Transfers, id) {
			c.Transfers = append(c.Transfers, id)
		}
	}
	return c
}

func transferOf(frame event.Frame) (id string, err error) {
	switch {
	case frame.Kind == event.KindCommand:
		var command event.Command
		err = frame.Decode(&command)
		id = command.Transfer
	case frame.Kind == event.KindInput:
		var input saga.Input
		err = frame.Decode(&input)
		id = input.Transfer
	case frame.Kind.Is(event.KindTransfer):
		var fact event.Fact
		err = frame.Decode(&fact)
		_, _, id = store.ParseKey(fact.Key())
	}
	return id, err
}
