package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"sluice/shared/feed"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Timeout bounds one try.
const Timeout = 15 * time.Second

// ErrGone is an endpoint's 410, which asks for no more.
var ErrGone = errors.New("the endpoint answered 410")

// Sender posts notifications.
type Sender struct {
	store      *store.Store
	transports map[Reach]http.RoundTripper
}

// NewSender makes a sender. It uses no proxy, which would dial past the guard.
func NewSender(s *store.Store) *Sender {
	sender := &Sender{s, map[Reach]http.RoundTripper{Public: s.Outside, Nearby: s.Outside}}
	for _, reach := range []Reach{Public, Nearby} {
		if s.Outside == nil {
			dialer := Dialer{reach, net.DefaultResolver.LookupNetIP, new(net.Dialer).DialContext}
			sender.transports[reach] = &http.Transport{
				DialContext: dialer.DialContext, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
			}
		}
	}
	return sender
}

// Target is an endpoint made ready for a batch.
type Target struct {
	url       string
	signers   []*standardwebhooks.Webhook
	transport http.RoundTripper
}

// Target unseals an endpoint's address and secrets.
func (s *Sender) Target(ctx context.Context, settings *tenant.Settings, e *Endpoint) (*Target, error) {
	address, err := e.Address(ctx, s.store, settings.ID)
	if err != nil {
		return nil, err
	}
	secret, err := s.store.Secret(ctx, settings.ID, secretName(e.ID))
	if err != nil {
		return nil, err
	}
	target := &Target{url: address, transport: s.transports[ReachOf(s.store, settings)]}
	for _, value := range secret.Current(s.store.Now()) {
		signer, err := standardwebhooks.NewWebhook(value)
		if err != nil {
			return nil, err
		}
		target.signers = append(target.signers, signer)
	}
	return target, nil
}

// Post makes one try. Only a 2xx succeeds, and a redirect is not followed. The error is safe to store and show.
func (t *Target) Post(ctx context.Context, n feed.Notification, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	body, err := json.Marshal(n)
	if err != nil {
		return errors.New("the event cannot be written as JSON")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the endpoint's URL is unusable")
	}
	signatures := make([]string, len(t.signers))
	for i, signer := range t.signers {
		if signatures[i], err = signer.Sign(n.ID, now, body); err != nil {
			return err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, n.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	response, err := t.transport.RoundTrip(request)
	if errors.Is(err, ErrForbiddenAddress) {
		return ErrForbiddenAddress
	} else if err != nil {
		return errors.New("the endpoint could not be reached, or did not answer in time")
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // so that the connection can be used again
	switch {
	case response.StatusCode == http.StatusGone:
		return ErrGone
	case response.StatusCode/100 != 2:
		return fmt.Errorf("the endpoint answered %d", response.StatusCode)
	}
	return nil
}
