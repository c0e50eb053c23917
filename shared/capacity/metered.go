package capacity

import (
	_ "embed"
	"encoding/json"
	"math"
	"sync"
)

// Figures are what the meter counted, for each transfer of one scenario.
type Figures struct {
	TenantRate float64            `json:"tenant_rate"` // transfers a second
	Usage      Usage              `json:"usage"`
	Records    float64            `json:"records"`      // put on the stream
	CacheReads float64            `json:"cache_reads"`  // items asked of DAX
	Busy       map[string]float64 `json:"busy_seconds"` // of each function
}

// Metered holds the scenarios of tests/meter, whose test keeps metered.json true.
type Metered struct {
	Steady Figures `json:"steady"`
	Files  Figures `json:"files"`
	Quiet  Figures `json:"quiet"`
	Poll   Figures `json:"poll"` // one status request
	Idle   Figures `json:"idle"` // one sweep of MeteredTenants that have nothing to do
}

// MeteredTenants is how many the meter's stage has.
const MeteredTenants = 10

//go:embed metered.json
var meteredFile []byte

// Stored returns the figures of metered.json, which callers must not change.
var Stored = sync.OnceValue(func() (m Metered) {
	if err := json.Unmarshal(meteredFile, &m); err != nil {
		panic(err) // the embedded file is wrong
	}
	return m
})

// batchingBegins is the rate at which a tenant's transfers start to meet in batches.
const batchingBegins = 1

// at estimates the figures of a tenant with the given rate. Between the quiet and the steady scenario it goes by the
// logarithm of the rate. A busier tenant gets more lanes and not larger batches, so it is taken to cost no less.
func (m Metered) at(rate float64) Figures {
	share := min(1, max(0, math.Log(rate/batchingBegins)/math.Log(m.Steady.TenantRate/batchingBegins)))
	mixed := Figures{TenantRate: rate}
	mixed.add(m.Quiet, 1-share)
	mixed.add(m.Steady, share)
	return mixed
}

// add counts in n times another's figures.
func (f *Figures) add(other Figures, n float64) {
	if f.Usage == nil {
		f.Usage, f.Busy = Usage{}, map[string]float64{}
	}
	for item, count := range other.Usage {
		f.Usage[item] += n * count
	}
	for function, seconds := range other.Busy {
		f.Busy[function] += n * seconds
	}
	f.Records += n * other.Records
	f.CacheReads += n * other.CacheReads
}
