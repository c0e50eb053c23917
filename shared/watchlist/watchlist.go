// Package watchlist publishes the sanctions index, and loads the one in force.
package watchlist

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/shared/port"
	"sluice/shared/screening"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// ErrUnusable means that a live tenant's transfers cannot be screened, and so must not pass.
var ErrUnusable = errors.New("the sanctions lists are unusable")

// Publish puts an index in force. Lists that are new to Sluice count as checked now, and none as checked in the future.
func Publish(ctx context.Context, s *store.Store, index *screening.Index, checkedAt time.Time) error {
	next := store.Lists{Version: index.Version(), Counts: index.Counts()}
	if err := s.Files.Put(ctx, next.File(), bytes.NewReader(index.Bytes())); err != nil {
		return err
	}
	s.Screening.Store(index)
	_, err := store.Amend(ctx, s, store.ListsKey, func(lists *store.Lists) error {
		switch now := s.Clock.Now(); {
		case lists.Version != next.Version || checkedAt.After(now):
			next.CheckedAt = now
		case checkedAt.After(lists.CheckedAt):
			next.CheckedAt = checkedAt
		default:
			next.CheckedAt = lists.CheckedAt
		}
		*lists = next
		return nil
	})
	return err
}

// Lists is what one tenant screens against.
type Lists struct {
	Version string
	indexes []*screening.Index
}

// Screen returns the party's matches on every list.
func (l *Lists) Screen(party screening.Party) (hits []screening.Hit) {
	for _, index := range l.indexes {
		hits = append(hits, index.Screen(party)...)
	}
	return hits
}

// For returns a tenant's lists: the published ones, and for a sandbox the invented one too.
func For(ctx context.Context, s *store.Store, settings *tenant.Settings, freshness port.Freshness) (*Lists, error) {
	current, err := s.Lists(ctx, freshness)
	if err != nil {
		return nil, err
	}
	lists := &Lists{Version: current.Screened()}
	switch {
	case settings.Mode == tenant.Sandbox:
		lists.indexes = append(lists.indexes, screening.Sandbox())
	case current.Version == "":
		return nil, fmt.Errorf("%w: none has been loaded", ErrUnusable)
	case s.Clock.Now().Sub(current.CheckedAt) > settings.Sanctions.MaxListAge.D():
		return nil, fmt.Errorf("%w: they are older than max_list_age", ErrUnusable)
	}
	if current.Version == "" {
		return lists, nil
	}
	index, _ := s.Screening.Load().(*screening.Index)
	if index == nil || index.Version() != current.Version {
		if index, err = open(ctx, s, current); err != nil {
			return nil, err
		}
		s.Screening.Store(index)
	}
	lists.indexes = append(lists.indexes, index)
	return lists, nil
}

func open(ctx context.Context, s *store.Store, current *store.Lists) (*screening.Index, error) {
	data, err := port.ReadBlob(ctx, s.Files, current.File())
	if errors.Is(err, port.ErrNotFound) {
		return nil, fmt.Errorf("%w: the index file is missing", ErrUnusable)
	} else if err != nil {
		return nil, err
	}
	index, err := screening.Open(data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	return index, nil
}
