package gateway

import (
	"context"
	"errors"
	"slices"

	"sluice/shared/gateway"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/tracing"
)

// wave claims, calls for and books a few transfers together.
func (p *payer) wave(ctx context.Context, jobs []*job) error {
	controls, err := p.Controls(ctx, p.batch.Settings.ID)
	if err != nil {
		return err
	} else if controls.Paused || controls.GatewayPaused {
		return p.answerAll(ctx, jobs, step.Parking(saga.CausePaused))
	}
	asks, pays, claimErr := p.claim(ctx, jobs)
	jobs = slices.Concat(asks, pays)
	answers := make([][]saga.Input, len(jobs))
	call := func(i int) {
		if i < len(asks) {
			answers[i] = p.ask(ctx, jobs[i])
		} else {
			answers[i] = p.pay(ctx, jobs[i])
		}
	}
	if p.client != nil {
		turns, cancel := context.WithTimeout(ctx, claimSlack)
		p.client.Each(turns, len(jobs), call)
		cancel()
	} else {
		for i := range jobs {
			call(i)
		}
	}
	for i, j := range jobs {
		switch {
		case answers[i] != nil:
		case i < len(asks):
			answers[i] = []saga.Input{{Kind: saga.Requeue}}
		default: // claimed and never called
			answers[i] = []saga.Input{{Kind: saga.NotTaken, Claim: j.Transfer.Claims}}
		}
	}
	return errors.Join(claimErr, p.book(ctx, jobs, answers))
}

// claim sorts jobs into those to ask about and those that this invocation has won the right to pay.
// It answers the rest.
func (p *payer) claim(ctx context.Context, jobs []*job) (asks, pays []*job, err error) {
	transfers := make([]*saga.Transfer, len(jobs))
	for i, j := range jobs {
		transfers[i] = j.Transfer
	}
	var accounts map[string]*ledger.Account
	if p.client != nil { // the simulator has no use for the payer
		accounts, err = p.AccountsOf(ctx, port.Cached, p.batch.Settings.ID, transfers)
	}
	lists, listsErr := p.Lists(ctx, port.Cached)
	if err := errors.Join(err, listsErr, p.PreloadKeys(ctx, transfers)); err != nil {
		return nil, nil, err
	}
	var others []*job
	var inputs []saga.Input
	now := p.Now()
	for _, j := range jobs {
		in := saga.Input{Kind: saga.Claim, Until: now.Add(p.timeout + claimSlack)}
		switch j.Order, err = p.Order(ctx, j.Transfer, accounts[j.Transfer.Account]); {
		case err != nil:
			in = step.Failure(ctx, p.Store, j.Transfer, "the payment's details could not be read", err)
		case j.Transfer.InDoubt():
			asks = append(asks, j)
			continue
		case j.Transfer.NeedsRescreening(lists.Screened(), now):
			in.Kind = saga.Rescreen
		}
		others, inputs = append(others, j), append(inputs, in)
	}
	results, err := p.answer(ctx, others, func(i int) saga.Input { return inputs[i] })
	for i, r := range results {
		switch j := others[i]; {
		case r.Err != nil || inputs[i].Kind != saga.Claim:
		case r.Changed:
			j.Transfer, pays = r.Transfer, append(pays, j)
		case r.Transfer.InDoubt() && r.Transfer.Awaits(saga.Gateway, j.Round): // another invocation won, or our reply was lost
			j.Transfer, asks = r.Transfer, append(asks, j)
		}
	}
	return asks, pays, err
}

// pay calls only if the call will be over before the claim is.
func (p *payer) pay(ctx context.Context, j *job) []saga.Input {
	if p.Now().Add(p.timeout) > j.Transfer.ClaimUntil {
		return nil
	}
	return p.hear(ctx, j, p.connector.Pay)
}

func (p *payer) ask(ctx context.Context, j *job) []saga.Input { return p.hear(ctx, j, p.connector.Ask) }

func (p *payer) hear(ctx context.Context, j *job, call func(context.Context, gateway.Payment) gateway.Answer) []saga.Input {
	began := p.Now()
	inputs := call(tracing.Within(ctx, j.Transfer, saga.Gateway), j.Payment).Inputs(ctx, p.Store, j.Transfer)
	for i := range inputs {
		inputs[i].At, inputs[i].Memory = began, p.memory
	}
	return inputs
}
