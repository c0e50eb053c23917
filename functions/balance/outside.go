package balance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/shared/bank"
	"sluice/shared/outbound"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tracing"
)

// job is a transfer that waits for the tenant's ledger.
type job struct {
	command *step.Command
	store.Result
	answer saga.Input
}

// outsideJobs goes by each transfer's own flag, which a change to the tenant's file does not touch.
func outsideJobs(batch *step.Batch, results []store.Result) (jobs []*job) {
	for i, r := range results {
		c := batch.Commands[i]
		if r.Err == nil && r.Transfer.OutsideLedger && r.Transfer.Funds != saga.Untouched && r.Transfer.Awaits(saga.Balance, c.Round) &&
			!slices.ContainsFunc(jobs, func(j *job) bool { return j.Transfer == r.Transfer }) {
			c.Round = r.Transfer.Round // an older command serves the current round as well
			jobs = append(jobs, &job{command: c, Result: r})
		}
	}
	return jobs
}

type outside struct {
	*store.Store
	batch  *step.Batch
	client *outbound.Client
}

func (o *outside) run(ctx context.Context, jobs []*job) error {
	if o.client == nil {
		for _, j := range jobs {
			j.answer = o.failure(ctx, j, errors.New("this transfer began with the tenant's own ledger, which its file no longer names"))
		}
		return o.record(ctx, jobs...)
	}
	// A hold may be placed only once the log shows that it may exist, and whoever took the allowance may have died first.
	out := o.Outbox()
	for _, j := range jobs {
		if !j.Changed && j.Transfer.Stage == saga.StageHolding {
			out.Transfer(ctx, j.Item, j.Transfer, false)
		}
	}
	if err := out.Flush(ctx); err != nil {
		return err
	}
	errs := make([]error, len(jobs))
	began, stopped := o.client.Work(ctx, len(jobs), func(i int) {
		if j := jobs[i]; j.Transfer.Stage == saga.StageHolding {
			j.answer = o.hold(ctx, j)
		} else {
			j.answer = o.book(ctx, j)
		}
	}, func(i int) { errs[i] = o.record(ctx, jobs[i]) })
	for _, j := range jobs[began:] {
		j.answer = step.Postponed(stopped)
	}
	return errors.Join(append(errs, o.record(ctx, jobs[began:]...))...)
}

func (o *outside) record(ctx context.Context, jobs ...*job) error {
	commands := make([]*step.Command, len(jobs))
	for i, j := range jobs {
		commands[i] = j.command
	}
	_, err := o.batch.Apply(ctx, o.Store, commands, func(i int) saga.Input { return jobs[i].answer })
	return err
}

func (o *outside) failure(ctx context.Context, j *job, err error) saga.Input {
	return step.Failure(ctx, o.Store, j.Transfer, err.Error(), err)
}

// expect makes a call that should leave the hold in one of the wanted states. If its outcome is unknown, it asks.
func (o *outside) expect(ctx context.Context, id string, call func(bank.Ledger) (bank.Hold, error), wanted ...bank.HoldState) (bank.Hold, error) {
	core := bank.Ledger{Client: o.client}
	hold, err := call(core)
	if _, unknown := errors.AsType[bank.Unknown](err); unknown && o.client.HasTime(ctx) {
		if found, askErr := core.Ask(ctx, id); askErr == nil && slices.Contains(wanted, found.Status) {
			return found, nil
		}
	}
	if err == nil && !slices.Contains(wanted, hold.Status) {
		err = fmt.Errorf("the ledger has the funds as %s, where they should be %s", hold.Status, wanted[0])
	}
	return hold, err
}

func (o *outside) hold(ctx context.Context, j *job) saga.Input {
	t := j.Transfer
	ctx = tracing.Within(ctx, t, saga.Balance)
	order, err := o.Order(ctx, t, nil)
	if err != nil {
		return step.Failure(ctx, o.Store, t, "the payment's details could not be read", err)
	}
	hold, err := o.expect(ctx, t.ID, func(core bank.Ledger) (bank.Hold, error) { return core.Hold(ctx, order) }, bank.Held, bank.Refused)
	if err != nil {
		return o.failure(ctx, j, err)
	} else if hold.Status == bank.Held {
		return saga.Input{Kind: saga.HoldPlaced}
	}
	refusal := saga.Input{Kind: saga.HoldRefused}
	var text string
	if refusal.Reason, text = payment.OutsideReason(hold.Reason, saga.CodeNeutral, "refused by the ledger"); text != "" {
		// The outcome matters more than its wording, so a note that cannot be sealed is left out.
		refusal.Note, _ = o.SealNote(ctx, t, payment.Note{Source: "ledger", Text: text})
	}
	return refusal
}

// book makes the ledger agree with the transfer's ending.
func (o *outside) book(ctx context.Context, j *job) saga.Input {
	t := j.Transfer
	ctx = tracing.Within(ctx, t, saga.Balance)
	post := func(action bank.Action, amount int64, wanted ...bank.HoldState) error {
		posting := bank.Posting{ID: t.ID, Account: t.Account, Amount: amount, Currency: t.Currency}
		_, err := o.expect(ctx, t.ID, func(core bank.Ledger) (bank.Hold, error) { return core.Post(ctx, action, posting) }, wanted...)
		return err
	}
	var err error
	switch {
	case t.EndingFunds == saga.Released || t.EndingFunds == saga.Thawed:
		err = post(bank.Release, t.Amount, bank.Released, bank.Refused)
	case t.Funds == saga.Held: // a return that overtook the capture needs it too
		err = post(bank.Capture, t.Amount, bank.Captured, bank.Returned)
		if err == nil && t.EndingFunds == saga.Refunded && !o.client.HasTime(ctx) {
			err = errors.New("the ledger's capture left no time for the return")
		}
	}
	if err == nil && t.EndingFunds == saga.Refunded {
		err = post(bank.Return, t.ReturnedAmount, bank.Returned)
	}
	if err != nil {
		return o.failure(ctx, j, err)
	}
	return saga.Input{Kind: saga.Booked}
}
