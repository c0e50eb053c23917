// Package gateway pays. It claims each transfer, and logs the claim, before it calls; a transfer that is
// already claimed is asked about instead. It books the outcome itself, in one transaction with the account,
// unless that account is busy.
package gateway

import (
	"context"
	"errors"
	"time"

	"sluice/shared/gateway"
	"sluice/shared/outbound"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

const (
	// claimSlack is how long a claim may wait for its call to start.
	claimSlack = 2 * time.Second
	// bookingTime is kept back from the invocation's deadline, to record the last wave's outcomes.
	bookingTime = 5 * time.Second
)

// New makes the handler.
func New(s *store.Store) port.QueueHandler {
	clients := outbound.NewClients(s)
	return step.Handler(s, saga.Gateway, func(ctx context.Context, batch *step.Batch) error {
		p := payer{Store: s, batch: batch, client: clients.For(batch.Settings, topology.Gateway)}
		switch settings := batch.Settings; {
		case p.client != nil:
			p.connector = gateway.HTTP{Client: p.client, Format: gateway.FormatOf(settings.Gateway)}
			p.timeout, p.memory = settings.Gateway.Timeout.D(), settings.Gateway.KeyMemory.D()
		case settings.Mode == tenant.Sandbox:
			p.connector, p.memory = gateway.Simulator{}, saga.MaxPending
		default:
			return errors.New("a live tenant has no gateway")
		}
		return p.run(ctx)
	})
}

type payer struct {
	*store.Store
	batch           *step.Batch
	connector       gateway.Connector
	client          *outbound.Client // nil for the simulator
	timeout, memory time.Duration
}

// job is a command that is still wanted.
type job struct {
	*step.Command
	gateway.Payment
}

func (p *payer) run(ctx context.Context) error {
	jobs, err := p.wanted(ctx)
	for err == nil && len(jobs) > 0 {
		size := len(jobs)
		if p.client != nil {
			size = min(size, p.client.Wave())
		}
		if p.TimeLeft(ctx) < p.timeout+claimSlack+bookingTime {
			return p.answerAll(ctx, jobs, saga.Input{Kind: saga.Requeue})
		} else if size == 0 {
			return p.answerAll(ctx, jobs, step.Parking(saga.CauseBreaker))
		}
		err, jobs = p.wave(ctx, jobs[:size]), jobs[size:]
	}
	return err
}

// wanted reads the commands' transfers, and deals with those that need no call.
func (p *payer) wanted(ctx context.Context) (jobs []*job, err error) {
	ids := make([]string, len(p.batch.Commands))
	for i, c := range p.batch.Commands {
		ids[i] = c.Transfer
	}
	loaded, err := p.Transfers(ctx, port.Consistent, p.batch.Settings.ID, ids...)
	if err != nil {
		return nil, err
	}
	var stale []port.Item
	seen := make(map[string]bool, len(ids))
	for i, c := range p.batch.Commands {
		switch l := loaded[i]; {
		case l.Err != nil:
			c.Poison(l.Err)
		case !l.Awaits(saga.Gateway, c.Round):
			stale = append(stale, l.Item)
		case !seen[l.ID]:
			seen[l.ID], c.Known = true, l.Item
			c.Round = l.Round // an older command serves the current round as well
			jobs = append(jobs, &job{Command: c, Payment: gateway.Payment{Transfer: l.Transfer}})
		}
	}
	if p.batch.Redelivered { // the first delivery may have died between the table and the log
		err = p.Settle(ctx, stale...)
	}
	return jobs, err
}

func (p *payer) answer(ctx context.Context, jobs []*job, answer func(i int) saga.Input) ([]store.Result, error) {
	commands := make([]*step.Command, len(jobs))
	for i, j := range jobs {
		commands[i] = j.Command
	}
	return p.batch.Apply(ctx, p.Store, commands, answer)
}

func (p *payer) answerAll(ctx context.Context, jobs []*job, in saga.Input) error {
	_, err := p.answer(ctx, jobs, func(int) saga.Input { return in })
	return err
}
