package meter

import (
	"bytes"
	"time"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// hops counts, for each transfer, the streams and queues on the longest way by which it came.
type hops map[string]int

func (h hops) merge(other hops) {
	for id, n := range other {
		h[id] = max(h[id], n)
	}
}

var (
	idLength = len(store.TransferID("", ""))
	idPrefix = []byte(store.TransferID("", "")[:3])
)

// onward is the hops of the transfers that a record or message names, once it is delivered.
func (p *process) onward(data []byte) hops {
	next := hops{}
	for i := bytes.Index(data, idPrefix); i >= 0 && i+idLength <= len(data); i = bytes.Index(data, idPrefix) {
		id := string(data[i : i+idLength])
		next[id], data = p.hops[id]+1, data[i+idLength:]
	}
	return next
}

// booked notes a transfer that was written together with its account.
func (p *process) booked(item port.Item) {
	if t, err := store.Decode[saga.Transfer](item); err == nil && t.Outcome == saga.Settled {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.mostHops = max(p.mostHops, p.hops[t.ID])
		p.latencies = append(p.latencies, time.Since(t.CreatedAt.UTC()))
	}
}
