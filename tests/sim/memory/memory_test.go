package memory

import (
	"testing"
	"time"

	"sluice/shared/platform/porttest"
	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

func TestPortsContract(t *testing.T) {
	clock := port.SystemClock{}
	settings := &tenant.Settings{ID: "acme", Mode: tenant.Sandbox}
	if err := settings.Complete(); err != nil {
		t.Fatal(err)
	}
	t.Run("table", func(t *testing.T) { porttest.Table(t, NewTable(clock)) })
	t.Run("log", func(t *testing.T) { porttest.Log(t, &Log{}) })
	t.Run("blobs", func(t *testing.T) { porttest.Blobs(t, &Blobs{}) })
	t.Run("master", func(t *testing.T) { porttest.Wrapper(t, Master{}) })
	t.Run("tenants", func(t *testing.T) { porttest.Tenants(t, Tenants{settings}, "acme") })
}

func TestQueuesContract(t *testing.T) {
	clock := port.SystemClock{}
	queues := NewQueues(clock)
	porttest.Queues(t, porttest.QueueRig{
		Queues: queues,
		NewQueue: func(t *testing.T) port.Queue {
			queue := port.Queue{Owner: t.Name(), Function: topology.Fraud}
			queues.Create(queue)
			return queue
		},
		Consume: func(t *testing.T, queue port.Queue, handler port.QueueHandler) {
			go func() {
				for clock.Sleep(t.Context(), time.Millisecond) == nil {
					if batch := queues.Receive(queue, 10, time.Minute); len(batch) > 0 {
						queues.Finish(queue, batch, handler(t.Context(), queue, batch), 0)
					}
				}
			}()
		},
	})
}
