package server

import (
	"context"
	"errors"

	"sluice/shared/audit"
	"sluice/shared/port"
	"sluice/shared/screening/lists"
	"sluice/shared/store"
	"sluice/shared/watchlist"
)

const sanctionsKept = "the sanctions folder was refused; the last good lists stay (if they really shrank, see sluice lists publish)"

// loadFirstSanctions starts on the last good lists if the folder's are refused. With none, it does not start.
func (s *Server) loadFirstSanctions(ctx context.Context) error {
	refusal := s.loadSanctions(ctx)
	if refusal == nil {
		return nil
	}
	if current, err := s.Store.Lists(ctx, port.Consistent); err != nil || current.Version == "" {
		return errors.Join(refusal, err)
	}
	s.Store.Logger.Error(sanctionsKept, "error", refusal)
	return nil
}

// loadSanctions puts the folder's lists in force. They are as old as its newest list file.
func (s *Server) loadSanctions(ctx context.Context) error {
	if s.options.SanctionsDir == "" {
		return nil
	}
	current, err := s.Store.Lists(ctx, port.Consistent)
	if err != nil {
		return err
	}
	index, written, err := lists.RefreshFromDir(s.options.SanctionsDir, current.Counts)
	if err != nil {
		return err
	}
	publish := func(*audit.Act) error { return watchlist.Publish(ctx, s.Store, index, written) }
	if index.Version() == current.Version {
		return publish(nil)
	}
	return audit.Around(ctx, s.Store, store.PlatformTenant, audit.Act{Holder: auditHolder, Action: "publish-lists", Target: index.Version()}, publish)
}
