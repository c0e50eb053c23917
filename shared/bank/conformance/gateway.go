package conformance

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"sluice/shared/gateway"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

// copies of one payment are sent at once, to catch a gateway that looks for a repeat and stores it in two steps.
const copies = 4

var outcomes = map[saga.Kind]string{saga.Paid: "settled", saga.Declined: "rejected", saga.Accepted: "pending", saga.Return: "returned"}

// Gateway tests a gateway through any connector, whatever its protocol. It makes two payments.
func Gateway(ctx context.Context, connector gateway.Connector, sample payment.Order) []Finding {
	r := &report{service: "gateway"}
	draft := func() gateway.Payment {
		order := fresh(sample)
		return gateway.Payment{Order: order, Transfer: &saga.Transfer{ID: order.ID, Amount: order.Amount, Currency: order.Currency, Claims: 1}}
	}
	p := draft()
	var err error
	for range 2 {
		if answer := connector.Ask(ctx, p); answer.Kind != saga.NeverReceived {
			err = errors.New("it did not say that it never received it")
		}
	}
	r.holds("does not know a payment before it is sent, however often asked", err)

	first := connector.Pay(ctx, p)
	if !r.holds("answers a payment with its status", decided(first)) {
		return r.findings
	}
	found := connector.Ask(ctx, p)
	r.holds("finds a payment as soon as it has answered", follows(first, found))
	if decided(found) != nil {
		found = first
	}
	r.holds("answers a repeat as the first, and does not pay it", follows(found, connector.Pay(ctx, p)))

	other := draft()
	answers := make([]gateway.Answer, copies)
	var sending sync.WaitGroup
	for i := range answers {
		sending.Go(func() { answers[i] = connector.Pay(ctx, other) })
	}
	sending.Wait()
	found = connector.Ask(ctx, other)
	err = decided(found)
	for _, answer := range answers {
		if err == nil && decided(answer) == nil { // a copy may be turned away while the first is in hand
			err = follows(answer, found)
		}
	}
	r.holds("pays once when copies arrive together", err)

	err = nil
	if first.Kind != saga.Declined && (first.Reference == "" || first.Reference == found.Reference) {
		err = errors.New("without that, neither this test nor a statement can tell one payment from two")
	}
	r.holds("gives each payment a reference of its own", err)
	return r.findings
}

func decided(answer gateway.Answer) error {
	switch {
	case answer.Kind == saga.NeverReceived:
		return errors.New("it says that it never received it, so Sluice would send it again")
	case outcomes[answer.Kind] == "":
		return errors.New(answer.Reason)
	}
	return nil
}

// follows checks that a later answer is about the same payment, and has only moved forwards.
func follows(earlier, later gateway.Answer) error {
	forwards := earlier.Kind == later.Kind || earlier.Kind == saga.Accepted || earlier.Kind == saga.Paid && later.Kind == saga.Return
	switch err := decided(later); {
	case err != nil:
		return err
	case !forwards:
		return fmt.Errorf("it said %s and then %s", outcomes[earlier.Kind], outcomes[later.Kind])
	case earlier.Reference != later.Reference && earlier.Reference != "" && later.Reference != "":
		return fmt.Errorf("it gave the references %.40q and %.40q, which looks like two payments", earlier.Reference, later.Reference)
	}
	return nil
}
