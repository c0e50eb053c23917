package porttest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/shared/port"
)

// byteOrder is sorted by UTF-8 bytes, which neither a collation nor UTF-16 would agree with.
var byteOrder = []string{"B", "a", "a/1", "a/10", "a/2", "b", "é", "\uFFFD", "😀"}

// eachRange tries every kind of bound in both directions, and gives the entries of byteOrder to expect.
func (c tableCase) eachRange(check func(r port.Range, want []string)) {
	for _, r := range []port.Range{
		{Limit: 100}, {Limit: len(byteOrder)}, {Limit: 2},
		{After: "a", Limit: 100}, {After: "a/", Limit: 2}, {After: "😀", Limit: 100},
		{Before: "a/2", Limit: 100}, {Before: "a0", Limit: 2}, {Before: "B", Limit: 100},
		{After: "a", Before: "b", Limit: 100}, {After: "a", Before: "b", Limit: 3}, {After: "a", Before: "b", Limit: 1},
		{After: "a/", Before: "a0", Limit: 2}, {After: "a", Before: "a/1", Limit: 1},
		{After: "a", Before: "a", Limit: 100}, {After: "b", Before: "a", Limit: 100},
	} {
		r.Partition = c.partition
		want := slices.DeleteFunc(slices.Clone(byteOrder), func(s string) bool {
			return s <= r.After || r.Before != "" && s >= r.Before
		})
		for _, r.Descending = range []bool{false, true} {
			check(r, want[:min(r.Limit, len(want))])
			slices.Reverse(want)
		}
	}
}

func (c tableCase) query() {
	// A partition whose name extends this one's must stay out of its results.
	writes := []port.Write{port.Overwrite(port.Key{Partition: c.partition + "a", Sort: "a"}, nil)}
	stored := map[string]port.Item{}
	for _, sort := range byteOrder {
		write := port.Item{Key: c.key(sort)}.Next([]byte(sort), port.Listing{Group: c.partition, Order: sort})
		writes, stored[sort] = append(writes, write), write.Item
	}
	c.commitEach(writes...)
	c.eachRange(func(r port.Range, want []string) {
		got, err := c.table.Query(c.Context(), r)
		if err != nil || len(got) != len(want) {
			c.Fatalf("%+v: got %d items and %v, want %q", r, len(got), err, want)
		}
		for i, sort := range want {
			c.wantItem(got[i], stored[sort])
		}
	})
}

func (c tableCase) queryLarge() {
	const count = 5 // DynamoDB ends a page at 1 MB
	var creates, removes []port.Write
	for i := range count {
		create := c.create(strconv.Itoa(i), strings.Repeat("x", 300_000))
		creates, removes = append(creates, create), append(removes, create.Remove())
	}
	c.commitEach(creates...)
	if got, err := c.table.Query(c.Context(), port.Range{Partition: c.partition, Limit: count}); len(got) != count || err != nil {
		c.Errorf("got %d items and %v, want %d", len(got), err, count)
	}
	c.commitEach(removes...)
}

func (c tableCase) listed() {
	writes := []port.Write{
		c.create("unlisted", "x"),
		port.Item{Key: c.key("elsewhere")}.Next(nil, port.Listing{Group: c.partition + "a", Order: "a"}),
	}
	entries := map[string]port.Item{}
	for i, order := range byteOrder { // keys run against the order, across partitions
		key := port.Key{Partition: fmt.Sprint(c.partition, "/", len(byteOrder)-i), Sort: "item"}
		entries[order] = port.Item{Key: key, Listing: port.Listing{Group: c.partition, Order: order}}
		writes = append(writes, port.Item{Key: key}.Next([]byte("not in the index"), entries[order].Listing))
	}
	c.commitEach(writes...)
	c.awaitListing(c.partition, byteOrder...)
	c.eachRange(func(r port.Range, want []string) {
		got, err := c.table.Listed(c.Context(), r)
		if err != nil || len(got) != len(want) {
			c.Fatalf("%+v: got %d entries and %v, want %q", r, len(got), err, want)
		}
		for i, order := range want {
			c.wantItem(got[i], entries[order])
		}
	})
}

func (c tableCase) awaitListing(group string, orders ...string) {
	c.Helper()
	eventually(c.T, fmt.Sprintf("group %s lists %q", group, orders), func() bool {
		got, err := c.table.Listed(c.Context(), port.Range{Partition: group, Limit: 100})
		must(c.T, err)
		return slices.EqualFunc(got, orders, func(item port.Item, order string) bool { return item.Listing.Order == order })
	})
}

func (c tableCase) relisting() {
	here, there := c.partition+"/here", c.partition+"/there"
	item := port.Item{Key: c.key("item")}
	relist := func(group, order string) {
		write := item.Next(nil, port.Listing{Group: group, Order: order})
		must(c.T, c.commit(write))
		item = write.Item
	}
	relist(here, "1")
	c.awaitListing(here, "1")
	relist(here, "2")
	c.awaitListing(here, "2")

	refused := port.Item{Key: item.Key}.Next(nil, port.Listing{Group: there, Order: "refused"})
	wantErr(c.T, "stale write", c.commit(refused), port.ErrConflict)
	relist(there, "3")
	c.awaitListing(there, "3")
	c.awaitListing(here)
	relist("", "")
	c.awaitListing(there)

	relist(here, "4")
	c.awaitListing(here, "4")
	must(c.T, c.commit(item.Remove()))
	c.awaitListing(here)

	item = port.Item{Key: item.Key}
	relist(here, "5")
	c.awaitListing(here, "5")
	must(c.T, c.commit(port.Overwrite(item.Key, nil)))
	c.awaitListing(here)
}

func (c tableCase) scan() {
	unseen := map[port.Key]port.Item{}
	var writes []port.Write
	for i := range 40 { // more than one 1 MB page
		write := port.Overwrite(port.Key{Partition: fmt.Sprint(c.partition, i%7), Sort: strconv.Itoa(i)}, randomBytes(30_000))
		writes, unseen[write.Key] = append(writes, write), write.Item
	}
	c.commitEach(writes...)

	stop, pages := errors.New("stop"), 0
	wantErr(c.T, "the visitor's error", c.table.Scan(c.Context(), func([]port.Item) error { pages++; return stop }), stop)
	if pages != 1 {
		c.Errorf("%d pages were visited, though the first failed", pages)
	}

	must(c.T, c.table.Scan(c.Context(), func(page []port.Item) error {
		for _, item := range page {
			if strings.HasPrefix(item.Key.Partition, c.partition) {
				c.wantItem(item, unseen[item.Key])
				delete(unseen, item.Key)
				must(c.T, c.commit(item.Remove()))
			}
		}
		return nil
	}))
	if len(unseen) > 0 {
		c.Errorf("%d items were never visited", len(unseen))
	}
}

func (c tableCase) awaitMove() {
	seen := port.Item{Key: c.key("item")}.Next(nil, port.Listing{Group: c.partition, Order: "1"})
	must(c.T, c.commit(seen))
	ctx, cancel := context.WithTimeout(c.Context(), patience)
	defer cancel()

	brief, cancelBrief := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancelBrief()
	if err := c.table.AwaitMove(brief, seen.Item); err != nil {
		wantErr(c.T, "a wait that ran out", err, context.DeadlineExceeded)
	}

	woken := make(chan error)
	go func() { woken <- c.table.AwaitMove(ctx, seen.Item) }()
	wantErr(c.T, "the move", c.commit(seen.Next(nil, port.Listing{})), nil)
	must(c.T, <-woken)
	must(c.T, c.table.AwaitMove(ctx, seen.Item)) // the move came before the wait
	must(c.T, ctx.Err())
}
