package main

import (
	"bytes"
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/money"
	"sluice/shared/payment"
	"sluice/shared/tenant"
)

const (
	demoFloat = 250_000_000 // an account's funds, topped up when half has gone
	// Open items are added up to these counts and never taken away, so none vanishes while someone looks at it.
	demoReviews, demoStalls = 4, 3
	// demoMaxBacklog holds the traffic back while someone has paused the tenant.
	demoMaxBacklog                   = 200
	demoTendEvery                    = 20 * time.Second
	demoBatchLines, demoBatchRejects = 40, 13 // the gateway rejects every thirteenth line
	demoWave                         = 11 * time.Minute
)

// traffic is one sample tenant's invented payments.
type traffic struct {
	demoBusiness
	client *apiclient.Client
	random *rand.Rand
	sent   int
}

// startTraffic opens the sample tenants' accounts, and pays from them until stop.
func startTraffic(ctx context.Context, url string, keys access.Credentials, logger *slog.Logger) (stop func(), err error) {
	var all []*traffic
	for i, business := range demoBusinesses {
		f := &traffic{demoBusiness: business, random: rand.New(rand.NewPCG(1, uint64(i)))} //nolint:gosec // sample data
		if err := f.open(ctx, &apiclient.Client{URL: url, Key: keys.Operator, Tenant: business.tenant}); err != nil {
			return nil, fmt.Errorf("background traffic of %s: %w", business.tenant, err)
		}
		all = append(all, f)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, f := range all {
		running.Go(func() { f.run(ctx, logger) })
	}
	return func() { cancel(); running.Wait() }, nil
}

// open gives the traffic a key of its own, so that any two of the tenant's people can approve what it sends.
func (f *traffic) open(ctx context.Context, operator *apiclient.Client) error {
	var key api.IssuedKey
	wanted := api.NewKey{KeyHolder: api.KeyHolder{Holder: "demo-traffic"}, Roles: []access.Role{access.Payments, access.Admin}}
	if err := operator.Post(ctx, "/v1/keys", "", wanted, &key); err != nil {
		return err
	}
	f.client = &apiclient.Client{URL: operator.URL, Key: key.Key}
	for _, c := range f.customers {
		if err := f.client.Fund(ctx, c.account, c.name, c.currency, demoFloat); err != nil {
			return err
		}
	}
	return f.sendBatch(ctx)
}

func (f *traffic) sendBatch(ctx context.Context) error {
	payer := f.customers[0]
	file := bytes.NewBufferString("payee_name,iban,amount,currency,reference\n")
	for line := range demoBatchLines {
		r := f.request(payer)
		if line%demoBatchRejects == demoBatchRejects-1 {
			r.Reference = "simulate:reject " + r.Reference
		}
		fmt.Fprintf(file, "%s,%s,%s,%s,%s\n", r.Payee.Name, r.Payee.IBAN, money.Decimal(r.Amount, r.Currency), r.Currency, r.Reference)
	}
	_, err := f.client.Do(ctx, apiclient.Request{
		Method: http.MethodPost, Path: "/v1/batches?account=" + payer.account, IdempotencyKey: cryptorand.Text(), Body: file,
	}, nil)
	return err
}

// run works in rounds. Someone trying the console may suspend or close things, so a failure only ends its round.
func (f *traffic) run(ctx context.Context, logger *slog.Logger) {
	for ctx.Err() == nil {
		round, cancel := context.WithTimeout(ctx, demoTendEvery)
		if err := f.round(round); err != nil && round.Err() == nil {
			logger.Warn("background traffic is resting", "tenant", f.tenant, "error", err)
		}
		<-round.Done()
		cancel()
	}
}

func (f *traffic) round(ctx context.Context) error {
	var status api.TenantStatus
	if err := f.client.Get(ctx, "/v1/status", &status); err != nil || status.Backlog > demoMaxBacklog {
		return err
	}
	err := cmp.Or(f.topUp(ctx), f.addOpenItems(ctx, &status))
	for err == nil {
		wave := 1 + math.Sin(2*math.Pi*float64(time.Now().UnixMilli())/float64(demoWave.Milliseconds()))/3
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Duration(f.random.ExpFloat64() * wave * float64(f.every))):
			_, err = f.client.Send(ctx, f.varied())
		}
	}
	return err
}

func (f *traffic) topUp(ctx context.Context) error {
	for _, c := range f.customers {
		var account api.Account
		err := f.client.Get(ctx, apiclient.AccountPath(c.account), &account)
		if err == nil && account.Available < demoFloat/2 {
			err = f.client.Post(ctx, apiclient.AccountPath(c.account)+"/deposits", cryptorand.Text(), api.NewMovement{Amount: demoFloat / 2}, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *traffic) addOpenItems(ctx context.Context, status *api.TenantStatus) (err error) {
	if status.InReview < demoReviews {
		r := f.request(pick(f.random, f.customers))
		r.Payee, r.Amount = pick(f.random, demoSuspects), 10*r.Amount
		_, err = f.client.Send(ctx, r)
	}
	if status.Stalled < demoStalls && err == nil {
		r := f.request(pick(f.random, f.customers))
		r.Reference = "simulate:stall " + r.Reference
		_, err = f.client.Send(ctx, r)
	}
	return err
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// request is an ordinary payment, small enough for every limit and fraud rule.
func (f *traffic) request(payer demoCustomer) payment.Request {
	f.sent++
	return payment.Request{
		Account: payer.account, Currency: payer.currency, Amount: int64(500 * math.Exp(5*f.random.Float64())),
		Channel: pick(f.random, []string{"api", "api", "web", "branch"}), Rail: pick(f.random, tenant.Rails),
		Details: payment.Details{Payee: pick(f.random, demoPayees), Reference: fmt.Sprint("INV-", 10_000+f.sent)},
	}
}

// varied is mostly ordinary. A few are refused by the gateway, a limit or the balance, or come back.
func (f *traffic) varied() payment.Request {
	r := f.request(pick(f.random, f.customers))
	switch n := f.random.IntN(100); {
	case n < len(demoMishaps):
		r.Reference = demoMishaps[n] + " " + r.Reference
	case n < len(demoMishaps)+2:
		r.Amount += 2 * demoFloat
	case n < 25:
		r.Channel, r.Rail = "mobile", "standard"
	}
	return r
}
