package meter

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"sluice/shared/archive"
	"sluice/shared/capacity"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/tests/sim/memory"
)

var (
	update = flag.Bool("update", false, "write the figures to "+storedFile)
	large  = flag.Bool("large", false, "add the slow scenarios, and run each three times as long")
)

const storedFile = "../../shared/capacity/metered.json"

// The archive's compressor is made once a process, and one made inside a bubble could not serve the next.
func TestMain(m *testing.M) {
	if err := archive.Write(context.Background(), &memory.Blobs{}, time.Now(), nil); err != nil {
		panic(err)
	}
	debug.SetGCPercent(200)
	debug.SetMemoryLimit(6 << 30) // the largest scenario holds thousands of processes
	runtime.GOMAXPROCS(1)         // on virtual time, a second thread mostly spins
	m.Run()
}

func play(t *testing.T, sc Scenario) (result Result) {
	t.Helper()
	if *large {
		sc.Duration *= 3
	}
	var err error
	synctest.Test(t, func(t *testing.T) { result, err = sc.Run(t.Context()) })
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d hops; to settled, p50 %s and p99 %s; stream lag %s", result.Hops, result.P50, result.P99, result.Lag)
	report(t, result.Reading, sc.Rate)
	// A step that fell behind would show in the latency.
	slowestCall := time.Duration(sc.Slowness*tenantCall.p99) * time.Millisecond
	if result.Hops < 6 || result.Hops > 7 || max(result.P99-slowestCall, result.Lag) > 6*time.Second {
		t.Errorf("%d hops, a p99 of %s and a lag of %s", result.Hops, result.P99, result.Lag)
	}
	for limit, share := range result.Fullest {
		if share > 1 {
			t.Errorf("the load needs %.0f%% of the %s", 100*share, limit)
		}
	}
	return result
}

// report lists, under -v, who uses what.
func report(t *testing.T, r Reading, rate float64) {
	prices := capacity.ListPrices()
	bill := prices.PerMillion(r.Usage.Billable(rate))
	for _, limit := range slices.Sorted(maps.Keys(r.Fullest)) {
		fmt.Fprintf(t.Output(), "%.0f%% of the %s; ", 100*r.Fullest[limit], limit)
	}
	fmt.Fprintf(t.Output(), "\n$%.2f a million\n", bill.USD)
	uses := slices.SortedFunc(maps.Keys(r.Uses), func(a, b Use) int { return cmp.Compare(r.Uses[b], r.Uses[a]) })
	for _, charge := range bill.Charges {
		fmt.Fprintf(t.Output(), "$%5.2f %s %.4g:", charge.USD, charge.Title, r.Usage[charge.Item])
		for _, use := range uses {
			if use.Item == charge.Item && r.Uses[use] > r.Usage[use.Item]/100 {
				fmt.Fprintf(t.Output(), " %s(%s) %.3g", use.Function, use.For, r.Uses[use])
			}
		}
		fmt.Fprintln(t.Output())
	}
}

func TestTheStoredFiguresAreTrue(t *testing.T) {
	steady := play(t, Scenario{Rate: 1000, Tenants: 10, Accounts: 1000, Duration: 5 * time.Second, Polls: 500})
	files := play(t, Scenario{Rate: 1000, Tenants: 10, Accounts: 1000, Duration: 5 * time.Second, FileLines: 250})
	quiet := play(t, Scenario{Rate: 1, Tenants: capacity.MeteredTenants, Accounts: 1000, Duration: 5 * time.Minute, ThenIdle: true})
	report(t, steady.Poll, 0)
	report(t, quiet.Idle, 0)
	metered := capacity.Metered{Steady: steady.Figures, Files: files.Figures, Quiet: quiet.Figures, Poll: steady.Poll.Figures, Idle: quiet.Idle.Figures}

	if *update {
		write(t, metered)
		return
	}
	stored := capacity.Stored()
	agree(t, "steady", metered.Steady, stored.Steady)
	agree(t, "files", metered.Files, stored.Files)
	agree(t, "quiet", metered.Quiet, stored.Quiet)
	agree(t, "poll", metered.Poll, stored.Poll)
	agree(t, "idle", metered.Idle, stored.Idle)
}

func TestTheStoredFiguresMeetTheTargets(t *testing.T) {
	dollars := func(f capacity.Figures) float64 { return capacity.ListPrices().PerMillion(f.Usage.Billable(1000)).USD }
	if single, filed := dollars(capacity.Stored().Steady), dollars(capacity.Stored().Files); single > 25 || filed > 18 {
		t.Errorf("a million cost $%.2f, and $%.2f from files: the targets are $25 and $18", single, filed)
	}
}

// agree allows 5% on the total. A part may differ by 25%, or by a hundredth of the whole if that is more.
func agree(t *testing.T, scenario string, got, stored capacity.Figures) {
	t.Helper()
	near := func(what string, got, stored, tolerance, floor float64) {
		if math.Abs(got-stored) > max(tolerance*stored, floor) {
			t.Errorf("%s, %s: metered %.4g and stored %.4g. If that is intended: go test ./tests/meter -run AreTrue -large -update", scenario, what, got, stored)
		}
	}
	prices := capacity.ListPrices()
	total := prices.PerMillion(stored.Usage).USD
	near("dollars a million", prices.PerMillion(got.Usage).USD, total, 0.05, 0)
	for item := range prices {
		cost := func(f capacity.Figures) float64 { return prices.PerMillion(capacity.Usage{item: f.Usage[item]}).USD }
		near("dollars for "+string(item), cost(got), cost(stored), 0.25, total/100)
	}
	// What the planner sizes by.
	near("records", got.Records, stored.Records, 0.25, 0)
	near("stream bytes", got.Usage[capacity.StreamFanOut], stored.Usage[capacity.StreamFanOut], 0.1, 0)
	near("cache reads", got.CacheReads, stored.CacheReads, 0.25, 0.5)
	near("seconds of the API", got.Busy[topology.API], stored.Busy[topology.API], 0.25, 0.01)
}

func write(t *testing.T, m capacity.Metered) {
	round := func(n float64) float64 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 4, 64), 64) // what was just formatted
		return rounded
	}
	for _, f := range []*capacity.Figures{&m.Steady, &m.Files, &m.Quiet, &m.Poll, &m.Idle} {
		f.Records, f.CacheReads = round(f.Records), round(f.CacheReads)
		for item, n := range f.Usage {
			f.Usage[item] = round(n)
		}
		for function, n := range f.Busy {
			f.Busy[function] = round(n)
		}
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err == nil {
		err = os.WriteFile(storedFile, append(data, '\n'), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestLoadsThatMustMeetNoCeiling(t *testing.T) {
	scenarios := map[string]Scenario{"account": {Rate: 250, Tenants: 1, Accounts: 1, Duration: 12 * time.Second}}
	if *large {
		scenarios["tenant"] = Scenario{Rate: 5000, Tenants: 1, Accounts: 10_000, Duration: time.Second}
		scenarios["payrolls"] = Scenario{Rate: 1000, Tenants: 10, Accounts: 1000, Duration: 5 * time.Second, FileLines: 250, Payroll: true}
	}
	for name, sc := range scenarios {
		t.Run(name, func(t *testing.T) { play(t, sc) })
	}
}

// A mapping runs 1,000 invocations of ten messages, so at a second a call the messages must carry several calls each.
// The short run shows that they do, and the large one that it is enough.
func TestATenantWithSlowSystemsKeepsUp(t *testing.T) {
	sc := Scenario{Rate: 250, Tenants: 1, Accounts: 1000, Duration: 4 * time.Second, Slowness: 10, Calls: tenant.MaxCalls}
	if *large {
		sc.Rate, sc.Accounts, sc.Calls = 5500, 10_000, 0
	}
	result := play(t, sc)
	for _, function := range []string{topology.Gateway, topology.Webhooks} {
		if calls := 1 / result.Uses[Use{capacity.LambdaRequests, function, ""}]; calls <= float64(topology.Named(function).Batch) {
			t.Errorf("an invocation of %s made %.1f calls", function, calls)
		}
	}
	if !*large {
		return
	}
	t.Logf("%.0f paid and %.0f notified a second", result.Paid, result.Notified)
	if min(result.Paid, result.Notified) <= 5000 {
		t.Error("the target is over 5,000")
	}
}
