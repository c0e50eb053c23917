package server

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"sluice/shared/audit"
	"sluice/shared/lifecycle"
	"sluice/shared/tenant"
	"sluice/tenants"
)

// auditHolder stands in the audit trail for whoever changed a file.
const auditHolder = "sluice up"

func byID(all []*tenant.Settings) map[string]*tenant.Settings {
	found := make(map[string]*tenant.Settings, len(all))
	for _, settings := range all {
		found[settings.ID] = settings
	}
	return found
}

// reloadTenants puts the folder's settings in force. A tenant for which they would be unsafe keeps its old ones;
// waiting reports that they may become safe as its work finishes.
func (s *Server) reloadTenants(ctx context.Context, explain bool) (waiting bool, err error) {
	loaded, err := tenants.LoadDir(s.options.TenantsDir)
	if err != nil {
		return false, err
	}
	running, err := s.Store.Tenants.List(ctx)
	if err != nil {
		return false, err
	}
	objections, err := lifecycle.Objections(ctx, s.Store, loaded)
	if err != nil {
		return true, err
	}
	old, next := byID(running), byID(loaded)
	for id, settings := range next {
		if objections[id] == nil && old[id] != nil && old[id].Ledger != nil && settings.Ledger == nil {
			if err := lifecycle.NeedsLedger(ctx, s.Store, id); err != nil {
				objections[id] = err
			}
		}
	}
	for id, objection := range objections {
		if explain {
			s.Store.Logger.Error("a tenant keeps its old settings", "tenant", id, "error", objection)
		}
		waiting = waiting || errors.Is(objection, lifecycle.ErrStranded)
		next[id] = old[id]
		if old[id] == nil {
			delete(next, id)
		}
	}
	if err := s.recordChanges(ctx, old, next); err != nil {
		return true, err
	}
	var all []*tenant.Settings
	for _, id := range slices.Sorted(maps.Keys(next)) {
		all = append(all, next[id])
	}
	s.Engine.SetTenants(all)
	_, err = s.issueCredentials(ctx)
	return waiting, err
}

func (s *Server) recordChanges(ctx context.Context, old, next map[string]*tenant.Settings) error {
	either := maps.Clone(old)
	maps.Copy(either, next)
	for id, settings := range either {
		action := "change-settings"
		switch {
		case old[id] == nil:
			action = "add-settings"
		case next[id] == nil:
			action = "remove-settings"
		case reflect.DeepEqual(old[id], next[id]):
			continue
		}
		if err := s.Store.Enrol(ctx, settings); err != nil {
			return err
		} else if _, err := audit.Record(ctx, s.Store, id, audit.Act{Holder: auditHolder, Action: action, Outcome: audit.Done}); err != nil {
			return err
		}
		s.Store.Logger.Info("a tenant's file is reloaded", "tenant", id, "change", action)
	}
	return nil
}
