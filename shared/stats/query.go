package stats

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// MaxIntervals bounds a series: a day of minutes, two months of hours or four years of days.
const MaxIntervals = 1500

// ErrTooManyIntervals refuses a series that is longer.
var ErrTooManyIntervals = fmt.Errorf("a series has at most %d intervals: shorten it, or group by a longer one", MaxIntervals)

// Group is the values that a row's transfers share. Those not grouped by are zero.
type Group struct {
	Start                           saga.Time
	Status                          saga.Status
	Reason, Channel, Rail, Currency string
}

// Row is a group's measures. Its amount means nothing unless it has a Currency.
type Row struct {
	Group
	Measures
}

// Query selects and groups transfers by when they were accepted.
type Query struct {
	Tenant   string
	From, To saga.Time // widened to whole minutes
	Zone     *time.Location
	By       []string // status, reason, channel, rail, currency; and minute, hour or day
	Where    Group    // an empty field matches any
	Neutral  bool     // hide sanctions and fraud reasons
}

// intervals returns the starts of the series' intervals, and its end. Days are the tenant's.
func (q *Query) intervals() ([]saga.Time, error) {
	from, to := floor(q.From, time.Minute), floor(q.To.Add(time.Minute)-1, time.Minute)
	next := func(at saga.Time) saga.Time {
		switch length := q.Series(); length {
		case 0:
			return to
		case time.Minute, time.Hour:
			return floor(at, length).Add(length)
		}
		year, month, day := at.UTC().In(q.Zone).Date()
		return max(at.Add(time.Minute), saga.At(time.Date(year, month, day+1, 0, 0, 0, 0, q.Zone)))
	}
	bounds := []saga.Time{from}
	for at := from; at < to; bounds = append(bounds, at) {
		at = min(next(at), to)
		if len(bounds) > MaxIntervals {
			return nil, ErrTooManyIntervals
		}
	}
	return bounds, nil
}

// stretch is a run of periods of one level.
type stretch struct {
	level    int
	from, to saga.Time
}

// cover adds the fewest stretches that make up a span: whole days in the middle, then hours, then minutes.
func cover(stretches []stretch, level int, from, to saga.Time) []stretch {
	first, last := floor(from.Add(levels[level])-1, levels[level]), floor(to, levels[level])
	switch {
	case from >= to:
		return stretches
	case first >= last:
		return cover(stretches, level-1, from, to)
	}
	if level > 0 {
		stretches = cover(stretches, level-1, from, first)
	}
	if n := len(stretches) - 1; n >= 0 && stretches[n].level == level && stretches[n].to == first {
		stretches[n].to = last
	} else {
		stretches = append(stretches, stretch{level, first, last})
	}
	if level > 0 {
		stretches = cover(stretches, level-1, last, to)
	}
	return stretches
}

// Run answers the query. What it reads depends on the span of time, and not on the number of transfers.
func (q *Query) Run(ctx context.Context, table port.Table) ([]*Row, error) {
	bounds, err := q.intervals()
	if err != nil {
		return nil, err
	}
	var stretches []stretch
	for i := 1; i < len(bounds); i++ {
		stretches = cover(stretches, len(levels)-1, bounds[i-1], bounds[i])
	}
	rows := map[Group]*Row{}
	for _, s := range stretches {
		r := port.Range{Partition: totalsPartition(q.Tenant, s.level), After: timeKey(s.from), Before: timeKey(s.to), Limit: 1000}
		for more := true; more; {
			items, err := table.Query(ctx, r)
			for i := 0; err == nil && i < len(items); i++ {
				r.After, err = items[i].Key.Sort, q.add(rows, bounds, items[i])
			}
			more = len(items) == r.Limit
			if err != nil {
				return nil, err
			}
		}
	}
	maps.DeleteFunc(rows, func(_ Group, row *Row) bool { return row.Count == 0 })
	return slices.SortedFunc(maps.Values(rows), func(a, b *Row) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Status, b.Status), cmp.Compare(a.Reason, b.Reason),
			cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.Rail, b.Rail), cmp.Compare(a.Currency, b.Currency))
	}), nil
}

func (q *Query) add(rows map[Group]*Row, bounds []saga.Time, item port.Item) error {
	cells, err := store.Decode[totals](item)
	if err != nil {
		return err
	}
	digits := len(timeKey(0))
	start, err := strconv.ParseInt(item.Key.Sort[:digits], 16, 64)
	interval, atBound := slices.BinarySearch(bounds, saga.Time(start))
	if !atBound {
		interval--
	}
	for _, c := range *cells {
		all := Group{bounds[interval], c.Standing.Status, c.Standing.Reason, c.Channel, c.Rail, item.Key.Sort[digits : digits+3]}
		if q.Neutral {
			all.Reason = payment.NeutralCode(all.Reason)
		}
		if group, wanted := q.group(all); wanted {
			if rows[group] == nil {
				rows[group] = &Row{Group: group}
			}
			rows[group].merge(&c.Measures)
		}
	}
	return err
}

// group filters a cell, and blanks what the query does not group by.
func (q *Query) group(all Group) (group Group, wanted bool) {
	wanted = true
	keep := func(name, value, where string) string {
		wanted = wanted && (where == "" || where == value)
		if slices.Contains(q.By, name) {
			return value
		}
		return ""
	}
	group = Group{
		Status: saga.Status(keep("status", string(all.Status), string(q.Where.Status))), Reason: keep("reason", all.Reason, q.Where.Reason),
		Channel: keep("channel", all.Channel, q.Where.Channel), Rail: keep("rail", all.Rail, q.Where.Rail),
		Currency: keep("currency", all.Currency, q.Where.Currency),
	}
	if q.Series() > 0 {
		group.Start = all.Start
	}
	return group, wanted
}

// Series is the length of the intervals that the query groups by, or zero.
func (q *Query) Series() time.Duration {
	for level, name := range []string{"minute", "hour", "day"} {
		if slices.Contains(q.By, name) {
			return levels[level]
		}
	}
	return 0
}
