package api

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/time/rate"

	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// intake marks a route that brings a tenant new work or money.
type intake struct {
	transfers bool // so max_backlog applies
	// made names what a request under an idempotency key creates. If that exists the request is a repeat, and is let
	// through: refusing it would tell the client that the first had failed.
	made func(tenant, idempotencyKey string) port.Key
}

func madeAs(kind, prefix string) func(tenant, idempotencyKey string) port.Key {
	return func(tenant, key string) port.Key {
		return store.KeyOf(kind, tenant, store.DeriveID(prefix, tenant, key))
	}
}

// recountRest, for each transfer counted, keeps counting to a few percent of a core.
const recountRest = 10 * time.Microsecond

// gate is what a process knows of whether a tenant may send more.
type gate struct {
	limiter   atomic.Pointer[rate.Limiter]
	throttled atomic.Int64 // requests answered 429

	// One process sees every request, so it can tell when the backlog may be full, and count it then.
	standing       atomic.Pointer[store.Standing] // that room has allowed for
	room           atomic.Int64
	recountAt      atomic.Int64
	counting, full atomic.Bool
}

func (s *server) gateOf(tenantID string) *gate {
	g, ok := s.gates.Load(tenantID)
	if !ok {
		g, _ = s.gates.LoadOrStore(tenantID, &gate{})
	}
	return g.(*gate)
}

func (s *server) tooMany(tenantID, detail string) error {
	s.Metrics.Count(port.Throttled, tenantID, 1)
	s.gateOf(tenantID).throttled.Add(1)
	return retryLater(http.StatusTooManyRequests, detail)
}

func (s *server) backlogFull(ctx context.Context, known *store.Standing, settings *tenant.Settings) (bool, error) {
	if !s.OneProcess {
		return known.Backlog >= settings.MaxBacklog, nil
	}
	g := s.gateOf(settings.ID)
	if g.standing.Swap(known) != known { // files add transfers too, and max_backlog may have fallen
		g.room.Store(min(g.room.Load(), int64(settings.MaxBacklog-known.Backlog)))
	}
	if g.room.Add(-1) >= 0 {
		return false, nil
	} else if int64(s.Now()) < g.recountAt.Load() || !g.counting.CompareAndSwap(false, true) {
		return g.full.Load(), nil
	}
	defer g.counting.Store(false)
	backlog, _, err := s.CountBacklog(ctx, settings.ID, settings.MaxBacklog)
	if err != nil {
		return false, err
	}
	room := settings.MaxBacklog - backlog.Total()
	g.full.Store(room <= 0)
	g.room.Store(int64(room - 1))
	g.recountAt.Store(int64(s.Now().Add(time.Duration(backlog.Total()) * recountRest)))
	return room <= 0, nil
}

// pass refuses a tenant's write that its state or its backlog rules out.
func (s *server) pass(ctx huma.Context, r *spec, settings *tenant.Settings) error {
	if r.reads() || r.id == revokeKeyRoute {
		return nil
	}
	known, err := s.Standing(ctx.Context(), settings.ID)
	if err != nil {
		return err
	}
	barred, full := known.State != store.Serving && (known.State != store.Draining || r.intake != nil), false
	if !barred && r.intake != nil && r.intake.transfers {
		full, err = s.backlogFull(ctx.Context(), known, settings)
	}
	if err != nil || !barred && !full {
		return err
	}
	if r.intake != nil && r.intake.made != nil {
		made, err := s.Table.Get(ctx.Context(), port.Consistent, r.intake.made(settings.ID, ctx.Header("Idempotency-Key")))
		if err != nil || made[0].Version > 0 {
			return err
		}
	}
	switch {
	case full:
		return s.tooMany(settings.ID, "this tenant has max_backlog unfinished transfers; nothing was stored, so send it again later")
	case known.State == store.Draining:
		return huma.Error403Forbidden("this tenant is draining, and takes no new transfers, accounts or deposits")
	}
	return huma.Error403Forbidden("this tenant is " + string(known.State) + ", and its keys can only read")
}
