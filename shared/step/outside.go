package step

import (
	"context"
	"errors"
	"slices"

	"sluice/shared/bank"
	"sluice/shared/outbound"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/tracing"
)

// outsideCheck is a batch of a check for which the tenant has a service of its own.
type outsideCheck struct {
	*store.Store
	batch     *Batch
	client    *outbound.Client
	settings  tenant.Check
	commands  []*Command
	transfers []*saga.Transfer
}

func (c *outsideCheck) run(ctx context.Context, builtIn Checker) (err error) {
	answers := slices.Repeat([]saga.Input{Verdict(saga.Reason{})}, len(c.transfers))
	if !c.settings.Instead {
		if answers, err = builtIn(ctx, c.batch.Settings, c.transfers); err != nil {
			return err
		}
	}
	accounts, err := c.AccountsOf(ctx, port.Cached, c.batch.Settings.ID, c.transfers)
	if err = errors.Join(err, c.PreloadKeys(ctx, c.transfers)); err != nil {
		return err
	}
	var asked, settled []int
	for i, t := range c.transfers {
		if accounts[t.Account] == nil {
			answers[i] = NoAccount
		}
		// Funds are held only at a second screening, which is for a change in our own lists.
		if answers[i].Kind != saga.Checked || answers[i].Verdict == saga.Refuse || t.Funds == saga.Held && !c.settings.Instead {
			settled = append(settled, i)
		} else {
			asked = append(asked, i)
		}
	}
	log := func(which ...int) error {
		out := c.Outbox()
		for _, i := range which {
			change := c.batch.Answer(c.commands[i], answers[i])
			out.Input(ctx, c.transfers[i], &change.Input)
		}
		return out.Flush(ctx)
	}
	if err := log(settled...); err != nil {
		return err
	}
	errs := make([]error, len(asked))
	began, stopped := c.client.Work(ctx, len(asked), func(n int) {
		i := asked[n]
		if order, err := c.Order(ctx, c.transfers[i], accounts[c.transfers[i].Account]); err != nil {
			answers[i] = Failure(ctx, c.Store, c.transfers[i], "the payment's details could not be read", err)
		} else {
			answers[i] = c.ask(ctx, i, order, answers[i])
		}
	}, func(n int) { errs[n] = log(asked[n]) })
	for _, i := range asked[began:] {
		answers[i] = Postponed(stopped)
	}
	return errors.Join(append(errs, log(asked[began:]...))...)
}

// ask adds the service's verdict to the built-in check's.
func (c *outsideCheck) ask(ctx context.Context, i int, order *payment.Order, answer saga.Input) saga.Input {
	t, until := c.transfers[i], c.Now().Add(c.settings.Deadline.D())
	ruling, err := bank.AskCheck(tracing.Within(ctx, t, c.batch.Step), c.client, &bank.CheckRequest{
		Order: *order, Step: c.batch.Step.String(), Round: c.commands[i].Round,
		CallbackPath: bank.CheckCallbackPath(t.Tenant), CallbackBy: until.UTC(),
	})
	if err != nil {
		return Failure(ctx, c.Store, t, err.Error(), err)
	}
	if ruling.Verdict == bank.Pending {
		answer.Verdict, answer.Flagged, answer.Until = saga.Deferred, answer.Verdict == saga.Review, until
		return answer
	}
	outside, err := Ruled(ctx, c.Store, t, c.batch.Step, ruling)
	if err != nil {
		return Failure(ctx, c.Store, t, "the service's reason could not be sealed", err)
	}
	answer.OutsideNote = outside.Note
	if outside.Verdict.Outranks(answer.Verdict) {
		answer.Verdict, answer.Reason = outside.Verdict, outside.Reason
	}
	return answer
}

var defaultCodes = [saga.NumChecks]string{saga.CodeNotEntitled, saga.CodeOverTransfer, saga.CodeSanctions, saga.CodeFraud}

// Ruled is a service's final ruling as the saga takes it: a verdict, a reason and sealed evidence.
func Ruled(ctx context.Context, s *store.Store, t *saga.Transfer, step saga.Step, ruling bank.Ruling) (in saga.Input, err error) {
	if in.Verdict = ruling.SagaVerdict(); in.Verdict == saga.Pass {
		return in, nil
	}
	detail := "refused by the " + step.String() + " service"
	if in.Verdict == saga.Review {
		detail = "flagged by the " + step.String() + " service"
	}
	var text string
	if in.Reason, text = payment.OutsideReason(ruling.Reason, defaultCodes[step], detail); text == "" {
		text = in.Reason.Code
	}
	in.Note, err = s.SealNote(ctx, t, payment.Note{Source: step.String() + " service", Text: ruling.Verdict + ": " + text})
	return in, err
}

// Postponed is the answer to a command that outbound.Client.Work did not begin.
func Postponed(stopped error) saga.Input {
	if errors.Is(stopped, outbound.ErrBreakerOpen) {
		return Parking(saga.CauseBreaker)
	}
	return saga.Input{Kind: saga.Requeue}
}
