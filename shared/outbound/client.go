// Package outbound is the one client for a tenant's gateway, ledger and checks.
// It bounds their time, the calls made at once, and the hammering of one that is down.
package outbound

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"sluice/shared/store"
	"sluice/shared/tenant"
)

// maxReplyBytes is far above any real reply.
const maxReplyBytes = 1 << 20

// ErrNotSent marks a failure that left nothing with the other side.
var ErrNotSent = errors.New("not sent")

// Clients keeps a client for each tenant and function, so that connections and breakers outlive an invocation.
type Clients struct {
	store   *store.Store
	mu      sync.Mutex
	clients map[[2]string]*Client
}

// NewClients makes an empty set.
func NewClients(s *store.Store) *Clients { return &Clients{store: s, clients: map[[2]string]*Client{}} }

// For returns the client of the service that a tenant's function calls, or nil if it calls none.
func (c *Clients) For(settings *tenant.Settings, function string) *Client {
	endpoint := settings.Outside(function)
	if endpoint == nil {
		return nil
	}
	slots := settings.CallsPerInvocation(function)
	if c.store.OneProcess {
		slots = settings.Cap(function)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := [2]string{settings.ID, function}
	client := c.clients[key]
	if client == nil || cap(client.slots) != slots || !reflect.DeepEqual(client.Endpoint, *endpoint) {
		client = &Client{Endpoint: *endpoint, store: c.store, slots: make(chan struct{}, slots), transport: c.store.Outside}
		if client.transport == nil {
			transport := http.DefaultTransport.(*http.Transport).Clone()
			transport.MaxIdleConnsPerHost, transport.MaxIdleConns = slots, slots
			client.transport = transport
		}
		c.clients[key] = client
	}
	return client
}

// Client calls one service.
type Client struct {
	Endpoint  tenant.Endpoint
	store     *store.Store
	transport http.RoundTripper
	slots     chan struct{}
	breaker   Breaker
	latency   atomic.Int64 // a moving average
}

// Request is a call. Path is added to the endpoint's URL.
type Request struct {
	Method, Path   string
	ContentType    string
	IdempotencyKey string
	Body           []byte
}

// Reply is any HTTP answer.
type Reply struct {
	Status int
	Body   []byte
}

// Do makes one call, once: it follows no redirect and repeats nothing.
func (c *Client) Do(ctx context.Context, r Request) (Reply, error) {
	began := c.store.Clock.Now()
	reply, err := c.roundTrip(ctx, r)
	now := c.store.Clock.Now()
	c.breaker.Record(now, err == nil && reply.Status < http.StatusInternalServerError && reply.Status != http.StatusTooManyRequests)
	// A rise counts at once, since being too hopeful wastes claims.
	took := int64(now.Sub(began))
	c.latency.Store(max(took, (7*c.latency.Load()+took)/8, 1))
	return reply, err
}

func (c *Client) roundTrip(ctx context.Context, r Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Endpoint.Timeout.D())
	defer cancel()
	target, err := url.JoinPath(c.Endpoint.URL, r.Path)
	if err != nil {
		return Reply{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, target, bytes.NewReader(r.Body))
	if err != nil {
		return Reply{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	if r.Body != nil {
		request.Header.Set("Content-Type", r.ContentType)
		// Otherwise net/http sends a request with an Idempotency-Key again when a kept connection breaks.
		request.GetBody = nil
	}
	if r.IdempotencyKey != "" {
		request.Header.Set("Idempotency-Key", r.IdempotencyKey)
	}
	response, err := c.transport.RoundTrip(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return Reply{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	} else if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return Reply{response.StatusCode, body}, err
}

const (
	// waveTime is about how long the last call of a wave should wait for its turn.
	waveTime = 500 * time.Millisecond
	maxDepth = 10
)

// Wave is how many calls to prepare now: zero while the breaker is open, one to probe it,
// and otherwise as many as can start soon.
func (c *Client) Wave() int {
	switch c.breaker.admit(c.store.Clock.Now()) {
	case open:
		return 0
	case probing:
		return 1
	}
	depth := 1
	if latency := c.latency.Load(); latency > 0 {
		depth = int(max(1, min(maxDepth, int64(waveTime)/latency)))
	}
	return max(1, cap(c.slots)-len(c.slots)) * depth
}

// Each runs call for 0 to n-1, as many at once as the tenant's cap allows, and waits for them.
// Those that get no turn before ctx ends are not run.
func (c *Client) Each(ctx context.Context, n int, call func(i int)) {
	var running sync.WaitGroup
	defer running.Wait()
	for i := range n {
		select {
		case c.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		run := func() {
			defer func() { <-c.slots }()
			call(i)
		}
		if i == n-1 || cap(c.slots) == 1 {
			run()
		} else {
			running.Go(run)
		}
	}
}
