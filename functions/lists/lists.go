// Package lists keeps the sanctions index fresh from the publishers, and reports its age.
package lists

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"sluice/shared/port"
	"sluice/shared/screening/lists"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/watchlist"
)

// refreshAfter is a small part of the default max_list_age, so many tries can fail before a transfer stalls.
const refreshAfter = 4 * time.Hour

// New makes the job. On a developer's machine it downloads nothing.
func New(s *store.Store) port.Job {
	if s.Local {
		return From(s, nil)
	}
	return From(s, lists.DefaultSources())
}

// From makes the job with the given sources. With none it only reports.
func From(s *store.Store, sources []lists.Source) port.Job {
	return func(ctx context.Context) error {
		current, err := s.Lists(ctx, port.Consistent)
		if err == nil && len(sources) > 0 && s.Clock.Now().Sub(current.CheckedAt) > refreshAfter {
			err = Refresh(ctx, s, sources, current.Counts)
		}
		return errors.Join(err, report(ctx, s))
	}
}

// Refresh downloads the lists and puts them in force. If one is truncated or much smaller, the last good ones stay.
func Refresh(ctx context.Context, s *store.Store, sources []lists.Source, previous map[string]int) error {
	index, err := lists.Refresh(ctx, &http.Client{Transport: s.Outside}, sources, previous)
	if err != nil {
		return err
	}
	return watchlist.Publish(ctx, s, index, s.Clock.Now())
}

func report(ctx context.Context, s *store.Store) error {
	current, err := s.Lists(ctx, port.Consistent)
	if err != nil {
		return err
	}
	tenants, err := s.Tenants.List(ctx)
	if err != nil {
		return err
	}
	age := s.Clock.Now().Sub(current.CheckedAt)
	if current.Version == "" && !slices.ContainsFunc(tenants, func(t *tenant.Settings) bool { return t.Mode == tenant.Live }) {
		age = 0 // sandboxes have their own list
	}
	s.Metrics.Gauge(port.ListAge, "", age.Seconds())
	return nil
}
