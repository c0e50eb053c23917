package webhook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/feed"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// Retries are the pauses between tries, which add up to about two days.
var Retries = []time.Duration{
	5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour,
}

const (
	// keepFailed is how long a delivery that ran out of tries can be seen and sent again.
	keepFailed = 30 * 24 * time.Hour
	// inQueueFor is how long a retry may wait in its queue before it is thought lost.
	inQueueFor = 10 * time.Minute
	// perMessage keeps a batch of ten messages within an invocation unless the endpoint is slow.
	perMessage = 10

	// Undelivered holds the failed deliveries, by their next try.
	Undelivered store.Shelf = 'w'
	// Kind is the kind of a stored delivery's item.
	Kind = "w"
)

// Delivery is one event for one endpoint: a queued command, and after a failure a stored item.
type Delivery struct {
	Endpoint string    `msgpack:"e"`
	Event    feed.Ref  `msgpack:"r"`
	At       saga.Time `msgpack:"n"`           // of the event
	Snapshot []byte    `msgpack:"v,omitempty"` // the stored transfer, which saves a first try its read
	Stored   bool      `msgpack:"s,omitempty"` // in the table, and known to the log
	Tries    int       `msgpack:"a,omitempty"`
	Problem  string    `msgpack:"p,omitempty"`
	Next     saga.Time `msgpack:"d,omitempty"`
}

// GivenUp reports that no more tries will be made unless someone asks.
func (d *Delivery) GivenUp() bool { return d.Tries > len(Retries) }

// DeliveryKey names a stored delivery by its ID.
func DeliveryKey(tenant, id string) port.Key { return store.KeyOf(Kind, tenant, id) }

// ID is unique within a tenant.
func (d *Delivery) ID() string { return d.Event.ID() + "." + d.Endpoint }

// Change is a write to a stored delivery, for Record. The zero value is none.
type Change struct {
	port.Write
	logged bool
}

// Keep stores a delivery until its next try.
func (d Delivery) Keep(tenant string, next saga.Time) Change {
	first := !d.Stored
	d.Snapshot, d.Stored, d.Next = nil, true, next
	write := port.Overwrite(DeliveryKey(tenant, d.ID()), codec.EncodeItem(&d))
	write.Listing = Undelivered.Place(write.Key, d.Next, d.At)
	return Change{write, first}
}

// Fail records a failed try.
func (d Delivery) Fail(tenant string, now saga.Time, problem string) Change {
	d.Tries, d.Problem = d.Tries+1, problem
	if d.GivenUp() {
		return d.Keep(tenant, now.Add(keepFailed))
	}
	return d.Keep(tenant, now.Add(Retries[d.Tries-1]))
}

// Forget removes a stored delivery.
func (d *Delivery) Forget(tenant string) Change {
	return Change{port.Erase(DeliveryKey(tenant, d.ID())), true}
}

// Record commits changes. A delivery is logged when it is first stored and, with no value, when it is removed,
// so a rebuild knows which are still owed. The time serves as the fact's version, since the item keeps none.
func Record(ctx context.Context, s *store.Store, changes []Change) error {
	var txs []port.Tx
	out := s.Outbox()
	for _, c := range changes {
		if c.Key != (port.Key{}) {
			txs = append(txs, port.Tx{c.Write})
		}
		if c.logged {
			out.Record(ctx, port.Item{Key: c.Key, Version: int64(s.Now()), Value: c.Value})
		}
	}
	if len(txs) == 0 {
		return nil
	} else if err := errors.Join(s.Table.Commit(ctx, txs...)...); err != nil {
		return err
	}
	return out.Flush(ctx)
}

// route picks a delivery's FIFO group, and how many may share its message. With no group, each message gets its own.
func route(settings *tenant.Settings, d *Delivery) (group string, most int) {
	if calls := settings.CallsPerMessage(topology.Webhooks); calls > 1 { // so many groups would never fill a message
		return "", calls
	}
	return fmt.Sprint(settings.ID, "/", int(store.Hash(d.Event.Transfer))%settings.Groups(topology.Webhooks)), perMessage
}

// Enqueue puts deliveries on the tenant's own queue. Any that it will not take are stored for the sweeper,
// so one tenant's missing queue holds up nobody.
func Enqueue(ctx context.Context, s *store.Store, settings *tenant.Settings, deliveries []Delivery) error {
	var packer event.Packer[string]
	for i := range deliveries {
		group, most := route(settings, &deliveries[i])
		packer.Add(group, event.NewFrame(event.KindDelivery, &deliveries[i]), most)
	}
	if len(packer.Packs) == 0 {
		return nil
	}
	messages := make([]port.Message, len(packer.Packs))
	for i, pack := range packer.Packs {
		body := event.Encode(settings.ID, pack.Frames...)
		id := fmt.Sprintf("%x", sha256.Sum256(body))
		messages[i] = port.Message{
			Queue: port.Queue{Owner: settings.QueueOwner(), Function: topology.Webhooks},
			Group: cmp.Or(pack.To, id), DedupID: id, Body: body,
		}
	}
	var unsent []Change
	for i, failure := range s.Queues.Send(ctx, messages...) {
		for _, frame := range packer.Packs[i].Frames {
			var d Delivery
			if failure != nil && frame.Decode(&d) == nil {
				unsent = append(unsent, d.Keep(settings.ID, s.Now().Add(Retries[0])))
			}
		}
	}
	return Record(ctx, s, unsent)
}

// Stored reads deliveries, with nil for those that have since gone.
func Stored(ctx context.Context, s *store.Store, keys []port.Key) ([]*Delivery, error) {
	items, err := s.Table.Get(ctx, port.Consistent, keys...)
	deliveries := make([]*Delivery, len(items))
	for i, item := range items {
		if item.Version > 0 && err == nil {
			deliveries[i], err = store.Decode[Delivery](item)
		}
	}
	return deliveries, err
}

// Resend queues stored deliveries. Unless asked, it takes only those that are due, and forgets those long given up.
func Resend(ctx context.Context, s *store.Store, settings *tenant.Settings, keys []port.Key, asked bool) error {
	stored, err := Stored(ctx, s, keys)
	if err != nil {
		return err
	}
	var due []Delivery
	var expired []Change
	for _, d := range stored {
		switch {
		case d == nil || !asked && d.Next > s.Now():
		case !asked && d.GivenUp():
			expired = append(expired, d.Forget(settings.ID))
		case asked:
			d.Tries = 0
			fallthrough
		default:
			due = append(due, *d)
		}
	}
	return errors.Join(Record(ctx, s, expired), SendAgain(ctx, s, settings, due))
}

// SendAgain stores deliveries, in case their messages are lost, and then queues them.
func SendAgain(ctx context.Context, s *store.Store, settings *tenant.Settings, deliveries []Delivery) error {
	changes, now := make([]Change, len(deliveries)), s.Now()
	for i := range deliveries {
		d := &deliveries[i]
		changes[i] = d.Keep(settings.ID, now.Add(inQueueFor))
		d.Stored, d.Next = true, now // Next makes each round's message differ from the last
	}
	if err := Record(ctx, s, changes); err != nil {
		return err
	}
	return Enqueue(ctx, s, settings, deliveries)
}
