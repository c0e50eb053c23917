package main

import (
	"context"
	"fmt"
	"time"

	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

// sample is a transfer whose ending is known in advance.
type sample struct {
	title  string
	change func(*payment.Request)
	then   func(ctx context.Context, id string) error // once it is at rest
	status saga.Status
	code   string
}

// sampleRequest pays an invented payee.
func sampleRequest(account, currency string, amount int64) payment.Request {
	return payment.Request{
		Account: account, Amount: amount, Currency: currency, Channel: "api", Rail: "instant",
		Details: payment.Details{Payee: payment.Payee{Name: "Example Bicycles GmbH", IBAN: "DE89 3704 0044 0532 0130 00"}},
	}
}

func settledSample() sample {
	return sample{title: "An ordinary payment", change: func(*payment.Request) {}, status: saga.Settled}
}

func unknownAccountSample() sample {
	return sample{title: "Entitlements: an account that does not exist", status: saga.Rejected, code: saga.CodeNotEntitled,
		change: func(r *payment.Request) { r.Account += "-missing" }}
}

func cancelledSample(client *apiclient.Client) sample {
	return sample{title: "Scheduled for next week, then cancelled", status: saga.Cancelled, code: saga.CodeCancelled,
		change: func(r *payment.Request) { r.ExecuteOn = time.Now().AddDate(0, 0, 7).Format(time.DateOnly) },
		then: func(ctx context.Context, id string) error {
			return client.Post(ctx, apiclient.TransferPath(id)+"/cancel", "", nil, nil)
		}}
}

// play runs the sample, and fails unless it ends as it should.
func (s sample) play(ctx context.Context, client *apiclient.Client, request payment.Request) (payment.Transfer, error) {
	s.change(&request)
	transfer, err := client.Pay(ctx, request)
	if err == nil && s.then != nil {
		if err = s.then(ctx, transfer.ID); err == nil {
			transfer, err = client.Await(ctx, transfer.ID)
		}
	}
	if err == nil && (transfer.Status != s.status || s.code != "" && transfer.Reason.Code != s.code) {
		err = fmt.Errorf("%s ended %s %s, not %s %s", transfer.ID, transfer.Status, reasonText(transfer.Reason), s.status, s.code)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", s.title, err)
	}
	return transfer, err
}
