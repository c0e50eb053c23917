// Package exception finds what needs a person, and sets it going again: stalled transfers, dead letters,
// and parts of the log that were set aside.
package exception

import (
	"context"
	"iter"
	"slices"

	"sluice/shared/index"
	"sluice/shared/listing"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// Filter selects stalled transfers. A zero field matches any.
type Filter struct {
	Cause, Account, Currency string
	MinAmount, MaxAmount     int64
	// Replayable leaves out contradictions, which only a resolution closes.
	Replayable bool
}

func (f Filter) matches(t *saga.Transfer) bool {
	return t.IsStalled() && (f.Cause == "" || t.Stall.Code == f.Cause) && (!f.Replayable || t.Stall.Code != saga.CauseContradiction) &&
		(f.Account == "" || t.Account == f.Account) && (f.Currency == "" || t.Currency == f.Currency) &&
		t.Amount >= f.MinAmount && (f.MaxAmount == 0 || t.Amount <= f.MaxAmount)
}

// Stalled lists the transfers that wait for a person, newest first. A final one that its gateway contradicts is among them.
func Stalled(ctx context.Context, s *store.Store, tenant string, f Filter, w listing.Window) (listing.Page[*saga.Transfer], error) {
	return listing.Collect(newestFirst(ctx, s, index.Query{Tenant: tenant, After: w.After, Since: w.Since}), w.Limit,
		listing.LoadTransfers(ctx, s, tenant, f.matches))
}

// shardPage is one shard's share of a read, which lets a page cost the same however long the shelf is.
const shardPage = 500

func newestFirst(ctx context.Context, s *store.Store, q index.Query) iter.Seq2[index.Entry, error] {
	return func(yield func(index.Entry, error) bool) {
		for {
			var entries []index.Entry
			var complete index.Entry // older entries may be missing from this read
			for shard := range store.Shards {
				shelved, err := s.OnShelf(ctx, store.ShelfRange{
					Tenant: q.Tenant, Shelf: store.Stalled, Shard: shard, UpTo: q.After.At, Descending: true, Limit: shardPage,
				})
				if err != nil {
					yield(index.Entry{}, err)
					return
				}
				for i, found := range shelved {
					_, _, id := store.ParseKey(found.Key)
					e := index.Entry{At: found.CreatedAt, ID: id}
					entries = append(entries, e)
					if i == shardPage-1 && index.Newer(e, complete) < 0 {
						complete = e
					}
				}
			}
			slices.SortFunc(entries, index.Newer)
			for _, e := range entries {
				if index.Newer(e, complete) <= 0 && q.Wants(e) && !yield(e, nil) {
					return
				}
			}
			if complete.At == 0 || complete.At < q.Since || q.After.At != 0 && index.Newer(q.After, complete) >= 0 {
				return
			}
			q.After = complete
		}
	}
}

// Replay resumes stalled transfers, and returns those that it did resume: another person may have been quicker.
func Replay(ctx context.Context, s *store.Store, by string, transfers []*saga.Transfer) (resumed []*saga.Transfer, err error) {
	changes := make([]store.Change, len(transfers))
	for i, t := range transfers {
		changes[i] = store.Change{Tenant: t.Tenant, Input: saga.Input{Transfer: t.ID, Kind: saga.Replay, By: by}}
	}
	results := s.Apply(ctx, store.Mode{Repeat: true}, changes...)
	for i, r := range results {
		if r.Changed {
			resumed = append(resumed, transfers[i])
		}
	}
	return resumed, store.FirstTransient(results)
}
