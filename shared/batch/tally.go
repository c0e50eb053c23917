package batch

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// statuses are stored by their place in this list.
var statuses = [...]saga.Status{
	saga.Pending, saga.Submitted, saga.Settled, saga.Scheduled, saga.InReview, saga.Stalled,
	saga.Rejected, saga.Cancelled, saga.Blocked, saga.Returned,
}

// A mark is a transfer's version and, in the low bits, its status. So the newer of two marks is the greater,
// whatever order facts come in, and zero means that none has come.
type mark uint64

const statusBits = 4

func (m mark) status() int { return int(m & (1<<statusBits - 1)) }

// segment holds the marks of neighbouring positions, in under one write unit.
type segment [256]mark

// tally counts a batch's transfers by status. It changes in one transaction with the segments that it sums.
type tally [len(statuses)]int

func tallyKey(tenant, id string) port.Key { return store.KeyOf("tally", tenant, id) }

func segmentKey(tenant, id string, number int) port.Key {
	return store.KeyOf("tally", tenant, id+"/"+strconv.Itoa(number))
}

type tenantBatch struct{ tenant, id string }

// Tallies gathers what facts say of batches' transfers. The zero value is ready.
type Tallies struct {
	order    []tenantBatch
	segments map[tenantBatch]map[int]*segment
}

// Transfer notes a version of a transfer, and ignores one that is in no batch.
func (ts *Tallies) Transfer(t *saga.Transfer, version int64) {
	if t.Batch == "" {
		return
	}
	b := tenantBatch{t.Tenant, t.Batch}
	if ts.segments == nil {
		ts.segments = map[tenantBatch]map[int]*segment{}
	}
	if ts.segments[b] == nil {
		ts.order, ts.segments[b] = append(ts.order, b), map[int]*segment{}
	}
	number, offset := t.Position/len(segment{}), t.Position%len(segment{})
	marks := ts.segments[b][number]
	if marks == nil {
		marks = new(segment)
		ts.segments[b][number] = marks
	}
	marks[offset] = max(marks[offset], mark(version)<<statusBits|mark(slices.Index(statuses[:], t.Status())))
}

// Flush stores what was noted. Noting and storing a fact again changes nothing.
func (ts *Tallies) Flush(ctx context.Context, s *store.Store) error {
	for _, b := range ts.order {
		for numbers := range slices.Chunk(slices.Sorted(maps.Keys(ts.segments[b])), port.MaxTxWrites-1) {
			if err := s.Retry(ctx, func() error { return ts.merge(ctx, s.Table, b, numbers) }); err != nil {
				return err
			}
		}
	}
	*ts = Tallies{}
	return nil
}

func (ts *Tallies) merge(ctx context.Context, table port.Table, b tenantBatch, numbers []int) error {
	keys := []port.Key{tallyKey(b.tenant, b.id)}
	for _, number := range numbers {
		keys = append(keys, segmentKey(b.tenant, b.id, number))
	}
	items, err := table.Get(ctx, port.Consistent, keys...)
	if err != nil {
		return err
	}
	counts, err := orZero[tally](items[0])
	if err != nil {
		return err
	}
	var tx port.Tx
	for i, item := range items[1:] {
		marks, err := orZero[segment](item)
		if err != nil {
			return err
		}
		if marks.take(ts.segments[b][numbers[i]], counts) {
			tx = append(tx, item.Next(codec.EncodeItem(marks), port.Listing{}))
		}
	}
	if len(tx) == 0 {
		return nil
	}
	return table.Commit(ctx, append(tx, items[0].Next(codec.EncodeItem(counts), port.Listing{})))[0]
}

func (marks *segment) take(news *segment, counts *tally) (changed bool) {
	for i, next := range news {
		if next <= marks[i] {
			continue
		} else if marks[i] != 0 {
			counts[marks[i].status()]--
		}
		counts[next.status()]++
		marks[i], changed = next, true
	}
	return changed
}

// readTallies reads tallies or segments, as current as the platform can make them.
func readTallies(ctx context.Context, s *store.Store, keys []port.Key) ([]port.Item, error) {
	if s.CatchUp != nil {
		if err := s.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
	return s.Table.Get(ctx, port.Consistent, keys...)
}

// Failed reports, for count positions from first, whether the payment is known to have been rejected or
// cancelled, and so never to be paid. It says nothing of lines that have a Fault.
func (b *Batch) Failed(ctx context.Context, s *store.Store, first, count int) ([]bool, error) {
	const size = len(segment{})
	var keys []port.Key
	for number := first / size; number*size < first+count; number++ {
		keys = append(keys, segmentKey(b.Tenant, b.ID, number))
	}
	items, err := readTallies(ctx, s, keys)
	if err != nil {
		return nil, err
	}
	var failed []bool
	for i, item := range items {
		marks, err := orZero[segment](item)
		if err != nil {
			return nil, err
		}
		for offset, m := range marks {
			position, status := (first/size+i)*size+offset, statuses[m.status()]
			failed = append(failed, status == saga.Rejected || status == saga.Cancelled || b.Cancelled && position >= b.Released)
		}
	}
	return failed[first%size:][:count], nil
}

func orZero[T any](item port.Item) (*T, error) {
	if item.Version == 0 {
		return new(T), nil
	}
	return store.Decode[T](item)
}
