package batch

import (
	"maps"
	"math/rand/v2"
	"testing"

	"sluice/shared/platform/embedded"
	"sluice/shared/saga"
	"sluice/shared/store"
)

func TestCountsDoNotDependOnTheOrderOrRepetitionOfFacts(t *testing.T) {
	engine, err := embedded.Open(embedded.Options{Dir: t.TempDir()})
	must(t, err)
	defer engine.Close()
	s := store.New(engine.Platform)
	s.CatchUp = nil

	type fact struct {
		transfer saga.Transfer
		version  int64
	}
	// The positions span more segments than one transaction takes.
	const transfers, stride = 600, 50
	random := rand.New(rand.NewPCG(1, 2))
	b := &Batch{ID: "ba_test", Tenant: "acme", Count: transfers + 3, Faulty: 1}
	want := map[saga.Status]int{saga.Rejected: 1, saga.Pending: 2}
	var facts []fact
	for i := range transfers {
		var last saga.Status
		for version := range 1 + random.Int64N(4) {
			last = statuses[random.IntN(len(statuses))]
			f := fact{saga.Transfer{Tenant: b.Tenant, Batch: b.ID, Position: i * stride, Outcome: last}, 1 + 1000*version}
			facts = append(facts, f, f)
		}
		want[last]++
	}
	random.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
	var tallies Tallies
	for i, f := range facts {
		tallies.Transfer(&f.transfer, f.version)
		if i%1000 == 0 || i == len(facts)-1 {
			must(t, tallies.Flush(t.Context(), s))
		}
	}
	if views, err := Show(t.Context(), s, b); err != nil || !maps.Equal(views[0].ByStatus, want) || views[0].Done {
		t.Errorf("got %+v, %v; want %v", views, err, want)
	}
}
