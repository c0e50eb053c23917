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
	"net/http/httptrace"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/tracing"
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
		client = New(*endpoint, slots, Environment{Clock: c.store.Clock, Transport: c.store.Outside, Secrets: StoredSecrets(c.store, settings.ID)})
		c.clients[key] = client
	}
	return client
}

// Environment is what a client needs of its process. The zero value is the real clock and network, and no secrets.
type Environment struct {
	Clock     port.Clock
	Transport http.RoundTripper // in place of the network, and so of TLS
	Secrets   Secrets
}

// Client calls one service.
type Client struct {
	Endpoint tenant.Endpoint
	env      Environment
	slots    chan struct{}
	breaker  Breaker
	latency  atomic.Int64 // a moving average
	session  atomic.Pointer[session]
	renewing sync.Mutex
}

// New makes a client that Each and Work hold to so many calls at once.
func New(endpoint tenant.Endpoint, slots int, env Environment) *Client {
	if env.Clock == nil {
		env.Clock = port.SystemClock{}
	}
	return &Client{Endpoint: endpoint, env: env, slots: make(chan struct{}, slots)}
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

// Do makes one call, once: it follows no redirect, and repeats only what was refused for stale credentials.
func (c *Client) Do(ctx context.Context, r Request) (Reply, error) {
	began := c.env.Clock.Now()
	reply, err := c.authenticated(ctx, r)
	now := c.env.Clock.Now()
	c.breaker.Record(now, err == nil && reply.Status < http.StatusInternalServerError && reply.Status != http.StatusTooManyRequests)
	// A rise counts at once, since being too hopeful wastes claims.
	took := int64(now.Sub(began))
	c.latency.Store(max(took, (7*c.latency.Load()+took)/8, 1))
	return reply, err
}

func (c *Client) authenticated(ctx context.Context, r Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Endpoint.Timeout.D())
	defer cancel()
	current, err := c.currentSession(ctx, nil)
	if err != nil {
		return Reply{}, notSent(err)
	}
	reply, err := c.roundTrip(ctx, current, r)
	refused := err == nil && reply.Status == http.StatusUnauthorized || errors.Is(err, ErrNotSent)
	if !refused || c.Endpoint.Auth == nil || ctx.Err() != nil {
		return reply, err
	}
	if err != nil && c.Endpoint.Auth.CA+c.Endpoint.Auth.ClientCert == "" {
		return reply, err // no secret bears on making a connection
	}
	renewed, renewErr := c.currentSession(ctx, current)
	if renewErr != nil || renewed.authorization == current.authorization && renewed.tlsSecrets == current.tlsSecrets {
		return reply, err
	}
	return c.roundTrip(ctx, renewed, r)
}

func notSent(cause error) error { return fmt.Errorf("%w: %w", ErrNotSent, cause) }

func (c *Client) roundTrip(ctx context.Context, s *session, r Request) (Reply, error) {
	target := c.Endpoint.URL
	if r.Path != "" {
		target += "/" + r.Path
	}
	var sought, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, r.Method, target, bytes.NewReader(r.Body))
	if err != nil {
		return Reply{}, notSent(errors.New("the URL is malformed"))
	}
	if r.Body != nil {
		request.Header.Set("Content-Type", r.ContentType)
		// Otherwise net/http sends a request with an Idempotency-Key again when a kept connection breaks.
		request.GetBody = nil
	}
	tracing.Inject(ctx, request.Header)
	if r.IdempotencyKey != "" {
		request.Header.Set("Idempotency-Key", r.IdempotencyKey)
	}
	if s.authorization != "" {
		request.Header.Set("Authorization", s.authorization)
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil && (sought.Load() && !connected.Load() || turnedAway(err)) {
		return Reply{}, notSent(err)
	} else if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return Reply{response.StatusCode, body}, err
}

// turnedAway knows a failed dial, and a refused client certificate, of which TLS 1.3 tells only after the handshake.
func turnedAway(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && (failure.Op == "dial" || failure.Op == "remote error" && strings.Contains(failure.Err.Error(), "certificate"))
}

// Trouble says why a call gave no usable answer, in words that hold no secret and nothing of the reply's body.
func Trouble(service string, reply Reply, err error) string {
	switch {
	case errors.Is(err, ErrNotSent):
		return fmt.Sprintf("%s cannot be reached: %.200s", service, strings.TrimPrefix(err.Error(), ErrNotSent.Error()+": "))
	case err != nil:
		return service + " did not answer"
	}
	return fmt.Sprint(service, " answered ", reply.Status)
}
