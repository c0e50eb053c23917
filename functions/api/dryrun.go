package api

import (
	"context"
	"errors"
	"slices"
	"sync"

	"sluice/functions/entitlements"
	"sluice/functions/fraud"
	"sluice/functions/limits"
	"sluice/functions/sanctions"
	"sluice/shared/access"
	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/step"
	"sluice/shared/store"
)

const dryRunRoute = "POST /v1/transfers/dry-run"

// A dry run's outcomes.
const (
	WouldProceed = "proceed"
	WouldReview  = "review"
	WouldReject  = "reject"
	WouldWait    = "wait"
)

const notRun = "not_run"

// DryRun is what would happen to a transfer now, as far as the steps that were run can say.
type DryRun struct {
	Outcome string          `json:"outcome" enum:"proceed,review,reject,wait" doc:"proceed: no step that was run stops it. wait: a check cannot run now."`
	Reason  *payment.Reason `json:"reason,omitempty"`
	Steps   []DryStep       `json:"steps" nullable:"false"`
}

// DryStep is one step's part in a dry run.
type DryStep struct {
	Step    string          `json:"step" enum:"entitlements,limits,sanctions,fraud,balance"`
	Verdict string          `json:"verdict" enum:"pass,refuse,review,unavailable,not_run"`
	Reason  *payment.Reason `json:"reason,omitempty"`
	Remark  string          `json:"remark,omitempty" doc:"What was left out, and why."`
}

// unwritable reads a table, and drops every write.
type unwritable struct{ port.Table }

func (unwritable) Commit(_ context.Context, txs ...port.Tx) []error { return make([]error, len(txs)) }

// rehearsal is the real checks, on a store that keeps nothing.
type rehearsal struct {
	*store.Store
	checks [saga.NumChecks]step.Checker
}

func (s *server) dryRunRoutes() {
	prepare := sync.OnceValue(func() *rehearsal {
		dry := *s.Store
		dry.Table, dry.Metrics = unwritable{s.Table}, port.NoMetrics{}
		return &rehearsal{&dry, [...]step.Checker{entitlements.Checker(&dry), limits.Checker(&dry), sanctions.Checker(&dry), fraud.Checker(&dry)}}
	})
	route(s, spec{id: "dry-run-transfer", route: dryRunRoute, roles: []access.Role{access.Payments, access.Review},
		summary: "Say what the built-in checks and the hold would, and store nothing"},
		func(ctx context.Context, c *caller, in *struct{ Body payment.Request }) (*reply[DryRun], error) {
			if err := in.Body.Normalize(); err != nil {
				return nil, err
			}
			steps, err := prepare().run(ctx, c, in.Body)
			return &reply[DryRun]{conclude(steps)}, err
		})
}

func (r *rehearsal) run(ctx context.Context, c *caller, request payment.Request) ([]DryStep, error) {
	if _, err := request.ExecuteAt(c.settings, r.Clock.Now()); err != nil {
		return nil, err
	}
	accounts, err := r.Accounts(ctx, port.Consistent, c.tenant(), request.Account)
	if err != nil {
		return nil, err
	}
	account := accounts[request.Account]
	if account == nil { // it has no key either, and drafting would make one
		return []DryStep{dryStep(saga.Entitlements, step.NoAccount)}, nil
	}
	// No real idempotency key is empty, so the draft is not taken for a transfer that has been counted.
	t, err := r.Draft(ctx, c.settings, &store.Submission{Request: request}, r.Now())
	if err != nil {
		return nil, err
	}
	var steps []DryStep
	for which := range saga.Step(saga.NumChecks) {
		checked, checkErr := r.check(ctx, c, which, t)
		steps, err = append(steps, checked), errors.Join(err, checkErr)
	}
	_, refusal := account.Admit(t, c.settings, ledger.DayOf(r.Clock.Now(), c.settings))
	hold := dryStep(saga.Balance, step.Verdict(refusal))
	if t.OutsideLedger {
		hold.Remark = "the tenant's own ledger was not asked about funds"
	}
	return append(steps, hold), err
}

func (r *rehearsal) check(ctx context.Context, c *caller, which saga.Step, t *saga.Transfer) (DryStep, error) {
	outside, asks := c.settings.Checks[which.String()]
	switch {
	case which >= saga.Sanctions && !c.reviewer(): // or anyone could try names and amounts until one passed
		return DryStep{Step: which.String(), Verdict: notRun, Remark: "this needs the review role"}, nil
	case outside.Instead:
		return DryStep{Step: which.String(), Verdict: notRun, Remark: "the tenant's own service decides this"}, nil
	}
	answers, err := r.checks[which](ctx, c.settings, []*saga.Transfer{t})
	if err != nil {
		return DryStep{}, err
	}
	checked := dryStep(which, answers[0])
	if asks {
		checked.Remark = "the tenant's own service was not asked"
	}
	return checked, nil
}

var dryVerdicts = map[saga.Verdict]string{saga.Pass: "pass", saga.Refuse: "refuse", saga.Review: "review"}

func dryStep(which saga.Step, answer saga.Input) DryStep {
	result := DryStep{Step: which.String(), Verdict: "unavailable"}
	if answer.Kind == saga.Checked {
		result.Verdict = dryVerdicts[answer.Verdict]
	}
	if !answer.Reason.IsZero() {
		result.Reason = new(payment.Reason(answer.Reason))
	}
	return result
}

// conclude follows the saga: the first step to stop the transfer decides, and a review comes only after the hold.
func conclude(steps []DryStep) DryRun {
	outcomes := map[string]string{"refuse": WouldReject, "unavailable": WouldWait, "review": WouldReview}
	for _, verdicts := range [][]string{{"refuse", "unavailable"}, {"review"}} {
		if i := slices.IndexFunc(steps, func(s DryStep) bool { return slices.Contains(verdicts, s.Verdict) }); i >= 0 {
			return DryRun{outcomes[steps[i].Verdict], steps[i].Reason, steps}
		}
	}
	return DryRun{Outcome: WouldProceed, Steps: steps}
}
