package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"sluice/shared/index"
	"sluice/shared/listing"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/webhook"
)

const (
	// secretOverlap is how long the old secret still signs after a rotation.
	secretOverlap = 24 * time.Hour
	// redeliveriesPerCall fits one request's time.
	redeliveriesPerCall = 2000
)

func (s *server) webhookRoutes() {
	route(s, spec{id: "add-webhook-endpoint", route: "POST /v1/webhook_endpoints", status: http.StatusCreated, roles: admins,
		summary: "Add an endpoint, and get its signing secret"}, s.addEndpoint)
	route(s, spec{id: "list-webhook-endpoints", route: "GET /v1/webhook_endpoints", roles: admins, summary: "List endpoints"}, s.listEndpoints)
	route(s, spec{id: "delete-webhook-endpoint", route: "DELETE /v1/webhook_endpoints/{id}", roles: admins, summary: "Delete an endpoint"},
		s.onEndpoint(func(ctx context.Context, c *caller, e *WebhookEndpoint) error {
			return webhook.Remove(ctx, s.Store, c.tenant(), e.ID)
		}))
	route(s, spec{id: "enable-webhook-endpoint", route: "POST /v1/webhook_endpoints/{id}/enable", roles: admins,
		summary: "Resume an endpoint that disabled itself by answering 410"},
		s.onEndpoint(func(ctx context.Context, c *caller, e *WebhookEndpoint) error {
			e.Disabled = false
			return webhook.SetDisabled(ctx, s.Store, c.tenant(), e.ID, false)
		}))
	route(s, spec{id: "rotate-webhook-secret", route: "POST /v1/webhook_endpoints/{id}/rotate_secret", roles: admins,
		summary: "Get a new signing secret; the old one signs too for a day"},
		s.onEndpoint(func(ctx context.Context, c *caller, e *WebhookEndpoint) (err error) {
			e.Secret, err = webhook.NewSecret(ctx, s.Store, c.tenant(), e.ID, secretOverlap)
			return err
		}))
	route(s, spec{id: "redeliver-to-webhook-endpoint", route: "POST /v1/webhook_endpoints/{id}/redeliver", status: http.StatusAccepted, roles: admins,
		summary: "Try an endpoint's undelivered events again now"}, s.redeliverToEndpoint)
	route(s, spec{id: "list-undelivered", route: "GET /v1/webhook_deliveries", roles: admins,
		summary: "List the deliveries that have not succeeded, newest first"}, s.listUndelivered)
}

// NewWebhookEndpoint is the request to add an endpoint.
type NewWebhookEndpoint struct {
	URL   string   `json:"url" maxLength:"2000"`
	Types []string `json:"types,omitempty" maxItems:"10" doc:"Omitted: all." enum:"transfer.scheduled,transfer.review,transfer.stalled,transfer.settled,transfer.rejected,transfer.cancelled,transfer.blocked,transfer.returned,transfer.funds_released,transfer.exception"`
}

// WebhookEndpoint is an endpoint as its tenant sees it.
type WebhookEndpoint struct {
	ID string `json:"id"`
	NewWebhookEndpoint
	Disabled  bool      `json:"disabled"`
	CreatedAt time.Time `json:"created_at"`
	Secret    string    `json:"secret,omitempty" doc:"Shown only when it is made."`
}

func (s *server) endpointView(ctx context.Context, c *caller, e *webhook.Endpoint) (WebhookEndpoint, error) {
	address, err := e.Address(ctx, s.Store, c.tenant())
	return WebhookEndpoint{ID: e.ID, NewWebhookEndpoint: NewWebhookEndpoint{address, e.Types}, Disabled: e.Disabled, CreatedAt: e.CreatedAt.UTC()}, err
}

func (s *server) addEndpoint(ctx context.Context, c *caller, in *struct{ Body NewWebhookEndpoint }) (*reply[WebhookEndpoint], error) {
	e, secret, err := webhook.Add(ctx, s.Store, c.settings, in.Body.URL, in.Body.Types)
	return &reply[WebhookEndpoint]{WebhookEndpoint{ID: e.ID, NewWebhookEndpoint: in.Body, CreatedAt: e.CreatedAt.UTC(), Secret: secret}}, err
}

func (s *server) listEndpoints(ctx context.Context, c *caller, _ *struct{}) (*reply[List[WebhookEndpoint]], error) {
	endpoints, err := webhook.Load(ctx, s.Store, port.Consistent, c.tenant())
	if err != nil {
		return nil, err
	}
	return paged(c, nil, listing.Page[webhook.Endpoint]{Items: endpoints}, func(e webhook.Endpoint) (WebhookEndpoint, error) {
		return s.endpointView(ctx, c, &e)
	})
}

func (s *server) endpoint(ctx context.Context, c *caller, in *ByID) (WebhookEndpoint, error) {
	endpoints, err := webhook.Load(ctx, s.Store, port.Consistent, c.tenant())
	if err != nil {
		return WebhookEndpoint{}, err
	} else if endpoints.Find(in.ID) == nil {
		return WebhookEndpoint{}, port.ErrNotFound
	}
	return s.endpointView(ctx, c, endpoints.Find(in.ID))
}

func (s *server) onEndpoint(act func(context.Context, *caller, *WebhookEndpoint) error) func(context.Context, *caller, *ByID) (*reply[WebhookEndpoint], error) {
	return func(ctx context.Context, c *caller, in *ByID) (*reply[WebhookEndpoint], error) {
		e, err := s.endpoint(ctx, c, in)
		if err == nil {
			err = act(ctx, c, &e)
		}
		return &reply[WebhookEndpoint]{e}, err
	}
}

func (s *server) redeliverToEndpoint(ctx context.Context, c *caller, in *ByID) (*reply[Queued], error) {
	e, err := s.endpoint(ctx, c, in)
	if err != nil {
		return nil, err
	}
	var waiting []store.Shelved
	err = s.WholeShelf(ctx, c.tenant(), webhook.Undelivered, func(entry store.Shelved) {
		if strings.HasSuffix(entry.Key.Partition, "."+e.ID) {
			waiting = append(waiting, entry)
		}
	})
	if err != nil {
		return nil, err
	}
	// Those that would wait longest go first, so that asking again reaches the rest.
	slices.SortFunc(waiting, func(a, b store.Shelved) int { return cmp.Compare(b.At, a.At) })
	keys := make([]port.Key, min(len(waiting), redeliveriesPerCall))
	for i := range keys {
		keys[i] = waiting[i].Key
	}
	return &reply[Queued]{Queued{len(keys), len(waiting) > len(keys)}}, webhook.Resend(ctx, s.Store, c.settings, keys, true)
}

// WebhookDelivery is an event that an endpoint has not yet taken.
type WebhookDelivery struct {
	Event    string     `json:"event"`
	Endpoint string     `json:"endpoint"`
	Tries    int        `json:"tries"`
	Problem  string     `json:"problem,omitempty"`
	NextTry  *time.Time `json:"next_try,omitempty" doc:"Absent once the tries have run out."`
}

func (s *server) listUndelivered(ctx context.Context, c *caller, in *Paging) (*reply[List[WebhookDelivery]], error) {
	window, err := in.window(c, "undelivered")
	if err != nil {
		return nil, err
	}
	entries := listing.Shelved(ctx, s.Store, index.Query{Tenant: c.tenant(), After: window.After, Since: window.Since}, webhook.Undelivered)
	page, err := listing.Collect(entries, window.Limit, func(entries []index.Entry) ([]*webhook.Delivery, error) {
		keys := make([]port.Key, len(entries))
		for i, entry := range entries {
			keys[i] = webhook.DeliveryKey(c.tenant(), entry.ID)
		}
		return webhook.Stored(ctx, s.Store, keys)
	})
	if err != nil {
		return nil, err
	}
	return paged(c, "undelivered", page, func(d *webhook.Delivery) (WebhookDelivery, error) {
		view := WebhookDelivery{Event: d.Event.ID(), Endpoint: d.Endpoint, Tries: d.Tries, Problem: d.Problem}
		if !d.GivenUp() {
			view.NextTry = new(d.Next.UTC())
		}
		return view, nil
	})
}
