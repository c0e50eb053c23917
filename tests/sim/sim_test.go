package sim

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("from", 1, "the first seed")
	numSeeds  = flag.Int("seeds", defaultSeeds, "how many seeds to run")
	onlySeed  = flag.Uint64("seed", 0, "run this seed alone, and print its trace")
)

const (
	// seedsForMarks is enough to reach every rare branch.
	seedsForMarks = 500
	maxFailures   = 5
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // a run keeps little and allocates much
	os.Exit(m.Run())
}

func simulate(t *testing.T, seed uint64, trace io.Writer) (w *world, passed bool) {
	passed = t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
		defer func() {
			if cause := recover(); cause != nil {
				t.Errorf("%v", cause)
			}
			if t.Failed() {
				t.Logf("replay it: go test ./tests/sim -run TestSeeds -seed %d", seed)
			}
		}()
		w = newWorld(t, seed, trace)
		if err := w.simulate(); err != nil {
			t.Error(err)
		}
	})
	return w, passed
}

func TestSeeds(t *testing.T) {
	if *onlySeed != 0 {
		simulate(t, *onlySeed, os.Stdout)
		return
	}
	reached, failures, transfers := map[mark]int{}, 0, 0
	for n := range uint64(*numSeeds) {
		w, passed := simulate(t, *firstSeed+n, nil)
		if w == nil { // -failfast or -run left it out
			continue
		} else if !passed {
			failures++
		}
		if failures == maxFailures {
			t.FailNow()
		}
		for m := range w.reached {
			reached[m]++
		}
		transfers += len(w.orders)
	}
	t.Logf("%d seeds, %d transfers", *numSeeds, transfers)
	for _, m := range slices.SortedStableFunc(slices.Values(allMarks), func(a, b mark) int { return reached[a] - reached[b] }) {
		t.Logf("%6d seeds: %s", reached[m], m)
		if reached[m] == 0 && *numSeeds >= seedsForMarks && failures == 0 {
			t.Errorf("never reached: %s", m)
		}
	}
}

// The trace holds a checksum of every stored item and logged record, sealed data and keyed hashes included.
func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(defaultSeeds / 25) {
		var first, second bytes.Buffer
		simulate(t, seed, &first)
		simulate(t, seed, &second)
		a, b := strings.Split(first.String(), "\n"), strings.Split(second.String(), "\n")
		if len(a) < 100 {
			t.Fatalf("seed %d left a trace of only %d lines", seed, len(a))
		}
		for i := range a {
			if i >= len(b) || a[i] != b[i] || len(a) != len(b) && i == len(a)-1 {
				t.Fatalf("seed %d parts at line %d:\n%s\n%s", seed, i, a[i], b[min(i, len(b)-1)])
			}
		}
	}
}
