package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"sluice/shared/platform/porttest"
	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

func openEngine(t *testing.T, options Options) *Engine {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	options.Logger = slog.New(slog.DiscardHandler)
	e, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func closeEngine(t *testing.T, e *Engine) {
	t.Helper()
	if err := e.Close(); err != nil {
		t.Error(err)
	}
}

func sandboxes(n int) (tenants []*tenant.Settings) {
	for i := range n {
		tenants = append(tenants, &tenant.Settings{ID: fmt.Sprintf("t%02d", i), Mode: tenant.Sandbox})
		_ = tenants[i].Complete() // UTC always loads
	}
	return tenants
}

func TestPortsContract(t *testing.T) {
	e := openEngine(t, Options{Tenants: sandboxes(2)})
	t.Cleanup(func() { closeEngine(t, e) })
	p := e.Platform
	t.Run("table", func(t *testing.T) { porttest.Table(t, p.Table) })
	t.Run("keys", func(t *testing.T) { porttest.Table(t, p.Keys) })
	t.Run("log", func(t *testing.T) { porttest.Log(t, p.Log) })
	t.Run("blobs", func(t *testing.T) { porttest.Blobs(t, p.Files) })
	t.Run("master", func(t *testing.T) { porttest.Wrapper(t, p.Master) })
	t.Run("tenants", func(t *testing.T) { porttest.Tenants(t, p.Tenants, "t00", "t01") })
}

func TestQueuesContract(t *testing.T) {
	tenants := sandboxes(40)
	e := openEngine(t, Options{Tenants: tenants})
	t.Cleanup(func() { closeEngine(t, e) })
	var consumers sync.Map
	e.queues.capOf = func(queue port.Queue) (int, bool) {
		limit, exists := e.tenants.capOf(queue)
		if _, consumed := consumers.Load(queue); !consumed {
			limit = 0
		}
		return limit, exists
	}
	e.Run(Handlers{Queues: map[string]port.QueueHandler{topology.Fraud: func(ctx context.Context, queue port.Queue, batch []port.Delivery) []int {
		handler, _ := consumers.Load(queue)
		return handler.(port.QueueHandler)(ctx, queue, batch)
	}}})
	porttest.Queues(t, porttest.QueueRig{
		Queues: e.Platform.Queues,
		NewQueue: func(*testing.T) port.Queue {
			tenants = tenants[1:]
			return port.Queue{Owner: tenants[0].ID, Function: topology.Fraud}
		},
		Consume: func(_ *testing.T, queue port.Queue, handler port.QueueHandler) {
			consumers.Store(queue, handler)
			e.queues.start()
		},
	})
}
