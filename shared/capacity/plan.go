package capacity

import (
	"errors"
	"fmt"
	"time"

	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// Limits on a request, far past what one region holds.
const (
	MaxRate    = 1_000_000
	MaxTenants = 10_000
)

// Tenant is a tenant's settings, and its transfers a second.
type Tenant struct {
	*tenant.Settings
	Rate float64
}

// Request is what to plan for.
type Request struct {
	Tenants []Tenant
	// Latency is how long tenants' gateways and webhook endpoints usually take. It sizes their caps, and not the bill.
	Latency   time.Duration
	FileShare float64 // of transfers, 0 to 1
	Polls     float64 // status requests for each transfer

	DAX, Firewall, Provisioned bool
}

// Plan is a deployment's size and cost at a steady rate.
type Plan struct {
	Rate        float64     `json:"rate"`
	Size        Size        `json:"provisioned"`
	Tenants     []Layout    `json:"tenants"`
	Concurrency Concurrency `json:"concurrency"`
	DAX         string      `json:"dax_node_type,omitempty"` // of three nodes
	Fixed       Bill        `json:"fixed_monthly"`
	ByUse       Bill        `json:"by_use_monthly"`
	// PerMillion is both bills over the month's transfers, and StepFunctions what their state transitions alone would cost.
	PerMillion    float64 `json:"usd_per_million"`
	StepFunctions float64 `json:"step_functions_usd_per_million"`
	// Quotas are ordered by how soon they are hit.
	Quotas []Quota `json:"quotas"`
}

// Concurrency is the Lambda concurrency to allow.
type Concurrency struct {
	API    int `json:"api"`
	Caps   int `json:"caps"` // of every tenant's and pool's queues
	Shared int `json:"shared"`
	Total  int `json:"total"`
}

const (
	// SharedConcurrency is what Lambda keeps unreserved. The functions that no tenant caps live on it.
	SharedConcurrency = 100
	// busyHeadroom is a function's peak concurrency over its average.
	busyHeadroom = 2
	// sagaTransitions is what the saga would take as a state machine: six steps, a parallel state, the capture and the end.
	sagaTransitions = 9
)

// Share divides a rate among tenants as their throttles are divided. With no rate, each sends at its throttle.
func Share(rate *float64, all []*tenant.Settings) []Tenant {
	tenants, total := make([]Tenant, len(all)), 0.0
	for i, settings := range all {
		tenants[i] = Tenant{settings, float64(settings.UsagePlan().Rate)}
		total += tenants[i].Rate
	}
	if rate != nil {
		for i := range tenants {
			tenants[i].Rate *= *rate / total
		}
	}
	return tenants
}

// Invent makes dedicated tenants, each with a gateway, that share a rate evenly.
func Invent(rate float64, count int) []Tenant {
	tenants := make([]Tenant, count)
	for i := range tenants {
		tenants[i] = Tenant{&tenant.Settings{ID: fmt.Sprint("tenant-", i+1), Gateway: &tenant.Gateway{}}, rate / float64(count)}
	}
	return tenants
}

func (r *Request) rate() (sum float64) {
	for _, t := range r.Tenants {
		sum += t.Rate
	}
	return sum
}

func (r *Request) validate() error {
	switch rate := r.rate(); {
	case len(r.Tenants) < 1 || len(r.Tenants) > MaxTenants:
		return fmt.Errorf("a plan is for 1 to %d tenants", MaxTenants)
	case !(rate >= 0 && rate <= MaxRate+1): // the parts of a rate may add up to a little more
		return fmt.Errorf("a plan is for 0 to %d transfers a second, not %.0f", MaxRate, rate)
	case !(r.FileShare >= 0 && r.FileShare <= 1):
		return errors.New("the share of transfers from files is between 0 and 1")
	case !(r.Polls >= 0 && r.Polls <= 1000) || r.Latency < 0 || r.Latency > tenant.MaxTimeout.D():
		return fmt.Errorf("a plan is for 0 to 1,000 polls a transfer, and a latency of up to %s", tenant.MaxTimeout.D())
	}
	return nil
}

// Plan works a request through.
func (p Prices) Plan(r Request) (*Plan, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	plan := &Plan{Rate: r.rate(), StepFunctions: p.PerMillion(Usage{stateTransitions: sagaTransitions}).USD}
	load := r.load()
	plan.Size = sizeOf(plan.Rate, load.Usage)
	plan.Tenants = Arrange(r.Tenants, plan.Size.Shards, r.Latency)
	owners := r.queueOwners(plan.Tenants)
	plan.Concurrency = concurrencyOf(load, owners, plan.Size.Shards)

	fixed, byUse := r.fixed(len(owners)), load.Usage.Billable(1).Times(secondsAMonth)
	if r.DAX {
		node := daxFor(load.CacheReads)
		plan.DAX, fixed[node.pricedAs] = node.name, zones*node.times
	}
	if r.Provisioned {
		provision(plan.Size, load, fixed, byUse)
	}
	plan.Fixed, plan.ByUse = p.Bill(fixed), p.Bill(byUse)
	if plan.Rate > 0 {
		plan.PerMillion = (plan.Fixed.USD + plan.ByUse.USD) / (plan.Rate * secondsAMonth / million)
	}
	plan.Quotas = r.quotas(plan, load)
	return plan, nil
}

// load is what all the tenants use in a second.
func (r *Request) load() (load Figures) {
	m := Stored()
	for _, t := range r.Tenants {
		load.add(m.at(t.Rate), t.Rate*(1-r.FileShare))
		load.add(m.Files, t.Rate*r.FileShare)
		load.add(m.Poll, t.Rate*r.Polls)
	}
	// Every process keeps each tenant's key and settings for a while, so these grow with the number of tenants.
	crowding := float64(len(r.Tenants)) / MeteredTenants
	for _, item := range []Item{KeyRequests, SettingsReads} {
		load.Usage[item] = min(load.Usage[item]*crowding, load.Usage[LambdaRequests])
	}
	if !r.Firewall {
		delete(load.Usage, FirewallRequests)
	}
	if !r.DAX { // and so no network
		delete(load.Usage, EndpointTraffic)
		delete(load.Usage, NATTraffic)
	}
	return load
}

// queueOwners gives the planned settings of each dedicated tenant, and of one member of each pool.
func (r *Request) queueOwners(layouts []Layout) map[string]*tenant.Settings {
	owners := map[string]*tenant.Settings{}
	for i, t := range r.Tenants {
		planned := *t.Settings
		planned.Concurrency = layouts[i].Concurrency
		owners[t.QueueOwner()] = &planned
	}
	return owners
}

func concurrencyOf(load Figures, owners map[string]*tenant.Settings, shards int) (c Concurrency) {
	for _, owner := range owners {
		for _, f := range topology.With(topology.OnQueue) {
			c.Caps += owner.Invocations(f.Name)
		}
	}
	consumers := 0
	for _, f := range topology.With(topology.OnStream) {
		consumers += min(shards, roundUp(busyHeadroom*load.Busy[f.Name]))
	}
	c.API, c.Shared = roundUp(busyHeadroom*load.Busy[topology.API]), max(SharedConcurrency, consumers)
	c.Total = c.API + c.Caps + c.Shared
	return c
}
