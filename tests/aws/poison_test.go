//go:build localstack

package aws_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"testing"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
	"sluice/tests/e2e"
)

func TestAPoisonCommandLandsInItsTenantsDLQWhileItsNeighboursFinish(t *testing.T) {
	t.Parallel()
	acme, globex := stage.Session(t, "acme"), stage.Session(t, "globex")
	queue := port.Queue{Owner: "acme", Function: topology.Balance}
	settings, err := stage.store.Tenants.Get(t.Context(), "acme")
	acme.Must(err)

	// Poison goes in every group that acme's accounts use, ahead of its transfers, and takes three forms in turn.
	var poison []port.Message
	for group := range 2 * settings.Lanes {
		mark := e2e.Unique("poison")
		body := [][]byte{
			[]byte(mark),
			event.Encode("acme", event.Frame{Kind: event.KindCommand, Body: []byte(mark)}),
			event.Encode("acme", event.NewFrame(event.KindCommand, &event.Command{Transfer: mark, Round: 1})),
		}[group%3]
		poison = append(poison, port.Message{Queue: queue, Group: fmt.Sprint("acme/", group), DedupID: mark, Body: body})
	}
	acme.Must(errors.Join(stage.store.Queues.Send(t.Context(), poison...)...))

	for _, s := range []*e2e.Session{acme, globex} {
		account := s.Account(1000)
		s.Ends(e2e.Request(account, 100), saga.Settled, "")
		s.Balance(account, 900, 0)
	}

	acme.Eventually("all the poison is in acme's dead-letter queue", func() bool {
		acme.Must(stage.store.Queues.TakeDead(t.Context(), queue, 100, func(dead port.Delivery) (bool, error) {
			i := slices.IndexFunc(poison, func(m port.Message) bool { return bytes.Equal(m.Body, dead.Body) })
			if i < 0 {
				return false, fmt.Errorf("something else was dead-lettered with it: %q", dead.Body)
			}
			poison = slices.Delete(poison, i, i+1)
			return true, nil
		}))
		return len(poison) == 0
	})
	depth, err := stage.store.Queues.Depth(t.Context(), port.Queue{Owner: "globex", Function: topology.Balance})
	globex.Must(err)
	if depth.Dead != 0 {
		t.Errorf("globex has %d dead letters", depth.Dead)
	}
}

func TestAnUndecodableRecordIsQuarantinedAndItsShardMovesOn(t *testing.T) {
	t.Parallel()
	s := stage.Session(t, "acme")
	const keys = 16 // these keys reach each of an on-demand stream's first four shards
	var records []port.Record
	for key := range keys {
		records = append(records, port.Record{Key: fmt.Sprint("garbage/", key), Data: []byte(e2e.Unique("garbage"))})
	}
	s.Must(stage.store.Log.Append(t.Context(), records...))

	s.Ends(e2e.Request(s.Account(100), 100), saga.Settled, "")

	for _, function := range []string{topology.Orchestrator, topology.Statistics} {
		prefix := store.QuarantinePrefix + function + "/"
		s.Eventually(function+" has quarantined every record", func() bool {
			names, err := stage.store.Files.List(t.Context(), prefix, "", 1000)
			s.Must(err)
			return !slices.ContainsFunc(records, func(r port.Record) bool {
				return !slices.Contains(names, fmt.Sprintf("%s%x", prefix, sha256.Sum256(r.Data)))
			})
		})
	}
}
