package meter

import (
	"sync"
	"time"

	"sluice/shared/capacity"
)

// Counts that are not billed.
const (
	records    capacity.Item = "records"
	cacheReads capacity.Item = "cache reads"
	busy       capacity.Item = "busy seconds"
)

// Use says who used an item, and what for.
type Use struct {
	Item          capacity.Item
	Function, For string
}

// limit is a documented ceiling on one key or shard, for a second.
type limit struct {
	what string
	most float64
}

// peakSpan is how long a load is averaged over. It takes in one batch of the statistics.
// Polling is averaged over the whole run instead, since a poller that misses a peak only reads it later.
const peakSpan = 2 * time.Second

type pressure struct {
	limit
	key  string
	span int64 // of peakSpan
}

// tally counts since it was last taken.
type tally struct {
	mu        sync.Mutex
	uses      map[Use]float64
	pressures map[pressure]float64
}

func newTally() *tally { return &tally{uses: map[Use]float64{}, pressures: map[pressure]float64{}} }

func (t *tally) add(use Use, n float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.uses[use] += n
}

func (t *tally) press(l limit, key string, n float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := pressure{limit: l, key: key}
	if l != shardOut {
		p.span = time.Now().UnixNano() / int64(peakSpan)
	}
	t.pressures[p] += n
}

func (t *tally) take() (map[Use]float64, map[pressure]float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	uses, pressures := t.uses, t.pressures
	t.uses, t.pressures = map[Use]float64{}, map[pressure]float64{}
	return uses, pressures
}

// units rounds a size up to whole units, of which there is at least one.
func units(size, unit int) float64 { return float64(max(1, (size+unit-1)/unit)) }
