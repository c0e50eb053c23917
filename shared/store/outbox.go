package store

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
)

type lane struct {
	tenant string
	number int
}

func laneOf(account string, lanes int) int { return int(Hash(account)) % max(1, lanes) }

// LaneKey is the partition key of one of a tenant's lanes in the log.
func LaneKey(tenant string, lane int) string { return tenant + "/" + strconv.Itoa(lane) }

// Outbox gathers events for one append to the log, and the writes that follow it.
type Outbox struct {
	store  *Store
	packer event.Packer[lane]
	after  []port.Tx
	lanes  map[string]int
}

// Outbox starts an empty outbox.
func (s *Store) Outbox() *Outbox { return &Outbox{store: s, lanes: map[string]int{}} }

// add queues a frame in the account's lane. One partition key would cap a tenant at one shard.
func (o *Outbox) add(ctx context.Context, tenant, account string, frame event.Frame) {
	lanes, ok := o.lanes[tenant]
	if !ok {
		lanes = 1 // any lane is correct, so a tenant whose settings are missing still logs
		if settings, err := o.store.Tenants.Get(ctx, tenant); err == nil {
			lanes = settings.Lanes
		}
		o.lanes[tenant] = lanes
	}
	o.packer.Add(lane{tenant, laneOf(account, lanes)}, frame, math.MaxInt)
}

// Input queues a step's outcome for the orchestrator.
func (o *Outbox) Input(ctx context.Context, t *saga.Transfer, in *saga.Input) {
	o.add(ctx, t.Tenant, t.Account, event.NewFrame(event.KindInput, in))
}

func (o *Outbox) fact(ctx context.Context, kind event.Kind, account string, item port.Item, place port.Listing) {
	_, tenant, _ := ParseKey(item.Key)
	fact := event.Fact{Partition: item.Key.Partition, Sort: item.Key.Sort, Version: item.Version, Value: item.Value}
	o.add(ctx, tenant, account, event.NewFrame(kind, &fact))
	if item.Listing != place {
		o.after = append(o.after, port.Tx{item.Next(item.Value, place)})
	}
}

// Transfer queues the fact of a stored transfer, and with dispatch asks the orchestrator for its commands.
func (o *Outbox) Transfer(ctx context.Context, item port.Item, t *saga.Transfer, dispatch bool) {
	kind := event.KindTransfer
	if dispatch && len(t.Commands()) > 0 {
		kind |= event.FlagDispatch
	}
	if !t.Checked() {
		kind |= event.FlagOpened
	}
	if AtRest(t) {
		kind |= event.FlagAtRest
	}
	o.fact(ctx, kind, t.Account, item, PlaceOf(item.Key, t))
}

// Record queues the fact of any other stored item.
func (o *Outbox) Record(ctx context.Context, item port.Item) {
	o.fact(ctx, event.KindRecord, item.Key.Partition, item, port.Listing{})
}

// Owed queues the fact of an item of any kind, if it owes one.
func (o *Outbox) Owed(ctx context.Context, item port.Item) error {
	if !Active.On(item) {
		return nil
	}
	if kind, _, _ := ParseKey(item.Key); kind != KindTransfer {
		o.Record(ctx, item)
		return nil
	}
	t, err := Decode[saga.Transfer](item)
	if err == nil && AtRest(t) {
		o.Transfer(ctx, item, t, false)
	}
	return err
}

// Flush appends everything, and then moves the items that no longer owe anything.
func (o *Outbox) Flush(ctx context.Context) error {
	if len(o.packer.Packs) == 0 {
		return nil
	}
	records := make([]port.Record, len(o.packer.Packs))
	for i, pack := range o.packer.Packs {
		records[i] = port.Record{Key: LaneKey(pack.To.tenant, pack.To.number), Data: event.Encode(pack.To.tenant, pack.Frames...)}
	}
	if err := o.store.Log.Append(ctx, records...); err != nil {
		return fmt.Errorf("appending to the log: %w", err)
	}
	if len(o.after) > 0 {
		// A move that fails leaves the item to the sweeper, or to the writer that got there first.
		o.store.Table.Commit(ctx, o.after...)
	}
	return nil
}

// Settle logs whatever the items still owe. A reply that depends on an item that someone else wrote calls it first.
func (s *Store) Settle(ctx context.Context, items ...port.Item) error {
	out := s.Outbox()
	for _, item := range items {
		if err := out.Owed(ctx, item); err != nil {
			return err
		}
	}
	return out.Flush(ctx)
}
