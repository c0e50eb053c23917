// Package load sends sandboxes transfers at a set rate, whatever the server's speed, and then checks their books.
package load

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/shared/access"
	"sluice/shared/apiclient"
)

// MaxTransfers keeps a run's records within about a gigabyte.
const MaxTransfers = 20_000_000

// Options describes a run.
type Options struct {
	URL string
	// Keys are sandboxes' keys with the roles payments, review and admin, one for each tenant.
	Keys     []string
	Rate     float64 // transfers a second, over all tenants
	Duration time.Duration
	// Burst is how long BurstFactor times the rate is sent, on top of Duration.
	Burst    time.Duration
	Accounts int // over all tenants
	Currency string
	// Plain sends only transfers that settle.
	Plain       bool
	Connections int
	// Patience is how long after the last is due a transfer may take to be accepted and to end.
	Patience time.Duration
}

func (o *Options) validate() error {
	total := o.Rate * (o.Duration + BurstFactor*o.Burst).Seconds()
	switch {
	case len(o.Keys) == 0:
		return errors.New("there is no sandbox's key: set SLUICE_KEY, or give --credentials FILE")
	case o.Duration <= 0 || o.Burst < 0 || o.Patience <= 0 || o.Accounts < 1:
		return errors.New("the duration, the patience and the number of accounts must be above zero, and the burst not below it")
	case !(total >= 1 && total <= MaxTransfers):
		return fmt.Errorf("that rate and duration make %.0f transfers, and a run sends from 1 to %d", total, MaxTransfers)
	case o.Connections < 2*len(o.Keys):
		return fmt.Errorf("%d tenants need at least %d connections", len(o.Keys), 2*len(o.Keys))
	}
	for _, key := range o.Keys {
		if !strings.HasPrefix(key, access.SandboxPrefix) {
			return errors.New("a run sends payments, so it takes only sandboxes' keys, which start with " + access.SandboxPrefix)
		}
	}
	return nil
}

// run is what a run's tenants share.
type run struct {
	*Options
	id    string
	start time.Time
	// watchEvery is the share of ordinary transfers that are waited for, since each wait is a request too.
	watchEvery int
}

// watchedPerSecond is enough for each second's percentiles.
const watchedPerSecond = 100

// Run returns an error if the run could not be made. Whatever went wrong in it is in the report's Differences.
func Run(ctx context.Context, o Options) (*Report, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxConnsPerHost, transport.MaxIdleConnsPerHost, transport.MaxIdleConns = o.Connections, o.Connections, o.Connections
	transport.ResponseHeaderTimeout, transport.DisableCompression = time.Minute, true
	defer transport.CloseIdleConnections()
	r := &run{Options: &o, id: "bench-" + strings.ToLower(rand.Text()[:8]), watchEvery: max(1, int(o.Rate/watchedPerSecond))}

	tenants, err := r.prepare(ctx, &http.Client{Transport: transport})
	if err != nil {
		return nil, err
	}
	r.start = time.Now()
	patient, cancel := context.WithTimeout(ctx, o.Duration+o.Burst+o.Patience)
	defer cancel()
	each(tenants, func(t *tenant) { t.send(patient) })
	each(tenants, func(t *tenant) { t.audit(ctx, patient) })
	return r.report(tenants), ctx.Err()
}

func each(tenants []*tenant, do func(*tenant)) {
	var all sync.WaitGroup
	for _, t := range tenants {
		all.Go(func() { do(t) })
	}
	all.Wait()
}

func (r *run) prepare(ctx context.Context, client *http.Client) (tenants []*tenant, err error) {
	for _, key := range r.Keys {
		t := &tenant{run: r, client: &apiclient.Client{URL: r.URL, Key: key, HTTP: client}}
		if err := t.client.Get(ctx, "/v1/status", &t.status); err != nil {
			return nil, err
		}
		tenants = append(tenants, t)
	}
	opening, ctx := errgroup.WithContext(ctx)
	for i, share := range r.shares(tenants) {
		tenants[i].plan(share, r.Connections-2*len(tenants))
		opening.Go(func() error { return tenants[i].openAccounts(ctx) })
	}
	return tenants, opening.Wait()
}
