package main

import (
	"net/http"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/store"
)

// switches is the flags of pause and resume.
type switches struct {
	remote
	Gateway bool `help:"Only the calls to the gateway."`
}

func (c *switches) set(t *terminal, paused bool) error {
	change := api.ControlChange{Paused: &paused}
	if c.Gateway {
		change = api.ControlChange{GatewayPaused: &paused}
	}
	var controls store.Controls
	if _, err := c.client().Do(t, apiclient.Request{Method: http.MethodPatch, Path: "/v1/controls", Body: change}, &controls); err != nil {
		return err
	}
	state := map[bool]string{true: "paused", false: "running"}
	return t.show(controls, []string{"Tenant", state[controls.Paused]}, []string{"Gateway", state[controls.GatewayPaused]})
}

type pauseCommand struct{ switches }

func (c *pauseCommand) Run(t *terminal) error { return c.set(t, true) }

type resumeCommand struct{ switches }

func (c *resumeCommand) Run(t *terminal) error { return c.set(t, false) }
