// Package statistics keeps the read models that are built from the log: totals, lists and the event feed.
package statistics

import (
	"context"
	"errors"

	"sluice/shared/batch"
	"sluice/shared/event"
	"sluice/shared/feed"
	"sluice/shared/index"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/stats"
	"sluice/shared/store"
	"sluice/shared/topology"
)

// newest is the last fact about a transfer in a batch. It makes the others redundant, so only it is decoded.
type newest struct {
	fact    event.Fact
	tenant  string
	frame   event.Frame
	opened  bool
	decoded *saga.Transfer // if that is done already
}

// New makes the handler.
func New(s *store.Store) port.StreamHandler { return handler(s, false) }

// Rebuilding makes the handler for a rebuild, which reads the archive. That may hold a transfer's later facts before
// its first, so any fact puts a transfer in the lists.
func Rebuilding(s *store.Store) port.StreamHandler { return handler(s, true) }

func handler(s *store.Store, anyFactOpens bool) port.StreamHandler {
	return func(ctx context.Context, records [][]byte) (int, error) {
		var lists index.Writer
		var tallies batch.Tallies
		var transfers []newest
		events := feed.Writer{}
		position := map[string]int{}
		done, readErr := s.EachFrame(ctx, topology.Statistics, records, func(tenant string, frame event.Frame) error {
			var fact event.Fact
			var rested *saga.Transfer
			if !frame.Kind.IsFact() {
				return nil
			} else if err := frame.Decode(&fact); err != nil {
				return err
			} else if frame.Kind.Is(event.KindRecord) {
				return lists.Record(fact.Item())
			}
			if frame.Kind.Has(event.FlagAtRest) { // each may be an event, even if a later fact follows
				t, err := store.Decode[saga.Transfer](fact.Item())
				if err != nil {
					return err
				}
				events.Add(t)
				rested = t
			}
			i, seen := position[fact.Partition]
			if !seen {
				i, position[fact.Partition], transfers = len(transfers), len(transfers), append(transfers, newest{})
			}
			n := &transfers[i]
			n.opened = n.opened || frame.Kind.Has(event.FlagOpened)
			if fact.Version >= n.fact.Version {
				n.fact, n.tenant, n.frame, n.decoded = fact, tenant, frame, rested
			}
			return nil
		})
		counted := make([]stats.Fact, 0, len(transfers))
		for _, n := range transfers {
			t, err := n.decoded, error(nil)
			if t == nil {
				t, err = store.Decode[saga.Transfer](n.fact.Item())
			}
			if err == nil {
				lists.Transfer(t, n.opened || anyFactOpens)
				tallies.Transfer(t, n.fact.Version)
				counted = append(counted, stats.Fact{Transfer: t, Version: n.fact.Version})
			} else if err := s.Quarantine(ctx, topology.Statistics, event.Encode(n.tenant, n.frame), err); err != nil {
				return 0, err
			}
		}
		if err := errors.Join(lists.Flush(ctx, s.Table), events.Flush(ctx, s), stats.Count(ctx, s, counted)); err != nil {
			return 0, err
		}
		if err := tallies.Flush(ctx, s); err != nil {
			return 0, err
		}
		report(ctx, s, counted)
		return done, readErr
	}
}
