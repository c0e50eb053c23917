package porttest

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"sluice/shared/port"
)

// Table checks a table that has the listing index.
func Table(t *testing.T, table port.Table) {
	t.Helper()
	for _, c := range []struct {
		name string
		run  func(tableCase)
	}{
		{"values and keys come back exactly", tableCase.roundTrip},
		{"get answers by position", tableCase.getMany},
		{"writes check the version", tableCase.conditions},
		{"a transaction applies whole or not at all", tableCase.atomicity},
		{"transactions of one commit are independent", tableCase.independence},
		{"one of several racers wins", tableCase.oneWinner},
		{"racing transactions lose no update", tableCase.conservation},
		{"limits are reachable and enforced", tableCase.limits},
		{"cached reads catch up and never invent absence", tableCase.cached},
		{"query honours its range", tableCase.query},
		{"query fills its limit with large items", tableCase.queryLarge},
		{"listed honours its range", tableCase.listed},
		{"listings follow their item", tableCase.relisting},
		{"scan visits everything", tableCase.scan},
		{"await move", tableCase.awaitMove},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(tableCase{t, table, unique()}) })
	}
}

// tableCase is one test, with a partition of its own.
type tableCase struct {
	*testing.T
	table     port.Table
	partition string
}

func (c tableCase) key(sort string) port.Key { return port.Key{Partition: c.partition, Sort: sort} }

// create is the write that makes an item, unlisted, at version 1.
func (c tableCase) create(sort, value string) port.Write {
	return port.Item{Key: c.key(sort)}.Next([]byte(value), port.Listing{})
}

func (c tableCase) commit(writes ...port.Write) error {
	return c.table.Commit(c.Context(), writes)[0]
}

// commitEach applies each write on its own.
func (c tableCase) commitEach(writes ...port.Write) {
	c.Helper()
	txs := make([]port.Tx, len(writes))
	for i, w := range writes {
		txs[i] = port.Tx{w}
	}
	must(c.T, errors.Join(c.table.Commit(c.Context(), txs...)...))
}

func (c tableCase) get(freshness port.Freshness, key port.Key) port.Item {
	c.Helper()
	items, err := c.table.Get(c.Context(), freshness, key)
	must(c.T, err)
	return items[0]
}

// wantStored checks the table against the items, of which any with version 0 must be absent.
func (c tableCase) wantStored(items ...port.Item) {
	c.Helper()
	for _, want := range items {
		c.wantItem(c.get(port.Consistent, want.Key), want)
	}
}

func (c tableCase) wantItem(got, want port.Item) {
	c.Helper()
	if got.Key != want.Key || got.Version != want.Version || got.Listing != want.Listing || !bytes.Equal(got.Value, want.Value) {
		c.Errorf("got %.40q v%d %.40q %.40q, want %.40q v%d %.40q %.40q",
			got.Key, got.Version, got.Value, got.Listing, want.Key, want.Version, want.Value, want.Listing)
	}
}

func (c tableCase) roundTrip() {
	items := []port.Item{
		{Key: c.key("binary"), Version: 1, Value: everyByte(), Listing: port.Listing{Group: c.partition, Order: "é/#1"}},
		{Key: c.key("empty"), Version: 7},
		{Key: c.key("Zoë 漢 #/:"), Version: 1<<53 + 1, Value: []byte("past what a float holds")},
		// These two differ only in where the partition ends.
		{Key: port.Key{Partition: c.partition + "/a", Sort: "b/c"}, Version: 1, Value: []byte("first")},
		{Key: port.Key{Partition: c.partition + "/a/b", Sort: "c"}, Version: 1, Value: []byte("second")},
	}
	for _, item := range items {
		must(c.T, c.commit(port.Write{Item: item}))
	}
	c.wantStored(items...)
	c.wantStored(port.Item{Key: c.key("absent")})
}

func (c tableCase) getMany() {
	var writes []port.Write
	var keys []port.Key
	var want []port.Item
	for i := range 230 { // past two of DynamoDB's batches
		item := port.Item{Key: c.key(strconv.Itoa(i))}
		if i%5 == 0 {
			writes = append(writes, port.Overwrite(item.Key, []byte(item.Key.Sort)))
			item = writes[len(writes)-1].Item
		}
		keys, want = append(keys, item.Key), append(want, item)
	}
	keys, want = append(keys, keys[:20]...), append(want, want[:20]...)
	c.commitEach(writes...)

	for _, freshness := range []port.Freshness{port.Consistent, port.Cached, port.Cached} {
		got, err := c.table.Get(c.Context(), freshness, keys...)
		if err != nil || len(got) != len(want) {
			c.Fatalf("got %d items and %v, want %d", len(got), err, len(want))
		}
		for i := range want {
			c.wantItem(got[i], want[i])
		}
	}
	if got, err := c.table.Get(c.Context(), port.Consistent); len(got) != 0 || err != nil {
		c.Errorf("no keys gave %v, %v", got, err)
	}
}

func (c tableCase) conditions() {
	absent := port.Item{Key: c.key("item")}
	first := c.create("item", "first")
	second := first.Next([]byte("second"), port.Listing{})
	forced := port.Overwrite(absent.Key, []byte("forced"))
	purge := port.Erase(absent.Key)

	for _, step := range []struct {
		what  string
		write port.Write
		err   error
		after port.Item
	}{
		{"update of an absent item", second, port.ErrConflict, absent},
		{"delete of an absent item at a version", first.Remove(), port.ErrConflict, absent},
		{"delete that expects absence", absent.Remove(), nil, absent},
		{"create", first, nil, first.Item},
		{"the same create again", first, port.ErrConflict, first.Item},
		{"delete that expects absence of a present item", absent.Remove(), port.ErrConflict, first.Item},
		{"update", second, nil, second.Item},
		{"the same update again", second, port.ErrConflict, second.Item},
		{"stale delete", first.Remove(), port.ErrConflict, second.Item},
		{"delete", second.Remove(), nil, absent},
		{"the same delete again", second.Remove(), port.ErrConflict, absent},
		{"create after a delete", first, nil, first.Item},
		{"overwrite", forced, nil, forced.Item},
		{"unconditional delete", purge, nil, absent},
		{"unconditional delete of an absent item", purge, nil, absent},
		{"overwrite of an absent item", forced, nil, forced.Item},
	} {
		wantErr(c.T, step.what, c.commit(step.write), step.err)
		c.wantStored(step.after)
	}
}

func (c tableCase) atomicity() {
	kept, doomed := c.create("kept", "old"), c.create("doomed", "old")
	must(c.T, c.commit(kept, doomed))
	update := kept.Next([]byte("new"), port.Listing{})
	fresh, derived := c.create("fresh", "new"), port.Overwrite(c.key("derived"), []byte("new"))
	stale := port.Item{Key: c.key("never"), Version: 3}.Next(nil, port.Listing{})

	wantErr(c.T, "stale write first", c.commit(stale, update, doomed.Remove(), fresh, derived), port.ErrConflict)
	wantErr(c.T, "stale write last", c.commit(update, doomed.Remove(), fresh, derived, stale), port.ErrConflict)
	c.wantStored(kept.Item, doomed.Item, port.Item{Key: fresh.Key}, port.Item{Key: derived.Key})

	must(c.T, c.commit(update, doomed.Remove(), fresh, derived))
	c.wantStored(update.Item, port.Item{Key: doomed.Key}, fresh.Item, derived.Item)
	wantErr(c.T, "the same transaction again", c.commit(update, doomed.Remove(), fresh, derived), port.ErrConflict)
}

func (c tableCase) independence() {
	taken := c.create("taken", "old")
	must(c.T, c.commit(taken))
	a, b, twice := c.create("a", "a"), c.create("b", "b"), port.Overwrite(c.key("twice"), []byte("same"))
	errs := c.table.Commit(c.Context(),
		port.Tx{a}, port.Tx{taken}, port.Tx{}, port.Tx{twice}, port.Tx{twice}, port.Tx{c.create("c", "c"), taken}, port.Tx{b})
	for i, want := range []error{nil, port.ErrConflict, port.ErrInvalid, nil, nil, port.ErrConflict, nil} {
		wantErr(c.T, fmt.Sprint("transaction ", i), errs[i], want)
	}
	c.wantStored(a.Item, b.Item, twice.Item, taken.Item, port.Item{Key: c.key("c")})

	rivals := []port.Tx{{c.create("rival", "0")}, {c.create("rival", "1")}}
	c.wantOneWinner(rivals, c.table.Commit(c.Context(), rivals...))
	if errs := c.table.Commit(c.Context()); len(errs) != 0 {
		c.Errorf("no transactions gave %v", errs)
	}
}

func (c tableCase) oneWinner() {
	rivals := make([]port.Tx, 8)
	errs := make([]error, len(rivals))
	var wg sync.WaitGroup
	for i := range rivals {
		rivals[i] = port.Tx{c.create("prize", strconv.Itoa(i))}
		if i%2 == 0 { // plain writes race transactions too
			rivals[i] = append(rivals[i], c.create(strconv.Itoa(i), "companion"))
		}
		wg.Go(func() { errs[i] = c.commit(rivals[i]...) })
	}
	wg.Wait()
	c.wantOneWinner(rivals, errs)
}

func (c tableCase) wantOneWinner(rivals []port.Tx, errs []error) {
	c.Helper()
	winners := 0
	for i, err := range errs {
		if err != nil {
			wantErr(c.T, "a loser", err, port.ErrConflict)
			continue
		}
		winners++
		c.wantStored(rivals[i][0].Item)
	}
	if winners != 1 {
		c.Errorf("%d winners: %v", winners, errs)
	}
}

// conservation has workers move one byte at a time between two items.
func (c tableCase) conservation() {
	const workers, moves = 4, 5
	from, to := c.create("from", strings.Repeat("x", workers*moves)), c.create("to", "")
	must(c.T, c.commit(from, to))
	move := func() error {
		items, err := c.table.Get(c.Context(), port.Consistent, from.Key, to.Key)
		if err != nil {
			return err
		}
		return c.commit(
			items[0].Next(bytes.TrimPrefix(items[0].Value, []byte("x")), port.Listing{}),
			items[1].Next(append([]byte("x"), items[1].Value...), port.Listing{}))
	}
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for done := 0; done < moves; {
				if err := move(); err == nil {
					done++
				} else if !errors.Is(err, port.ErrConflict) {
					c.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	c.wantStored(
		port.Item{Key: from.Key, Version: 1 + workers*moves},
		port.Item{Key: to.Key, Version: 1 + workers*moves, Value: from.Value})
}

func (c tableCase) limits() {
	widest := make(port.Tx, port.MaxTxWrites)
	for i := range widest {
		widest[i] = c.create(strconv.Itoa(i), "x")
	}
	var heaviest port.Tx
	for i := range port.MaxTxBytes/port.MaxValueBytes + 1 {
		heaviest = append(heaviest, c.create(strconv.Itoa(i), strings.Repeat("x", port.MaxValueBytes)))
	}
	longKey := strings.Repeat("k", port.MaxKeyPartBytes)
	for what, tx := range map[string]port.Tx{
		"too many writes":   append(port.Tx{c.create("extra", "x")}, widest...),
		"too many bytes":    heaviest,
		"too large an item": {c.create("0", strings.Repeat("x", port.MaxValueBytes+1))},
		"too long a key":    {c.create(longKey+"k", "x")},
		"an empty key":      {c.create("", "x")},
		"a NUL in a key":    {c.create("a\x00b", "x")},
		"one item twice":    {widest[0], widest[0]},
		"version 0":         {{Item: port.Item{Key: c.key("0")}}},
		"half a listing":    {port.Item{Key: c.key("0")}.Next(nil, port.Listing{Group: c.partition})},
	} {
		wantErr(c.T, what, c.commit(tx...), port.ErrInvalid)
	}
	c.wantStored(port.Item{Key: c.key("0")})

	must(c.T, c.commit(widest...))
	// LocalStack measures a value in base64, and so stops a quarter short of DynamoDB's limit.
	largest := port.Item{Key: c.key(longKey)}.Next(randomBytes(port.MaxValueBytes*3/4), port.Listing{Group: c.partition, Order: longKey})
	must(c.T, c.commit(largest))
	c.wantStored(widest[0].Item, widest[len(widest)-1].Item, largest.Item)
	must(c.T, c.commit(largest.Remove()))
}

func (c tableCase) cached() {
	first := c.create("item", "first")
	c.wantItem(c.get(port.Cached, first.Key), port.Item{Key: first.Key})
	must(c.T, c.commit(first))
	c.wantItem(c.get(port.Cached, first.Key), first.Item)

	second := first.Next([]byte("second"), port.Listing{})
	must(c.T, c.commit(second))
	c.wantStored(second.Item)
	eventually(c.T, "the cache shows the update", func() bool { return c.get(port.Cached, first.Key).Version == 2 })
	must(c.T, c.commit(second.Remove()))
	eventually(c.T, "the cache shows the delete", func() bool { return c.get(port.Cached, first.Key).Version == 0 })
}
