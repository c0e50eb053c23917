package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/feed"
	"sluice/shared/saga"
)

// Hook is a webhook endpoint that verifies deliveries with the standard library for them.
type Hook struct {
	api.WebhookEndpoint

	mu       sync.Mutex
	received []Received
}

// Received is one try at a delivery.
type Received struct {
	feed.Notification
	body   []byte
	header http.Header
}

// SignedWith reports whether the delivery verifies under a secret.
func (r Received) SignedWith(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.Verify(r.body, r.header) == nil && r.header.Get("Webhook-Id") == r.ID
}

// Hook adds an endpoint that records one account's events and answers as told. Others' events get 200.
func (s *Session) Hook(account string, answer func(earlier []Received) int) *Hook {
	h := &Hook{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := Received{header: r.Header}
		got.body, _ = io.ReadAll(r.Body) // a short body fails to verify
		if json.Unmarshal(got.body, &got.Notification) != nil || got.Data.Account != account {
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		w.WriteHeader(answer(h.received))
		h.received = append(h.received, got)
	}))
	s.Cleanup(server.Close)
	s.Must(s.Post(s.Context(), "/v1/webhook_endpoints", "", api.NewWebhookEndpoint{URL: server.URL}, &h.WebhookEndpoint))
	return h
}

// Await waits until the hook has had so many tries.
func (h *Hook) Await(s *Session, tries int) (received []Received) {
	s.Helper()
	s.Eventually("the webhook arrives", func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		received = slices.Clone(h.received)
		return len(received) >= tries
	})
	return received
}

var _ = add("outcomes arrive as signed webhooks and in the event feed", func(acme *Session) {
	s := acme.Session(acme.T, "globex") // the quieter tenant, as every transfer of its reaches the hook
	account, began := s.Account(1000), time.Now().Add(-time.Second)
	hook := s.Hook(account, func([]Received) int { return http.StatusNoContent })
	path := "/v1/webhook_endpoints/" + hook.ID
	id := s.Ends(Request(account, 100, Listed()), saga.InReview, saga.CodeSanctions).ID
	first := hook.Await(s, 1)[0]
	if first.Type != "transfer.review" || first.Data.ID != id || first.Data.Reason.Code != saga.CodeNeutral || !first.SignedWith(hook.Secret) {
		s.Fatalf("got %+v, want a signed transfer.review with a neutral reason", first.Notification)
	}

	var rotated api.WebhookEndpoint
	s.Must(s.Post(s.Context(), path+"/rotate_secret", "", nil, &rotated))
	s.Must(s.Person(1).Decide(id, "reject"))
	var want []string
	s.Eventually("both events are in the feed", func() bool {
		events, err := apiclient.All[feed.Notification](s.Context(), s.Client, "/v1/events", url.Values{"from": {began.Format(time.RFC3339)}, "limit": {"2"}}, 0)
		s.Must(err)
		want = nil
		for _, e := range events {
			if e.Data.ID == id && !slices.Contains(want, e.ID) {
				want = append(want, e.ID)
			}
		}
		return len(want) == 2 && want[0] == first.ID
	})
	tries := len(hook.Await(s, 2))
	s.Must(s.Post(s.Context(), "/v1/events/"+want[1]+"/redeliver", "", nil, nil))
	again := hook.Await(s, tries+1)[tries]
	if again.ID != want[1] || again.Type != "transfer.rejected" || !again.SignedWith(hook.Secret) || !again.SignedWith(rotated.Secret) {
		s.Errorf("got %+v, want transfer.rejected signed with the old secret and the new", again.Notification)
	}
	_, err := s.Do(s.Context(), apiclient.Request{Method: http.MethodDelete, Path: path}, nil)
	s.Must(err)
})
