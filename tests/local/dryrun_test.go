package local

import (
	"maps"
	"testing"

	"sluice/functions/api"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestADryRunStoresNothing(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t, "{id: acme, mode: sandbox}"))
	s := server.Session(t, "acme")
	account := s.Account(1000)
	versions := func() map[port.Key]int64 {
		s.Must(server.Store.CatchUp(t.Context()))
		all := map[port.Key]int64{}
		for _, table := range []port.Table{server.Store.Table, server.Store.Keys} {
			s.Must(table.Scan(t.Context(), func(items []port.Item) error {
				for _, item := range items {
					all[item.Key] = item.Version
				}
				return nil
			}))
		}
		return all
	}
	rehearse := func() {
		s.WouldEnd(e2e.Request(account, 1000, e2e.Reference("Invoice 1")), api.WouldProceed, "")
		s.WouldEnd(e2e.Request(account, 1, e2e.Listed()), api.WouldReview, saga.CodeSanctions)
		s.WouldEnd(e2e.Request(e2e.Unique("missing"), 1), api.WouldReject, saga.CodeNotEntitled)
	}
	// The read models may still be writing about the account. A dry run that wrote would never leave the tables alone.
	s.Eventually("dry runs leave the tables as they were", func() bool {
		before := versions()
		rehearse()
		return maps.Equal(before, versions())
	})
}
