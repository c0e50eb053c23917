package api

import (
	"cmp"
	"context"

	"sluice/shared/port"
	"sluice/shared/store"
)

func (s *server) controlRoutes() {
	route(s, spec{id: "get-controls", route: "GET /v1/controls", roles: keepers, summary: "See whether the tenant or its gateway is paused"}, s.getControls)
	route(s, spec{id: "change-controls", route: "PATCH /v1/controls", roles: keepers,
		summary: "Pause or resume the tenant or its gateway"}, s.changeControls)
}

// ControlChange sets the switches that it names.
type ControlChange struct {
	Paused        *bool `json:"paused,omitempty"`
	GatewayPaused *bool `json:"gateway_paused,omitempty"`
}

func (s *server) getControls(ctx context.Context, c *caller, _ *struct{}) (*reply[*store.Controls], error) {
	controls, _, err := store.Peek[store.Controls](ctx, s.Table, port.Consistent, store.ControlsKey(c.tenant()))
	return &reply[*store.Controls]{controls}, err
}

func (s *server) changeControls(ctx context.Context, c *caller, in *struct{ Body ControlChange }) (*reply[*store.Controls], error) {
	controls, err := store.Amend(ctx, s.Store, store.ControlsKey(c.tenant()), func(controls *store.Controls) error {
		controls.Paused = *cmp.Or(in.Body.Paused, &controls.Paused)
		controls.GatewayPaused = *cmp.Or(in.Body.GatewayPaused, &controls.GatewayPaused)
		return nil
	})
	return &reply[*store.Controls]{controls}, err
}
