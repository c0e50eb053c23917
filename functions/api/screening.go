package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/access"
	"sluice/shared/port"
	"sluice/shared/screening"
	"sluice/shared/store"
	"sluice/shared/watchlist"
)

func (s *server) screeningRoutes() {
	route(s, spec{id: "screen", route: "POST /v1/screenings", roles: reviewers, summary: "Screen names against the sanctions lists",
		adjust: func(op *huma.Operation) { op.MaxBodyBytes = 1 << 20 }}, s.screen)
	route(s, spec{id: "get-sanctions-lists", route: "GET /v1/sanctions_lists", platform: true, summary: "Get the version, age and size of the lists in force",
		roles: []access.Role{access.Review, access.Admin, access.Operator}},
		func(ctx context.Context, _ *caller, _ *struct{}) (*reply[*store.Lists], error) {
			lists, err := s.Lists(ctx, port.Consistent)
			return &reply[*store.Lists]{lists}, err
		})
}

// Party is a name to screen.
type Party struct {
	Name      string `json:"name" minLength:"1" maxLength:"140"`
	BirthDate string `json:"birth_date,omitempty" pattern:"^[0-9]{4}(-[0-9]{2}-[0-9]{2})?$"`
	Country   string `json:"country,omitempty" pattern:"^[A-Za-z]{2}$"`
}

// ScreeningRequest is a list of names. None is stored.
type ScreeningRequest struct {
	Parties []Party `json:"parties" minItems:"1" maxItems:"1000" nullable:"false"`
}

// Screening is the result for one name.
type Screening struct {
	Query  string          `json:"query"`
	Result string          `json:"result" enum:"hit,clear"`
	Hits   []screening.Hit `json:"hits" nullable:"false"`
}

func (s *server) screen(ctx context.Context, c *caller, in *struct{ Body ScreeningRequest }) (*reply[List[Screening]], error) {
	lists, err := watchlist.For(ctx, s.Store, c.settings, port.Cached)
	if errors.Is(err, watchlist.ErrUnusable) {
		return nil, retryLater(http.StatusServiceUnavailable, err.Error())
	} else if err != nil {
		return nil, err
	}
	results := make([]Screening, len(in.Body.Parties))
	for i, party := range in.Body.Parties {
		party.Country = strings.ToUpper(party.Country)
		results[i] = Screening{party.Name, "clear", append([]screening.Hit{}, lists.Screen(screening.Party(party))...)}
		if len(results[i].Hits) > 0 {
			results[i].Result = "hit"
		}
	}
	return whole(results), nil
}
