package gateway

import (
	"context"
	"errors"

	"sluice/shared/saga"
	"sluice/shared/store"
)

// busyAccount is how many of one wave's payments from one account show that other invocations have some too.
const busyAccount = 3

// outcomes are changes, and what is known of their transfers.
type outcomes struct {
	mode    store.Mode
	jobs    []*job // one for each change
	changes []store.Change
}

func (o *outcomes) add(j *job, change store.Change) {
	o.jobs = append(o.jobs, j)
	o.changes = append(o.changes, change)
	o.mode.Known = append(o.mode.Known, j.Known)
}

// book stores the gateway's answers.
//
// Where a tenant's calls are spread over many processes, they would take turns on a busy account's item, and pay
// for every turn that they lost. So its payments go by the log to the orchestrator, which books them together.
func (p *payer) book(ctx context.Context, jobs []*job, answers [][]saga.Input) error {
	var payments map[string]int // by account
	if p.client != nil && !p.OneProcess {
		payments = map[string]int{}
		for _, j := range jobs {
			payments[j.Transfer.Account]++
		}
	}
	var direct outcomes
	yielding, out := outcomes{mode: store.Mode{Yield: true}}, p.Outbox()
	for i, j := range jobs {
		to := &direct
		if payments != nil && len(answers[i]) == 1 && answers[i][0].Kind == saga.Paid {
			to = &yielding
		}
		for _, in := range answers[i] {
			if change := p.batch.Answer(j.Command, in); to == &yielding && payments[j.Transfer.Account] >= busyAccount {
				out.Input(ctx, j.Transfer, new(change.Input))
			} else {
				to.add(j, change)
			}
		}
	}
	results := p.Apply(ctx, yielding.mode, yielding.changes...)
	for i := range results {
		if errors.Is(results[i].Err, store.ErrContended) {
			out.Input(ctx, yielding.jobs[i].Transfer, &yielding.changes[i].Input)
			results[i].Err = nil
		}
	}
	return errors.Join(store.FirstTransient(results), out.Flush(ctx), store.FirstTransient(p.Apply(ctx, direct.mode, direct.changes...)))
}
