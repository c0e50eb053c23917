package api

import (
	"context"
	"maps"
	"math/big"
	"slices"
	"time"

	"sluice/shared/index"
	"sluice/shared/listing"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// maxHoldsRead bounds the transfers that one request loads.
const maxHoldsRead = 2000

func (s *server) holdRoutes() {
	route(s, spec{id: "get-holds", route: "GET /v1/holds", roles: everyone,
		summary: "Sum the funds that unfinished transfers hold, and name the oldest of them"}, s.holds)
}

// Holds describes the transfers that have started and not ended.
type Holds struct {
	Held     []Held      `json:"held" nullable:"false" doc:"By currency."`
	Oldest   *Unfinished `json:"oldest,omitempty" doc:"Whether or not it holds funds, or waits for a person."`
	Complete bool        `json:"complete" doc:"False past 2,000 unfinished transfers: only the 2,000 accepted first are then summed."`
}

// Held is the funds held in one currency.
type Held struct {
	Currency string `json:"currency"`
	Count    int    `json:"count"`
	Amount   *Sum   `json:"amount" doc:"In minor units."`
}

// Unfinished names a transfer, with no personal data.
type Unfinished struct {
	ID        string      `json:"id"`
	Status    saga.Status `json:"status"`
	StartedAt time.Time   `json:"started_at"`
}

func (s *server) holds(ctx context.Context, c *caller, _ *struct{}) (*reply[Holds], error) {
	var ids []string
	for entry, err := range listing.Shelved(ctx, s.Store, index.Query{Tenant: c.tenant()}, store.Active, store.Parked, store.Review, store.Stalled) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, entry.ID)
	}
	transfers, err := s.Show(ctx, port.Consistent, c.tenant(), ids[max(0, len(ids)-maxHoldsRead):]...)
	if err != nil {
		return nil, err
	}
	holds := Holds{Held: []Held{}, Complete: len(ids) <= maxHoldsRead}
	byCurrency := map[string]*Held{}
	for _, t := range transfers {
		if t == nil || t.Outcome != "" {
			continue
		}
		if started := t.StartedAt().UTC(); holds.Oldest == nil || started.Before(holds.Oldest.StartedAt) {
			holds.Oldest = &Unfinished{t.ID, t.Status(), started}
		}
		if t.Funds != saga.Held {
			continue
		}
		if byCurrency[t.Currency] == nil {
			byCurrency[t.Currency] = &Held{Currency: t.Currency, Amount: &Sum{}}
		}
		held := byCurrency[t.Currency]
		held.Count++
		held.Amount.Add(&held.Amount.Int, big.NewInt(t.Amount))
	}
	for _, currency := range slices.Sorted(maps.Keys(byCurrency)) {
		holds.Held = append(holds.Held, *byCurrency[currency])
	}
	return &reply[Holds]{holds}, nil
}
