package apiclient

import (
	"context"
	"crypto/rand"
	"net/url"

	"sluice/shared/payment"
	"sluice/shared/saga"
)

// TransferPath is the path of a transfer.
func TransferPath(id string) string { return "/v1/transfers/" + url.PathEscape(id) }

// AccountPath is the path of an account.
func AccountPath(id string) string { return "/v1/accounts/" + url.PathEscape(id) }

// Send submits a transfer under a new idempotency key.
func (c *Client) Send(ctx context.Context, request payment.Request) (t payment.Transfer, err error) {
	err = c.Post(ctx, "/v1/transfers", rand.Text(), request, &t)
	return t, err
}

// Await waits until a transfer is final, scheduled, in review or stalled, or ctx ends.
func (c *Client) Await(ctx context.Context, id string) (t payment.Transfer, err error) {
	for t.Status = saga.Pending; err == nil && (t.Status == saga.Pending || t.Status == saga.Submitted); {
		t = payment.Transfer{}
		err = c.Get(ctx, TransferPath(id)+"?wait=20s", &t)
	}
	return t, err
}

// Pay is Send and then Await.
func (c *Client) Pay(ctx context.Context, request payment.Request) (payment.Transfer, error) {
	t, err := c.Send(ctx, request)
	if err != nil {
		return t, err
	}
	return c.Await(ctx, t.ID)
}

// Timeline reads what happened to a transfer.
func (c *Client) Timeline(ctx context.Context, id string) ([]payment.Event, error) {
	return All[payment.Event](ctx, c, TransferPath(id)+"/events", nil, 0)
}

// Fund opens an account and, if the amount is above zero, makes a deposit.
func (c *Client) Fund(ctx context.Context, id, holder, currency string, amount int64) error {
	err := c.Post(ctx, "/v1/accounts", "", map[string]string{"id": id, "name": holder, "currency": currency}, nil)
	if err != nil || amount == 0 {
		return err
	}
	return c.Post(ctx, AccountPath(id)+"/deposits", rand.Text(), map[string]int64{"amount": amount}, nil)
}
