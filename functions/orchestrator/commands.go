package orchestrator

import (
	"context"
	"strconv"
	"sync"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// commandsPerMessage keeps a full batch of ten messages to about a second of work.
const commandsPerMessage = 100

type destination struct {
	tenant string
	queue  port.Queue
	group  string
}

// commands gathers what one batch sends.
type commands struct {
	*store.Store
	packer   event.Packer[destination]
	settings map[string]*tenant.Settings
	suspects *sync.Map // tenant to the time until which its queues are not waited for
}

func newCommands(s *store.Store, suspects *sync.Map) *commands {
	return &commands{Store: s, suspects: suspects, settings: map[string]*tenant.Settings{}}
}

func (c *commands) add(ctx context.Context, t *saga.Transfer, snapshot []byte) {
	settings, asked := c.settings[t.Tenant]
	if !asked {
		var err error
		if settings, err = c.Tenants.Get(ctx, t.Tenant); err != nil {
			c.leaveToSweeper(ctx, t.Tenant, err)
		}
		c.settings[t.Tenant] = settings
	}
	if settings == nil {
		return
	}
	command := event.Command{Transfer: t.ID, Round: t.Round}
	if t.Stage == saga.StageChecking {
		command.Snapshot = snapshot
	}
	frame := event.NewFrame(event.KindCommand, &command)
	for _, step := range t.Commands() {
		group, most := route(settings, step.String(), t)
		c.packer.Add(destination{t.Tenant, port.Queue{Owner: settings.QueueOwner(), Function: step.String()}, group}, frame, most)
	}
}

// route picks a command's FIFO group, and how many commands may share its message. With no group, each message gets its own.
func route(settings *tenant.Settings, function string, t *saga.Transfer) (group string, most int) {
	numbered := func(prefix, id string, groups int) string {
		return t.Tenant + prefix + strconv.Itoa(int(store.Hash(id))%groups)
	}
	_, pooled := settings.Pool()
	switch outside := settings.Outside(function) != nil; {
	case outside && pooled: // the pool's mapping does not cap one tenant, so its groups do
		return numbered("/c", t.ID, settings.Groups(function)), 1
	case outside && settings.CallsPerMessage(function) > 1:
		return "", settings.CallsPerMessage(function)
	case outside: // a slow call must hold up no other
		return t.ID, 1
	case t.Batch != "":
		return numbered("/b", t.Account, min(settings.Groups(function), 2*settings.Lanes)), commandsPerMessage
	}
	// An account stays in one group, and so in order. Few groups make full messages.
	return numbered("/", t.Account, min(settings.Groups(function), 2*settings.Lanes)), commandsPerMessage
}

// leaveToSweeper gives up on a tenant's commands rather than hold the shard that its neighbours share.
func (c *commands) leaveToSweeper(ctx context.Context, tenant string, err error) {
	c.Logger.ErrorContext(ctx, "commands not sent; the sweeper will send them again", "tenant", tenant, "error", err)
	c.Metrics.Count(port.Errors, tenant, 1)
}
