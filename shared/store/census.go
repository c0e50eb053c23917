package store

import (
	"context"
	"slices"
	"strings"

	"sluice/shared/port"
	"sluice/shared/saga"
)

// Backlog counts a tenant's unfinished transfers. Those scheduled for a later day delay nothing, and are left out.
type Backlog struct {
	Active  int       `msgpack:"a,omitempty"`
	Parked  int       `msgpack:"p,omitempty"`
	Review  int       `msgpack:"r,omitempty"`
	Stalled int       `msgpack:"x,omitempty"`
	Oldest  saga.Time `msgpack:"o,omitempty"` // when the oldest that needs no person was started
}

// Total is what max_backlog bounds.
func (b Backlog) Total() int { return b.Active + b.Parked + b.Review + b.Stalled }

// BacklogKey names a tenant's Backlog as the sweeper last counted it.
func BacklogKey(tenant string) port.Key { return KeyOf("backlog", tenant, "") }

const (
	// A count's first page is small, since most tenants have little unfinished and may have much scheduled.
	firstCensusPage = 100
	// oldestCandidates are read to find the oldest, because a scheduled transfer is accepted long before it starts.
	oldestCandidates = 16
)

// CountBacklog reads only the index, and stops soon after limit. It returns the ids of the earliest accepted too.
func (s *Store) CountBacklog(ctx context.Context, tenant string, limit int) (b Backlog, earliest []string, err error) {
	counters := map[Shelf]*int{Active: &b.Active, Parked: &b.Parked, Review: &b.Review, Stalled: &b.Stalled}
	type candidate struct{ created, id string }
	var candidates []candidate
	for shard := range Shards {
		for r := (port.Range{Partition: shardGroup(tenant, shard), Limit: firstCensusPage}); b.Total() < limit; {
			items, err := s.Table.Listed(ctx, r)
			if err != nil {
				return b, nil, err
			}
			for _, item := range items {
				r.After = item.Listing.Order
				kind, _, id := ParseKey(item.Key)
				shelf := Shelf(r.After[0])
				if kind != KindTransfer || counters[shelf] == nil {
					continue
				}
				*counters[shelf]++
				created := r.After[1+timeDigits : 1+2*timeDigits]
				if (shelf == Active || shelf == Parked) && (len(candidates) < oldestCandidates || created < candidates[oldestCandidates-1].created) {
					candidates = append(candidates, candidate{created, id})
					slices.SortStableFunc(candidates, func(a, b candidate) int { return strings.Compare(a.created, b.created) })
					candidates = candidates[:min(len(candidates), oldestCandidates)]
				}
			}
			if len(items) < r.Limit {
				break
			} else if shelf := Shelf(r.After[0]); counters[shelf] == nil {
				r.After, r.Limit = string((shelf + 1).bound()), firstCensusPage
			} else {
				r.Limit = min(4*r.Limit, shelfPage/5) // short, as the embedded table is locked for each
			}
		}
	}
	for _, c := range candidates {
		earliest = append(earliest, c.id)
	}
	return b, earliest, nil
}

// Unfinished visits the id of every unfinished transfer, scheduled ones too.
func (s *Store) Unfinished(ctx context.Context, tenant string, visit func(id string)) error {
	for _, shelf := range []Shelf{Scheduled, Stalled, Review, Parked, Active} {
		err := s.WholeShelf(ctx, tenant, shelf, func(entry Shelved) {
			if kind, _, id := ParseKey(entry.Key); kind == KindTransfer {
				visit(id)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
