package meter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"sluice/shared/capacity"
	"sluice/shared/payment"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/shared/vault"
)

// Scenario is a steady load, with lanes, caps and shards as the planner sets them.
type Scenario struct {
	Rate     float64 // transfers a second, arriving at random
	Tenants  int
	Accounts int // of each tenant
	Duration time.Duration
	// Slowness multiplies the time that tenants' gateways and webhook endpoints take. Zero means one.
	Slowness float64
	// Calls, if set, caps the calls at once to each of those, in place of the planner.
	Calls int
	// FileLines, if set, has the transfers sent in files of this many. With Payroll, each file is paid from one account.
	FileLines int
	Payroll   bool
	// Polls is how many transfers are asked for afterwards, once each.
	Polls int
	// ThenIdle adds a minute with nothing to do.
	ThenIdle bool
}

// Reading is what was counted, for each transfer, request or sweep.
type Reading struct {
	capacity.Figures
	Uses    map[Use]float64
	Fullest map[string]float64 // for each of AWS's limits on one key or shard, the largest share of it that was used
}

// Result is a scenario's outcome. Hops and latencies are from acceptance to settlement.
type Result struct {
	Reading
	Poll, Idle Reading
	Hops       int
	// Lag is the longest that a consumer of the stream took over a record, past its window.
	Lag      time.Duration
	P50, P99 time.Duration
	// Paid and Notified are the calls a second that gateways and webhook endpoints answered, in the run's last quarter.
	Paid, Notified float64
}

// settingsLife is how long a process keeps them, on average.
const settingsLife = 45 * time.Second

// drainWithin is far more than a transfer and its webhook take.
const drainWithin = 25 * time.Second

// Run plays the scenario. It fails unless every transfer is paid once and its outcome delivered.
func (sc Scenario) Run(ctx context.Context) (result Result, err error) {
	ctx, stop := context.WithCancel(ctx)
	slowness := max(1, sc.Slowness)
	c := newCloud(latency{slowness * tenantCall.p50, slowness * tenantCall.p99})
	defer c.running.Wait()
	defer stop()
	banks, err := sc.prepare(ctx, c)
	if err != nil {
		return result, err
	}

	var sending sync.WaitGroup
	for i, b := range banks {
		sending.Go(func() { sc.send(c, b, i) })
	}
	sending.Go(func() { result.Paid, result.Notified = c.callRates(sc.Duration) })
	sending.Wait()
	transfers := len(banks) * len(banks[0].requests)
	if err := c.drain(transfers); err != nil {
		return result, err
	}
	result.Reading = sc.read(c, transfers)
	result.TenantRate = sc.Rate / float64(sc.Tenants)
	c.mu.Lock()
	// In a short run each process reads a tenant's key and settings once, which stands for as long as it keeps them.
	for item, life := range map[capacity.Item]time.Duration{capacity.KeyRequests: vault.CacheFor, capacity.SettingsReads: settingsLife} {
		result.Usage[item] *= min(1, sc.Duration.Seconds()/life.Seconds())
	}
	slices.Sort(c.latencies)
	result.Lag = c.mostLag
	result.Hops, result.P50, result.P99 = c.mostHops, c.latencies[len(c.latencies)/2], c.latencies[len(c.latencies)*99/100]
	c.mu.Unlock()
	if sc.Polls > 0 {
		result.Poll = sc.poll(c, banks)
	}
	if every := topology.Named(topology.Sweeper).Every; sc.ThenIdle {
		time.Sleep(every)
		c.take()
		time.Sleep(every)
		result.Idle = sc.read(c, 1)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return result, errors.Join(c.faults...)
}

func (sc Scenario) prepare(ctx context.Context, c *cloud) (banks []*bank, err error) {
	shards := capacity.SizeFor(sc.Rate).Shards
	layouts := capacity.Arrange(capacity.Invent(sc.Rate, sc.Tenants), shards, time.Duration(c.tenantCall.p50)*time.Millisecond)
	var tenants []*tenant.Settings
	for _, layout := range layouts {
		if sc.Calls > 0 {
			layout.Concurrency[topology.Gateway], layout.Concurrency[topology.Webhooks] = sc.Calls, sc.Calls
		}
		b, err := newBank(layout)
		if err != nil {
			return nil, err
		}
		banks, tenants = append(banks, b), append(tenants, b.Settings)
	}
	s, random := c.direct(tenants), rand.New(rand.NewPCG(1, 2))
	account := 0
	accountOf := func(n int) int {
		if !sc.Payroll || n%sc.FileLines == 0 {
			account = random.IntN(sc.Accounts)
		}
		return account
	}
	for i, b := range banks {
		if err := b.open(ctx, s, random, int(layouts[i].Rate*sc.Duration.Seconds()), accountOf); err != nil {
			return nil, err
		}
	}
	return banks, errors.Join(publishLists(ctx, s), c.deploy(ctx, shards, tenants))
}

// send spreads a bank's transfers over the run: single ones at random, and files evenly.
func (sc Scenario) send(c *cloud, b *bank, position int) {
	var calls sync.WaitGroup
	defer calls.Wait()
	run := sc.Duration
	if sc.FileLines > 0 {
		every := run * time.Duration(sc.FileLines) / time.Duration(len(b.requests))
		for n, lines := range slices.Collect(slices.Chunk(b.requests, sc.FileLines)) {
			calls.Go(func() {
				time.Sleep(every*time.Duration(n) + every*time.Duration(position)/time.Duration(sc.Tenants))
				c.request(b.key, http.MethodPost, "/v1/batches", map[string]string{"initiator": initiator}, strconv.Itoa(n), csvOf(lines))
			})
		}
		return
	}
	times, random := make([]time.Duration, len(b.requests)), rand.New(rand.NewPCG(uint64(position), 3))
	for n := range times {
		times[n] = time.Duration(random.Int64N(int64(run)))
	}
	slices.Sort(times)
	began := time.Now()
	for n, request := range b.requests {
		time.Sleep(time.Until(began.Add(times[n])))
		body, _ := json.Marshal(request) // of plain fields
		calls.Go(func() { c.request(b.key, http.MethodPost, "/v1/transfers", nil, strconv.Itoa(n), body) })
	}
}

func csvOf(lines []payment.Request) []byte {
	file := bytes.NewBufferString("account,payee_name,bank_code,account_number,amount,currency,reference\n")
	for _, r := range lines {
		fmt.Fprintf(file, "%s,%s,%s,%s,%d.%02d,%s,%s\n",
			r.Account, r.Payee.Name, r.Payee.BankCode, r.Payee.AccountNumber, r.Amount/100, r.Amount%100, r.Currency, r.Reference)
	}
	return file.Bytes()
}

// callRates waits out a run, and counts the calls answered in its last quarter.
func (c *cloud) callRates(run time.Duration) (paid, notified float64) {
	after := func(d time.Duration) (paid, notified float64) {
		time.Sleep(d)
		c.mu.Lock()
		defer c.mu.Unlock()
		return float64(len(c.paid)), float64(c.notified)
	}
	quarter := run / 4
	paidBefore, notifiedBefore := after(run - quarter)
	paid, notified = after(quarter)
	return (paid - paidBefore) / quarter.Seconds(), (notified - notifiedBefore) / quarter.Seconds()
}

// drain waits for the last webhook, and then for the read models and the archive.
func (c *cloud) drain(transfers int) error {
	for deadline := time.Now().Add(drainWithin); ; time.Sleep(time.Second) {
		c.mu.Lock()
		paid, notified, faults := len(c.paid), c.notified, errors.Join(c.faults...)
		for id, times := range c.paid {
			if times > 1 {
				faults = fmt.Errorf("%s was paid %d times", id, times)
			}
		}
		c.mu.Unlock()
		switch {
		case faults != nil:
			return faults
		case paid == transfers && notified == transfers:
			time.Sleep(topology.Named(topology.Archiver).Window + time.Second)
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("of %d transfers, %d were paid and %d notified within %s of the last", transfers, paid, notified, drainWithin)
		}
	}
}

func (sc Scenario) poll(c *cloud, banks []*bank) Reading {
	var calls sync.WaitGroup
	c.take()
	for n := range sc.Polls {
		time.Sleep(time.Duration(float64(time.Second) / sc.Rate))
		b := banks[n%len(banks)]
		calls.Go(func() {
			c.request(b.key, http.MethodGet, "/v1/transfers/"+store.TransferID(b.ID, strconv.Itoa(n/len(banks))), nil, "", nil)
		})
	}
	calls.Wait()
	reading := sc.read(c, sc.Polls, topology.API)
	// These come with time and not with requests, and are in the transfers' figures.
	delete(reading.Usage, capacity.KeyRequests)
	delete(reading.Usage, capacity.SettingsReads)
	return reading
}

// read takes the tally, and divides it by count. If functions are named, it leaves out the others.
func (sc Scenario) read(c *cloud, count int, only ...string) Reading {
	uses, pressures := c.take()
	r := Reading{
		Figures: capacity.Figures{Usage: capacity.Usage{}, Busy: map[string]float64{}},
		Uses:    map[Use]float64{}, Fullest: map[string]float64{},
	}
	for use, n := range uses {
		switch n /= float64(count); {
		case only != nil && !slices.Contains(only, use.Function):
		case use.Item == records:
			r.Records += n
		case use.Item == cacheReads:
			r.CacheReads += n
		case use.Item == busy:
			r.Busy[use.Function] += n
		default:
			r.Usage[use.Item] += n
			r.Uses[use] = n
		}
	}
	for p, n := range pressures {
		span := peakSpan
		if p.limit == shardOut {
			span = sc.Duration
		}
		r.Fullest[p.what] = max(r.Fullest[p.what], n/span.Seconds()/p.most)
	}
	return r
}
