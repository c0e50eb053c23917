package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"sluice/shared/feed"
	"sluice/shared/port"
	"sluice/shared/webhook"
)

func (s *server) eventRoutes() {
	route(s, spec{id: "list-events", route: "GET /v1/events", roles: anyRole, summary: "Poll for events, oldest first"}, s.listEvents)
	route(s, spec{id: "redeliver-event", route: "POST /v1/events/{id}/redeliver", status: http.StatusAccepted, roles: admins,
		summary: "Send an event again to every endpoint that takes its type"}, s.redeliverEvent)
}

// Events is a page of the event feed. An event can appear twice, with the same id.
type Events struct {
	List[feed.Notification]
	ResumeCursor string `json:"resume_cursor" doc:"Pass it as cursor later, for the events since. It is there even at the end."`
}

func (s *server) listEvents(ctx context.Context, c *caller, in *struct {
	Cursor string `query:"cursor" maxLength:"64"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	From   string `query:"from" doc:"With no cursor, the day or RFC 3339 time to start at. Default: the first event."`
}) (*reply[Events], error) {
	from, err := moment(c, "from", in.From, 0)
	if err != nil {
		return nil, err
	}
	cursor := feed.From(from)
	if in.Cursor != "" {
		var page []byte
		if _, err := fmt.Sscanf(in.Cursor, "%x.%d", &page, &cursor.Read); err != nil || cursor.Read < 0 {
			return nil, fieldProblem(http.StatusUnprocessableEntity, "query.cursor", "not a cursor of this list")
		}
		cursor.Page = fmt.Sprintf("%x", page)
	}
	refs, next, more, err := feed.Read(ctx, s.Store, c.tenant(), cursor, in.Limit)
	if err != nil {
		return nil, err
	}
	page := Events{ResumeCursor: fmt.Sprintf("%s.%d", next.Page, next.Read)}
	if more {
		page.NextCursor = &page.ResumeCursor
	}
	page.Data, err = s.notifications(ctx, c, refs)
	return &reply[Events]{page}, err
}

func (s *server) notifications(ctx context.Context, c *caller, refs []feed.Ref) ([]feed.Notification, error) {
	ids := make([]string, len(refs))
	for i, ref := range refs {
		ids[i] = ref.Transfer
	}
	transfers, err := s.Show(ctx, port.Consistent, c.tenant(), ids...)
	if err != nil {
		return nil, err
	}
	shown, seen := []feed.Notification{}, map[feed.Ref]bool{}
	for i, t := range transfers {
		if t == nil || seen[refs[i]] {
			continue
		}
		seen[refs[i]] = true
		if n, err := feed.Show(ctx, s.Store, t, refs[i], c.reviewer()); err == nil {
			shown = append(shown, n)
		} else if !errors.Is(err, port.ErrNotFound) {
			return nil, err
		}
	}
	return shown, nil
}

// Queued says how many deliveries a request set going.
type Queued struct {
	Queued int  `json:"queued"`
	More   bool `json:"more,omitempty" doc:"Ask again for the rest."`
}

func (s *server) redeliverEvent(ctx context.Context, c *caller, in *ByID) (*reply[Queued], error) {
	ref, err := feed.ParseID(in.ID)
	if err != nil {
		return nil, err
	}
	t, err := s.transfer(ctx, c, port.Consistent, &ByID{ref.Transfer})
	if err != nil {
		return nil, err
	}
	happened, err := feed.Find(t, ref)
	if err != nil {
		return nil, err
	}
	endpoints, err := webhook.Load(ctx, s.Store, port.Consistent, c.tenant())
	if err != nil {
		return nil, err
	}
	var deliveries []webhook.Delivery
	for _, e := range endpoints {
		e.CreatedAt = 0
		if e.Wants(happened) { // asked for by name, it may be older than the endpoint
			deliveries = append(deliveries, webhook.Delivery{Endpoint: e.ID, Event: ref, At: happened.At})
		}
	}
	return &reply[Queued]{Queued{Queued: len(deliveries)}}, webhook.SendAgain(ctx, s.Store, c.settings, deliveries)
}
