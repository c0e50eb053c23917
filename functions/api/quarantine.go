package api

import (
	"context"

	"sluice/shared/exception"
	"sluice/shared/store"
)

func (s *server) quarantineRoutes() {
	route(s, spec{id: "list-quarantine", route: "GET /v1/quarantine", roles: operatorOnly, platform: true,
		summary: "List quarantined records, and batches that the stream gave up on"}, s.listQuarantine)
	route(s, spec{id: "redrive-quarantined", route: "POST /v1/quarantine/redrive", roles: operatorOnly, platform: true,
		summary: "Append an entry's records to the log again"}, s.onQuarantined(exception.RedriveSetAside))
	route(s, spec{id: "discard-quarantined", route: "POST /v1/quarantine/discard", roles: operatorOnly, platform: true,
		summary: "Delete a quarantined record"}, s.onQuarantined(exception.DiscardSetAside))
}

func (s *server) listQuarantine(ctx context.Context, _ *caller, in *struct {
	Cursor string `query:"cursor" maxLength:"1024"`
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"100"`
}) (*reply[List[exception.SetAside]], error) {
	found, more, err := exception.ListSetAside(ctx, s.Store, in.Cursor, in.Limit)
	page := whole(found)
	if more {
		page.Body.NextCursor = &found[len(found)-1].Name
	}
	return page, err
}

// QuarantineChoice names an entry of the quarantine's list.
type QuarantineChoice struct {
	Name string `json:"name" minLength:"1" maxLength:"1024"`
}

func (s *server) onQuarantined(act func(context.Context, *store.Store, string) (exception.SetAside, error),
) func(context.Context, *caller, *struct{ Body QuarantineChoice }) (*reply[exception.SetAside], error) {
	return func(ctx context.Context, _ *caller, in *struct{ Body QuarantineChoice }) (*reply[exception.SetAside], error) {
		entry, err := act(ctx, s.Store, in.Body.Name)
		return &reply[exception.SetAside]{entry}, err
	}
}
