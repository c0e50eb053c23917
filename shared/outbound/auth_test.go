package outbound_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/shared/bank/reference"
	"sluice/shared/outbound"
	"sluice/shared/port"
	"sluice/shared/tenant"
)

// rig is a client with secrets and a clock that the test changes.
type rig struct {
	port.SystemClock
	*outbound.Client
	t       *testing.T
	secrets map[string]string
	ahead   time.Duration
}

func newRig(t *testing.T, url string, auth tenant.Auth, secrets map[string]string) *rig {
	r := &rig{t: t, secrets: secrets}
	r.Client = outbound.New(tenant.Endpoint{URL: url, Timeout: tenant.MaxTimeout, Auth: &auth}, 8, outbound.Environment{Clock: r, Secrets: r.secret})
	return r
}

func (r *rig) Now() time.Time { return time.Now().Add(r.ahead) }

func (r *rig) secret(_ context.Context, name string) (string, error) {
	if value, ok := r.secrets[name]; ok {
		return value, nil
	}
	return "", port.ErrNotFound
}

func (r *rig) call() (outbound.Reply, error) {
	return r.Do(r.t.Context(), outbound.Request{Method: http.MethodPost, Path: "payments", Body: []byte("{}")})
}

func (r *rig) gets(status int, body string) {
	r.t.Helper()
	if reply, err := r.call(); err != nil || reply.Status != status || string(reply.Body) != body {
		r.t.Errorf("got %d %q %v, want %d %q", reply.Status, reply.Body, err, status, body)
	}
}

func (r *rig) sendsNothing(cause string) {
	r.t.Helper()
	reply, err := r.call()
	if text := outbound.Trouble("it", reply, err); !errors.Is(err, outbound.ErrNotSent) || !strings.Contains(text, cause) || strings.Contains(text, "hush") {
		r.t.Errorf("got %q (%v), want nothing sent because of %q", text, err, cause)
	}
}

// echo answers with the Authorization header, unless that is the revoked one.
func echo(t *testing.T, revoked *atomic.Value) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if authorization := r.Header.Get("Authorization"); authorization == revoked.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			_, _ = io.WriteString(w, authorization) //nolint:gosec // to the test's own client
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestABearerTokenFollowsItsSecret(t *testing.T) {
	var revoked atomic.Value
	r := newRig(t, echo(t, &revoked), tenant.Auth{Bearer: "token"}, map[string]string{})
	r.sendsNothing("the secret token is not set")
	r.secrets["token"] = "hush\nhush"
	r.sendsNothing("more than one line")
	r.secrets["token"] = "one"
	r.gets(200, "Bearer one")
	r.secrets["token"] = "two"
	r.gets(200, "Bearer one")
	r.ahead += outbound.SecretsKeptFor
	r.gets(200, "Bearer two")
	revoked.Store("Bearer two")
	r.gets(401, "")
	r.secrets["token"] = "three"
	r.gets(200, "Bearer three")
}

func TestAnOAuthTokenIsKeptUntilItExpiresOrIsRefused(t *testing.T) {
	var revoked atomic.Value
	var issued atomic.Int32
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != "sluice" || secret != "hush" || r.FormValue("scope") != "pay" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error": "invalid_client", "error_description": "hush-hush is wrong"}`)
			return
		}
		fmt.Fprintf(w, `{"access_token": "t%d", "token_type": "bearer", "expires_in": 600}`, issued.Add(1))
	}))
	defer tokens.Close()
	grant := &tenant.OAuth{TokenURL: tokens.URL, ClientID: "sluice", ClientSecret: "client", Scopes: []string{"pay"}}
	r := newRig(t, echo(t, &revoked), tenant.Auth{OAuth: grant}, map[string]string{"client": "hush-hush"})
	r.sendsNothing("the token endpoint answered 401 invalid_client")
	r.secrets["client"] = "hush"
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() { r.gets(200, "Bearer t1") })
	}
	together.Wait()
	r.ahead += 5 * time.Minute
	r.gets(200, "Bearer t1")
	revoked.Store("Bearer t1")
	r.gets(200, "Bearer t2")
	r.ahead += 10 * time.Minute
	r.gets(200, "Bearer t3")
	tokens.Close()
	r.ahead += 10 * time.Minute
	r.sendsNothing("the token endpoint did not answer")
}

func TestMutualTLS(t *testing.T) {
	ours, err := reference.NewCertificates()
	others, othersErr := reference.NewCertificates()
	if err != nil || othersErr != nil {
		t.Fatal(err, othersErr)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.TLS.PeerCertificates[0].Subject.CommonName) //nolint:gosec // to the test's own client
	}))
	// Before TLS 1.3 a refused client certificate always fails the handshake. Since, the refusal races the request.
	server.TLS, server.Config.ErrorLog = ours.Server, log.New(io.Discard, "", 0)
	server.TLS.MaxVersion = server.TLS.MinVersion
	server.StartTLS()
	defer server.Close()

	newRig(t, server.URL, tenant.Auth{}, nil).sendsNothing("unknown authority")
	r := newRig(t, server.URL, tenant.Auth{CA: "ca", ClientCert: "cert"}, map[string]string{"ca": "hush", "cert": string(ours.CA)})
	r.sendsNothing("the secret cert must hold a PEM certificate and its key")
	r.secrets["cert"] = string(others.Client)
	r.sendsNothing("the secret ca holds no PEM certificate")
	r.secrets["ca"] = string(others.CA)
	r.sendsNothing("unknown authority")
	r.secrets["ca"] = string(ours.CA)
	r.sendsNothing("tls: ")
	r.secrets["cert"] = string(ours.Client)
	r.gets(200, "Sluice")
}

func TestALostReplyIsNotCalledUnsent(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if calls.Add(1) > 1 { // on a kept connection, which net/http is readiest to try again
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	r := newRig(t, server.URL, tenant.Auth{}, nil)
	r.gets(200, "")
	if _, err := r.call(); err == nil || errors.Is(err, outbound.ErrNotSent) || calls.Load() != 2 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}

func TestWorkStopsForTheBreakerAndTheDeadline(t *testing.T) {
	r := newRig(t, "http://127.0.0.1", tenant.Auth{Bearer: "unset"}, nil)
	r.Client = outbound.New(r.Endpoint, 1, outbound.Environment{Clock: frozen{at: time.Now()}})
	recorded := 0
	call, record := func(int) { r.sendsNothing("not set") }, func(int) { recorded++ }
	short, cancel := context.WithTimeout(t.Context(), tenant.MaxTimeout.D())
	defer cancel()
	if began, stopped := r.Work(short, 9, call, record); began != 0 || !errors.Is(stopped, outbound.ErrOutOfTime) {
		t.Errorf("with no time, began %d: %v", began, stopped)
	}
	if began, stopped := r.Work(t.Context(), 9, call, record); began != 5 || recorded != 5 || !errors.Is(stopped, outbound.ErrBreakerOpen) {
		t.Errorf("began %d and recorded %d: %v", began, recorded, stopped)
	}
}

type frozen struct {
	port.SystemClock
	at time.Time
}

func (f frozen) Now() time.Time { return f.at }
