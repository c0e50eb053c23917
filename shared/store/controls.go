package store

import (
	"context"

	"sluice/shared/port"
)

// Controls are the switches that people set on a running tenant.
type Controls struct {
	Paused        bool `json:"paused" msgpack:"p,omitempty" doc:"Transfers are accepted and checked, but nothing is held or paid."`
	GatewayPaused bool `json:"gateway_paused" msgpack:"g,omitempty" doc:"Funds are held, but the gateway is not called."`
}

// ControlsKey names a tenant's Controls.
func ControlsKey(tenant string) port.Key { return KeyOf("controls", tenant, "") }

// Controls reads a tenant's switches, which take about a second to reach every process.
func (s *Store) Controls(ctx context.Context, tenant string) (*Controls, error) {
	controls, _, err := Peek[Controls](ctx, s.Table, port.Cached, ControlsKey(tenant))
	return controls, err
}
