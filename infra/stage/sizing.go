package stage

import "sluice/shared/tenant"

// Size is what a provisioned stream and table are given.
type Size struct{ Shards, ReadUnits, WriteUnits int }

// What one transfer is estimated to use.
const (
	recordsPerTransfer    = 7
	readUnitsPerTransfer  = 10
	writeUnitsPerTransfer = 20

	recordsPerShard = 1000 // a second
	// shardHeadroom allows for keys that hash unevenly, since a stream does not scale by itself.
	shardHeadroom = 2
)

// Size works out the capacity for the stage's TransfersPerSecond.
func (s Settings) Size() Size {
	rate := s.TransfersPerSecond
	return Size{
		Shards:     (rate*recordsPerTransfer*shardHeadroom + recordsPerShard - 1) / recordsPerShard,
		ReadUnits:  rate * readUnitsPerTransfer,
		WriteUnits: rate * writeUnitsPerTransfer,
	}
}

// maxBurst is API Gateway's burst quota, which an account cannot ask to have raised.
const maxBurst = 5000

// WithinQuota lowers a throttle to the account's own, which none may exceed.
func (s Settings) WithinQuota(t tenant.Throttle) tenant.Throttle {
	return tenant.Throttle{Rate: min(t.Rate, s.AccountRequestRate), Burst: min(t.Burst, s.AccountRequestRate/2, maxBurst)}
}
