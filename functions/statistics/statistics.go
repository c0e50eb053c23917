// Package statistics keeps the read models that are built from the log.
package statistics

import (
	"context"

	"sluice/shared/event"
	"sluice/shared/index"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
)

// newest is the last fact about a transfer in a batch. It makes the others redundant, so only it is decoded.
type newest struct {
	fact   event.Fact
	tenant string
	frame  event.Frame
	opened bool
}

// New makes the handler.
func New(s *store.Store) port.StreamHandler {
	return func(ctx context.Context, records [][]byte) (int, error) {
		var lists index.Writer
		var transfers []newest
		position := map[string]int{}
		done, readErr := s.EachFrame(ctx, topology.Statistics, records, func(tenant string, frame event.Frame) error {
			var fact event.Fact
			if !frame.Kind.IsFact() {
				return nil
			} else if err := frame.Decode(&fact); err != nil {
				return err
			} else if frame.Kind.Is(event.KindRecord) {
				return lists.Record(fact.Item())
			}
			i, seen := position[fact.Partition]
			if !seen {
				i, position[fact.Partition], transfers = len(transfers), len(transfers), append(transfers, newest{})
			}
			n := &transfers[i]
			if n.opened = n.opened || frame.Kind.Has(event.FlagOpened); fact.Version >= n.fact.Version {
				n.fact, n.tenant, n.frame = fact, tenant, frame
			}
			return nil
		})
		for _, n := range transfers {
			t, err := store.Decode[saga.Transfer](n.fact.Item())
			if err == nil {
				lists.Transfer(t, n.opened)
			} else if err := s.Quarantine(ctx, topology.Statistics, event.Encode(n.tenant, n.frame), err); err != nil {
				return 0, err
			}
		}
		if err := lists.Flush(ctx, s.Table); err != nil {
			return 0, err
		}
		return done, readErr
	}
}
