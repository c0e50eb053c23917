package capacity

import (
	"cmp"
	"slices"

	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Quota is a limit at its default, and how much of it a plan needs.
type Quota struct {
	Name   string  `json:"name"`
	Needed float64 `json:"needed"`
	Limit  float64 `json:"limit"`
	Remedy string  `json:"remedy"`
}

// Share is above one for a quota that the plan is past.
func (q Quota) Share() float64 { return q.Needed / q.Limit }

// freeSettingsReads is how many parameters a second SSM serves an account, unless it pays for every one.
const freeSettingsReads = 40

// Billable leaves out what is free when this usage recurs so many times a second.
func (u Usage) Billable(rate float64) Usage {
	billed := u.Times(1)
	if u[SettingsReads]*rate <= freeSettingsReads {
		delete(billed, SettingsReads)
	}
	return billed
}

// partitionWrites is the write units a second of one partition of a table or index.
const partitionWrites = 1000

func (r *Request) quotas(plan *Plan, load Figures) []Quota {
	const raise = "ask AWS to raise it"
	var dedicated, busiest float64
	for _, t := range r.Tenants {
		if _, pooled := t.Pool(); !pooled {
			dedicated++
		}
		busiest = max(busiest, t.Rate)
	}
	fullest, _ := fullestShard(plan.Tenants, plan.Size.Shards)
	quotas := []Quota{
		{"Lambda concurrency", float64(plan.Concurrency.Total), 1000, raise + ", and set account_concurrency"},
		{"SSM parameter reads a second", load.Usage[SettingsReads], freeSettingsReads, "turn on Parameter Store's higher throughput"},
		{"API Gateway requests a second", load.Usage[APIRequests], 10_000, raise + ", and set account_request_rate"},
		{"API Gateway usage plans", dedicated, 300, raise + ", or pool small tenants"},
		{"DynamoDB write units a second", load.Usage[WriteUnits], 40_000, raise},
		{"DynamoDB read units a second", load.Usage[ReadUnits], 40_000, raise},
		{"Kinesis shards", float64(plan.Size.Shards), 500, raise},
		{"Transfers a second on the fullest shard", fullest, ShardRate(), "use an on-demand stream, which splits a full shard"},
		{"Transfers a second of one tenant", busiest, store.Shards * partitionWrites / Stored().Steady.Usage[IndexWriteUnits], "divide the tenant"},
		{"Calls at once to one tenant's system", float64(callsFor(busiest, r.Latency)), tenant.MaxCalls, "make the system answer sooner, or divide the tenant"},
	}
	if r.DAX {
		quotas = append(quotas, Quota{"Load of the largest DAX node", daxUnits(load.CacheReads), daxNodes[len(daxNodes)-1].units, "divide the stage"})
	}
	slices.SortStableFunc(quotas, func(a, b Quota) int { return cmp.Compare(b.Share(), a.Share()) })
	return quotas
}
