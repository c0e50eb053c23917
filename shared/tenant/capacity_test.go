package tenant

import (
	"testing"

	"sluice/shared/topology"
)

// On AWS no invocation knows of another, so a cap holds only if the invocations' shares add up to no more.
func TestLambdasSharesStayWithinTheCap(t *testing.T) {
	for _, isolation := range []string{Dedicated, Pooled} {
		for limit := 1; limit <= MaxCalls; limit += 1 + limit/1000 {
			s := &Settings{ID: "acme", Isolation: isolation, Gateway: &Gateway{}, Concurrency: map[string]int{topology.Gateway: limit}}
			if err := s.Complete(); err != nil {
				t.Fatal(err)
			}
			busy := s.Invocations(topology.Gateway)
			if isolation == Pooled {
				if busy = s.Groups(topology.Gateway); busy*2 > s.Invocations(topology.Gateway) {
					t.Fatalf("a cap of %d lets one tenant occupy %d of its pool's invocations", limit, busy)
				}
			}
			if calls := busy * s.CallsPerInvocation(topology.Gateway); calls > limit || 2*calls < limit {
				t.Fatalf("%s with a cap of %d makes %d calls at once", isolation, limit, calls)
			}
			fullBatch := topology.Named(topology.Gateway).Batch * s.CallsPerMessage(topology.Gateway)
			if isolation == Dedicated && limit >= 20 && (busy > MaxInvocations || fullBatch > s.CallsPerInvocation(topology.Gateway) || 3*busy*fullBatch < 2*limit) {
				t.Fatalf("a cap of %d is neither filled nor kept by %d invocations of %d calls", limit, busy, fullBatch)
			}
		}
	}
}
