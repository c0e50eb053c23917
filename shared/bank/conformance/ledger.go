package conformance

import (
	"context"
	"fmt"

	"sluice/shared/bank"
	"sluice/shared/money"
	"sluice/shared/payment"
)

const hold bank.Action = "hold"

// move is a call, and the state that its reply and an inquiry must then show.
type move struct {
	action bank.Action
	then   bank.HoldState
	futile bool // it must change nothing, and may be answered with any error
}

func does(action bank.Action, then bank.HoldState) move { return move{action, then, false} }

func tries(action bank.Action, still bank.HoldState) move { return move{action, still, true} }

// ledgerRules each start from a new id. They leave the account as they found it.
var ledgerRules = []struct {
	name  string
	huge  bool
	moves []move
}{
	{name: "holds and releases, and takes a repeat of each", moves: []move{
		does(hold, bank.Held), does(hold, bank.Held), does(bank.Release, bank.Released), does(bank.Release, bank.Released),
	}},
	{name: "neither holds nor captures after a release", moves: []move{
		does(hold, bank.Held), does(bank.Release, bank.Released), tries(hold, bank.Released), tries(bank.Capture, bank.Released),
	}},
	{name: "remembers a release that comes before its hold", moves: []move{
		does(bank.Release, bank.Released), tries(hold, bank.Released),
	}},
	{name: "captures and credits a return, once each, and releases nothing captured", moves: []move{
		does(hold, bank.Held), does(bank.Capture, bank.Captured), does(bank.Capture, bank.Captured),
		tries(hold, bank.Captured), tries(bank.Release, bank.Captured),
		does(bank.Return, bank.Returned), does(bank.Return, bank.Returned), does(bank.Capture, bank.Returned),
	}},
	{name: "refuses a hold of more than any account has, and remembers that", huge: true, moves: []move{
		does(hold, bank.Refused), does(hold, bank.Refused),
	}},
}

// Ledger tests a ledger. The sample's account must exist there, with at least its amount.
func Ledger(ctx context.Context, core bank.Ledger, sample payment.Order) []Finding {
	r := &report{service: "ledger"}
	for _, rule := range ledgerRules {
		order := fresh(sample)
		if rule.huge {
			order.Amount = money.MaxAmount
		}
		var err error
		for i := 0; err == nil && i < len(rule.moves); i++ {
			if err = rule.moves[i].play(ctx, core, order); err != nil {
				err = fmt.Errorf("call %d, %s: %w", i+1, rule.moves[i].action, err)
			}
		}
		if !r.holds(rule.name, err) {
			_, _ = core.Post(ctx, bank.Release, postingOf(order)) // tidying up; the fault is reported already
		}
	}
	return r.findings
}

func postingOf(order *payment.Order) bank.Posting {
	return bank.Posting{ID: order.ID, Account: order.Account, Amount: order.Amount, Currency: order.Currency}
}

func (m move) play(ctx context.Context, core bank.Ledger, order *payment.Order) error {
	var reply bank.Hold
	var err error
	if m.action == hold {
		reply, err = core.Hold(ctx, order)
	} else {
		reply, err = core.Post(ctx, m.action, postingOf(order))
	}
	switch {
	case err != nil && !m.futile:
		return err
	case reply.Status == bank.Refused && m.then == bank.Held:
		return fmt.Errorf("it was refused (%.40q): the test needs an account with funds, and used %s", reply.Reason, order.Account)
	case err == nil && reply.Status != m.then:
		return fmt.Errorf("the reply is %s, and must be %s", reply.Status, m.then)
	}
	if reply, err = core.Ask(ctx, order.ID); err == nil && reply.Status != m.then {
		err = fmt.Errorf("an inquiry then says %s, and must say %s", reply.Status, m.then)
	}
	return err
}
