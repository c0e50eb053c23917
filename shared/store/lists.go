package store

import (
	"context"
	"time"

	"sluice/shared/port"
)

// Lists points at the sanctions index in force.
type Lists struct {
	Version   string         `json:"version" msgpack:"v"` // empty: none has been loaded
	CheckedAt time.Time      `json:"checked_at" msgpack:"n" doc:"When the publishers' lists were last found to match."`
	Counts    map[string]int `json:"counts" msgpack:"c"`
}

// ListsKey names the platform's Lists.
var ListsKey = KeyOf("lists", PlatformTenant, "")

// File names the index in Files.
func (l *Lists) File() string { return "sanctions/" + l.Version }

// Screened is the version that a transfer records, which is never empty.
func (l *Lists) Screened() string {
	if l.Version == "" {
		return "none"
	}
	return l.Version
}

// Lists reads the pointer to the sanctions index.
func (s *Store) Lists(ctx context.Context, freshness port.Freshness) (*Lists, error) {
	lists, _, err := Peek[Lists](ctx, s.Table, freshness, ListsKey)
	return lists, err
}
