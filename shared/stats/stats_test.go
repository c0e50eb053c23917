package stats_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"sluice/shared/money"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/stats"
	"sluice/shared/store"
)

var epoch = saga.At(time.Date(2027, 3, 10, 0, 0, 0, 0, time.UTC)) // the month that follows has a change of clocks

func newStore(t *testing.T) *store.Store {
	e, err := embedded.Open(embedded.Options{Dir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return store.New(e.Platform)
}

// life runs a transfer a random way through the saga, 10 ms an input, and returns its facts.
func life(random *rand.Rand, id int, at saga.Time) (facts []stats.Fact) {
	t := saga.Transfer{
		ID: fmt.Sprint("tr_", id), Tenant: "acme", Amount: []int64{1999, money.MaxAmount}[random.IntN(2)], CreatedAt: at,
		Currency: []string{"EUR", "JPY"}[random.IntN(2)], Channel: "api", Rail: []string{"instant", "wire"}[random.IntN(2)],
	}
	t.Begin()
	var inputs []saga.Input
	for step := range saga.Step(saga.NumChecks) {
		inputs = append(inputs, saga.Input{Kind: saga.Checked, Step: step, Verdict: saga.Pass})
	}
	outcome := saga.Input{Kind: []saga.Kind{saga.Paid, saga.Declined}[random.IntN(2)], Reason: saga.Reason{Code: "AC04"}}
	inputs = append(inputs, saga.Input{Kind: saga.Hold}, saga.Input{Kind: saga.Claim}, outcome, saga.Input{Kind: saga.Return, Reason: outcome.Reason})
	for i, in := range inputs[:5+random.IntN(4)] {
		in.Round = t.Round
		_, _ = t.Apply(&in, at.Add(time.Duration(i+1)*10*time.Millisecond)) // a refused return changes nothing
		snapshot := t
		snapshot.History = slices.Clone(t.History)
		facts = append(facts, stats.Fact{Transfer: &snapshot, Version: int64(i + 1)})
	}
	return facts
}

type countingTable struct {
	port.Table
	items int
}

func (c *countingTable) Query(ctx context.Context, r port.Range) ([]port.Item, error) {
	items, err := c.Table.Query(ctx, r)
	c.items += len(items)
	return items, err
}

func TestTotalsEqualARecountWhateverTheOrder(t *testing.T) {
	s, random := newStore(t), rand.New(rand.NewPCG(1, 2))
	var log, latest []stats.Fact
	for id := range 3000 {
		at := epoch.Add(time.Duration(random.Int64N(int64(31 * 24 * time.Hour))))
		if id%2 == 0 { // half in one busy second
			at = epoch.Add(36*time.Hour + time.Duration(random.Int64N(int64(time.Second))))
		}
		facts := life(random, id, at)
		log, latest = append(append(log, facts[3:]...), facts[random.IntN(len(facts))]), append(latest, facts[len(facts)-1])
	}
	random.Shuffle(len(log), func(i, j int) { log[i], log[j] = log[j], log[i] })
	var writers sync.WaitGroup
	for batch := range slices.Chunk(log, len(log)/4) {
		writers.Go(func() {
			if err := stats.Count(t.Context(), s, batch); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()

	for _, name := range []string{"UTC", "Europe/Berlin", "Asia/Kolkata"} {
		zone, _ := time.LoadLocation(name)
		q := stats.Query{Tenant: "acme", From: epoch.Add(97 * time.Minute), To: epoch.Add(30*24*time.Hour + time.Minute), Zone: zone, By: []string{"day", "status", "rail", "currency"}}
		want, got := map[string]*big.Int{}, map[string]*big.Int{}
		add := func(to map[string]*big.Int, at saga.Time, rest string, count int64, amount *big.Int) {
			for what, n := range map[string]*big.Int{" count": big.NewInt(count), " amount": amount} {
				key := at.UTC().In(zone).Format(time.DateOnly) + rest + what
				if to[key] == nil {
					to[key] = new(big.Int)
				}
				to[key].Add(to[key], n)
			}
		}
		for _, f := range latest {
			if f.CreatedAt >= q.From && f.CreatedAt < q.To {
				add(want, f.CreatedAt, fmt.Sprint(f.Status(), f.Rail, f.Currency), 1, big.NewInt(f.Amount))
			}
		}
		rows, err := q.Run(t.Context(), s.Table)
		for _, row := range rows {
			add(got, row.Start, fmt.Sprint(row.Status, row.Rail, row.Currency), row.Count, row.Amount())
		}
		if err != nil || len(want) == 0 || !maps.EqualFunc(got, want, func(a, b *big.Int) bool { return a.Cmp(b) == 0 }) {
			t.Errorf("in %s the totals differ from a recount (%v)", name, err)
		}
	}

	table := &countingTable{Table: s.Table}
	rows, err := (&stats.Query{Tenant: "acme", From: epoch, To: epoch.Add(31 * 24 * time.Hour), By: []string{"status"}, Where: stats.Group{Status: saga.Settled}}).Run(t.Context(), table)
	if err != nil || table.items > 31*2*8 {
		t.Fatalf("a month read %d items, %v", table.items, err)
	}
	for i, want := range map[int]time.Duration{saga.EndToEnd: 70 * time.Millisecond, int(saga.Limits): 20 * time.Millisecond, int(saga.Balance): 10 * time.Millisecond, int(saga.Gateway): 20 * time.Millisecond} {
		if h := rows[0].Latencies[i]; h.Count() != rows[0].Count || (h.Percentile(99)-want).Abs() > want*6/100 {
			t.Errorf("latency %d is %v over %d of %d transfers, want %v", i, h.Percentile(99), h.Count(), rows[0].Count, want)
		}
	}
}
