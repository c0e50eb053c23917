package load

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	settings "sluice/shared/tenant"
)

// transfer is one of the run's. Times are from the start, and zero until they happen.
type transfer struct {
	kind                 *kind
	due, accepted, ended time.Duration
}

// tenant sends through connections of its own, so that its throttle delays no other's transfers.
type tenant struct {
	*run
	client *apiclient.Client
	status api.TenantStatus

	transfers         []transfer
	funded            int // accounts
	senders, watchers int

	throttled, errors atomic.Int64 // replies
	mu                sync.Mutex
	outcomes          map[string]int
	differences       []string
}

// shares divides the rate. The second tenant sends half of what the first does, the third a third, and so on,
// but none is given more than it could send within its throttle while the others have room.
func (r *run) shares(tenants []*tenant) []float64 {
	// Each transfer that is waited for takes another request, and a few take more.
	requestsEach := 1.25 + 1/float64(r.watchEvery)
	if r.Burst > 0 {
		requestsEach *= BurstFactor
	}
	shares, full := make([]float64, len(tenants)), make([]bool, len(tenants))
	for again := true; again && slices.Contains(full, false); {
		left, weights := 1.0, 0.0
		for i := range tenants {
			if full[i] {
				left -= shares[i]
			} else {
				weights += 1 / float64(i+1)
			}
		}
		again = false
		for i, t := range tenants {
			if most := float64(t.status.Throttle) / requestsEach / r.Rate; !full[i] {
				if shares[i] = left / weights / float64(i+1); most > 0 && shares[i] > most {
					shares[i], full[i], again = most, true, true
				}
			}
		}
	}
	total := 0.0
	for _, share := range shares {
		total += share
	}
	for i := range shares {
		shares[i] /= total // if all are full, all are throttled alike
	}
	return shares
}

func (t *tenant) plan(share float64, spareConnections int) {
	for n, due := range schedule(t.phases(), share*t.Rate) {
		k := ordinary
		if !t.Plain {
			k = draw(n)
		}
		t.transfers = append(t.transfers, transfer{kind: k, due: due})
	}
	spare := int(share * float64(spareConnections))
	t.funded, t.watchers, t.senders = max(1, int(share*float64(t.Accounts))), 1+spare/3, 1+spare-spare/3
	t.outcomes = map[string]int{}
}

func (t *tenant) account(name string) string { return t.id + "-" + name }

func (t *tenant) key(n int) string { return t.id + "-" + strconv.Itoa(n) }

func (t *tenant) transferID(n int) string { return store.TransferID(t.status.Tenant, t.key(n)) }

// deposit covers any one account's transfers.
func (t *tenant) deposit() int64 { return int64(1+len(t.transfers)) * largestAmount }

// deposits lists the accounts that are opened, with what each starts with.
func (t *tenant) deposits() map[string]int64 {
	deposits := map[string]int64{}
	for n := range t.funded {
		deposits[t.account(strconv.Itoa(n))] = t.deposit()
	}
	if !t.Plain {
		deposits[t.account(emptyAccount)], deposits[t.account(cappedAccount)], deposits[t.account(spentAccount)] = 0, t.deposit(), t.deposit()
	}
	return deposits
}

func (t *tenant) openAccounts(ctx context.Context) error {
	if t.status.Mode != settings.Sandbox {
		return fmt.Errorf("%s is not a sandbox", t.status.Tenant)
	}
	limits := map[string][]api.Limit{t.account(cappedAccount): {{PerTransfer: new(int64(0))}}, t.account(spentAccount): {{Daily: new(int64(0))}}}
	opening, ctx := errgroup.WithContext(ctx)
	opening.SetLimit(t.senders)
	for id, amount := range t.deposits() {
		opening.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, t.Patience)
			defer cancel()
			account := api.NewAccount{ID: id, Name: "Erika Muster", Currency: t.Currency, AccountRules: api.AccountRules{Limits: limits[id]}}
			err := t.persist(ctx, func() error { return t.client.Post(ctx, "/v1/accounts", "", account, nil) })
			if apiclient.StatusOf(err) == http.StatusConflict { // an earlier try's reply was lost
				err = nil
			}
			if err == nil && amount > 0 {
				err = t.persist(ctx, func() error {
					return t.client.Post(ctx, apiclient.AccountPath(id)+"/deposits", id, api.NewMovement{Amount: amount}, nil)
				})
			}
			return err
		})
	}
	if err := opening.Wait(); err != nil {
		return fmt.Errorf("opening %s's accounts: %w", t.status.Tenant, err)
	}
	t.throttled.Store(0) // only the run's own count
	t.errors.Store(0)
	return nil
}

// persist repeats a call after a 429, a 5xx or a lost connection, and counts each.
func (t *tenant) persist(ctx context.Context, call func() error) error {
	for backoff := 50 * time.Millisecond; ; backoff = min(2*backoff, time.Second) {
		err, pause := call(), backoff
		switch status := apiclient.StatusOf(err); {
		case err == nil || ctx.Err() != nil:
			return err
		case status == http.StatusTooManyRequests:
			t.throttled.Add(1)
			pause = time.Second // its Retry-After
		case status != 0 && status < http.StatusInternalServerError:
			t.errors.Add(1)
			return err
		default:
			t.errors.Add(1)
		}
		if (port.SystemClock{}).Sleep(ctx, pause) != nil {
			return err
		}
	}
}

// send makes each transfer when it is due, or as soon after as a connection is free.
func (t *tenant) send(ctx context.Context) {
	var next atomic.Int64
	var senders, watchers sync.WaitGroup
	watched := make(chan int, len(t.transfers))
	for range t.watchers {
		watchers.Go(func() {
			for n := range watched {
				t.watch(ctx, n)
			}
		})
	}
	for range t.senders {
		senders.Go(func() {
			for n := int(next.Add(1) - 1); n < len(t.transfers); n = int(next.Add(1) - 1) {
				if k := t.transfers[n].kind; t.submit(ctx, n) && (k == ordinary && n%t.watchEvery == 0 || k.waits) {
					watched <- n
				}
			}
		})
	}
	senders.Wait()
	close(watched)
	watchers.Wait()
}

func (t *tenant) submit(ctx context.Context, n int) (accepted bool) {
	err := port.SystemClock{}.Sleep(ctx, t.transfers[n].due-time.Since(t.start))
	if request := t.request(n); err == nil {
		err = t.persist(ctx, func() error { return t.client.Post(ctx, "/v1/transfers", t.key(n), &request, nil) })
	}
	if err != nil {
		t.differ("%s was not accepted: %v", t.transferID(n), err)
		return false
	}
	t.transfers[n].accepted = time.Since(t.start)
	return true
}

func (t *tenant) await(ctx context.Context, id string) (rested payment.Transfer, err error) {
	err = t.persist(ctx, func() error {
		rested, err = t.client.Await(ctx, id)
		return err
	})
	return rested, err
}

// watch times an ordinary transfer, and ends one that waits. The audit reports any that it leaves unfinished.
func (t *tenant) watch(ctx context.Context, n int) {
	id, k := t.transferID(n), t.transfers[n].kind
	switch rested, err := t.await(ctx, id); {
	case err != nil:
	case k == ordinary && rested.Status == saga.Settled:
		t.transfers[n].ended = time.Since(t.start)
	case rested.Status == saga.InReview:
		_ = t.persist(ctx, func() error {
			return t.client.Post(ctx, apiclient.TransferPath(id)+"/review", "", api.Decision{Decision: "reject"}, nil)
		})
	case rested.Status == saga.Scheduled:
		_ = t.persist(ctx, func() error { return t.client.Post(ctx, apiclient.TransferPath(id)+"/cancel", "", nil, nil) })
	}
}

func (t *tenant) differ(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.differences = append(t.differences, t.status.Tenant+": "+fmt.Sprintf(format, args...))
}
