package api

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/port"
	"sluice/shared/saga"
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

const (
	// standingFor is how long a process goes by what it read of a tenant, so that most requests read nothing.
	standingFor = time.Second
	// recountRest, for each transfer counted, keeps counting to a few percent of a core.
	recountRest = 10 * time.Microsecond
)

type standing struct {
	state   store.State
	backlog int // by the sweeper's last count
	until   saga.Time
}

// gate is what a process knows of whether a tenant may send more.
type gate struct {
	standing  atomic.Pointer[standing]
	throttled atomic.Int64

	// One process sees every request, so it can tell when the backlog may be full, and count it then.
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

func (s *server) standingOf(ctx context.Context, g *gate, settings *tenant.Settings) (*standing, error) {
	now := s.Now()
	if known := g.standing.Load(); known != nil && now < known.until {
		return known, nil
	}
	enrolled, err := s.StateOf(ctx, port.Consistent, settings.ID)
	if err != nil {
		return nil, err
	}
	backlog, _, err := store.Peek[store.Backlog](ctx, s.Table, port.Cached, store.BacklogKey(settings.ID))
	if err != nil {
		return nil, err
	}
	read := &standing{enrolled.State, backlog.Total(), now.Add(standingFor)}
	g.standing.Store(read)
	g.room.Store(min(g.room.Load(), int64(settings.MaxBacklog-read.backlog))) // files add transfers too
	return read, nil
}

func (s *server) backlogFull(ctx context.Context, g *gate, known *standing, settings *tenant.Settings) (bool, error) {
	if !s.OneProcess {
		return known.backlog >= settings.MaxBacklog, nil
	} else if g.room.Add(-1) >= 0 {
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
	if ctx.Method() == http.MethodGet || r.id == revokeKeyRoute {
		return nil
	}
	g := s.gateOf(settings.ID)
	known, err := s.standingOf(ctx.Context(), g, settings)
	if err != nil {
		return err
	}
	barred, full := known.state != store.Serving && (known.state != store.Draining || r.intake != nil), false
	if !barred && r.intake != nil && r.intake.transfers {
		full, err = s.backlogFull(ctx.Context(), g, known, settings)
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
	case known.state == store.Draining:
		return huma.Error403Forbidden("this tenant is draining, and takes no new transfers, accounts or deposits")
	}
	return huma.Error403Forbidden("this tenant is " + string(known.state) + ", and its keys can only read")
}
