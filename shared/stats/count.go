package stats

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// copies bounds how many items share a period's totals, and so what a query reads.
const copies = 8

// Fact is a transfer at a version.
type Fact struct {
	*saga.Transfer
	Version int64
}

// Count brings the totals up to date with facts. It may reorder them.
func Count(ctx context.Context, s *store.Store, facts []Fact) error {
	slices.SortFunc(facts, func(a, b Fact) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	for len(facts) > 0 {
		c := nextChunk(facts)
		copyNumber := 0
		err := s.Retry(ctx, func() error {
			err := c.commit(ctx, s, copyNumber)
			copyNumber = (copyNumber + 1) % copies
			return err
		})
		if err != nil {
			return err
		}
		facts = facts[len(c.facts):]
	}
	return nil
}

// chunk is as many of one tenant's facts as one transaction takes.
type chunk struct {
	facts   []Fact
	memos   []port.Key
	memoOf  []int // for each fact
	periods []period
}

// maxPeriods, at their largest, fill a transaction's bytes.
const maxPeriods = 18

func periodsOf(t *saga.Transfer) (periods [len(levels)]period) {
	for level, length := range levels {
		periods[level] = period{level, floor(t.CreatedAt, length), t.Currency}
	}
	return periods
}

func nextChunk(facts []Fact) *chunk {
	const maxFacts = 20_000 // so that the memos fit too
	c := &chunk{}
	for i, f := range facts {
		if f.Tenant != facts[0].Tenant || len(c.periods)+len(levels) > maxPeriods || len(c.memos)+maxPeriods == port.MaxTxWrites || i == maxFacts {
			break
		}
		if i == 0 || f.Lane != facts[i-1].Lane || floor(f.CreatedAt, memoSpan) != floor(facts[i-1].CreatedAt, memoSpan) {
			c.memos = append(c.memos, memoKey(f.Transfer))
		}
		for _, p := range periodsOf(f.Transfer) {
			if !slices.Contains(c.periods, p) {
				c.periods = append(c.periods, p)
			}
		}
		c.facts, c.memoOf = facts[:i+1], append(c.memoOf, len(c.memos)-1)
	}
	return c
}

func decodeAll[T any](items []port.Item) ([]*T, error) {
	values := make([]*T, len(items))
	for i, item := range items {
		var err error
		if values[i], err = store.Decode[T](item); errors.Is(err, port.ErrNotFound) {
			values[i] = new(T)
		} else if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (c *chunk) commit(ctx context.Context, s *store.Store, copyNumber int) error {
	keys := slices.Clone(c.memos)
	for _, p := range c.periods {
		keys = append(keys, p.key(c.facts[0].Tenant, copyNumber))
	}
	items, err := s.Table.Get(ctx, port.Consistent, keys...)
	if err != nil {
		return err
	}
	memos, memosErr := decodeAll[memo](items[:len(c.memos)])
	stored, totalsErr := decodeAll[totals](items[len(c.memos):])
	if err := errors.Join(memosErr, totalsErr); err != nil {
		return err
	}

	changed := make([]bool, len(items))
	changes := make([]totals, len(c.periods)) // by minute only, and added to each level below
	for i, f := range c.facts {
		was, newer := memos[c.memoOf[i]].advance(f.Transfer, f.Version)
		changed[c.memoOf[i]] = changed[c.memoOf[i]] || newer
		if now := standingOf(f.Transfer); newer && now != was {
			minute := &changes[slices.Index(c.periods, periodsOf(f.Transfer)[0])]
			minute.cell(now, f.Channel, f.Rail).count(f.Transfer, now.final(), +1)
			if was.Status != "" {
				minute.cell(was, f.Channel, f.Rail).count(f.Transfer, was.final(), -1)
			}
		}
	}
	for i, minute := range c.periods {
		for _, change := range changes[i] {
			for level, length := range levels {
				n := slices.Index(c.periods, period{level, floor(minute.start, length), minute.currency})
				stored[n].cell(change.Standing, change.Channel, change.Rail).merge(&change.Measures)
				changed[len(memos)+n] = true
			}
		}
	}

	var tx port.Tx
	for i, item := range items {
		if changed[i] && i < len(memos) {
			tx = append(tx, item.Next(codec.EncodeItem(memos[i].pack()), port.Listing{}))
		} else if changed[i] {
			tx = append(tx, item.Next(codec.EncodeItem(stored[i-len(memos)]), port.Listing{}))
		}
	}
	if len(tx) == 0 {
		return nil
	}
	return s.Table.Commit(ctx, tx)[0]
}
