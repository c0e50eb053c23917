package store

import (
	"context"
	"errors"
	"time"

	"sluice/shared/codec"
	"sluice/shared/port"
)

// Controls are the switches that people set on a running tenant.
type Controls struct {
	Paused        bool `json:"paused" msgpack:"p,omitempty" doc:"Transfers are accepted and checked, but nothing is held or paid."`
	GatewayPaused bool `json:"gateway_paused" msgpack:"g,omitempty" doc:"Funds are held, but the gateway is not called."`
}

// Peek reads an item that starts out as its zero value.
func Peek[T any](ctx context.Context, table port.Table, freshness port.Freshness, key port.Key) (*T, port.Item, error) {
	v, item, err := Load[T](ctx, table, freshness, key)
	if errors.Is(err, port.ErrNotFound) {
		return new(T), item, nil
	}
	return v, item, err
}

// Amend saves what change does to a record that starts out as its zero value. Change may run more than once.
func Amend[T any](ctx context.Context, s *Store, key port.Key, change func(*T) error) (v *T, err error) {
	err = s.Retry(ctx, func() error {
		var item port.Item
		if v, item, err = Peek[T](ctx, s.Table, port.Consistent, key); err != nil {
			return err
		}
		if err := change(v); err != nil {
			return err
		}
		return s.Save(ctx, item.Next(codec.EncodeItem(v), port.Listing{}))
	})
	return v, err
}

// ControlsKey names a tenant's Controls.
func ControlsKey(tenant string) port.Key { return KeyOf("controls", tenant, "") }

// Controls reads a tenant's switches, which take about a second to reach every process.
func (s *Store) Controls(ctx context.Context, tenant string) (*Controls, error) {
	controls, _, err := Peek[Controls](ctx, s.Table, port.Cached, ControlsKey(tenant))
	return controls, err
}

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
