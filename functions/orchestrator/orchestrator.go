// Package orchestrator reads the log, joins the checks' verdicts, and sends every command.
// Since commands come from facts, none can get ahead of the log.
package orchestrator

import (
	"context"
	"slices"
	"sync"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
)

// New makes the handler.
func New(s *store.Store) port.StreamHandler {
	suspects := new(sync.Map)
	return func(ctx context.Context, records [][]byte) (int, error) {
		commands := newCommands(s, suspects)
		changes := make([]store.Change, 0, 2*len(records))
		now := s.Now()
		var late []string // tenants
		done, readErr := s.EachFrame(ctx, topology.Orchestrator, records, func(tenant string, frame event.Frame) error {
			switch {
			case frame.Kind == event.KindInput:
				changes = append(changes, store.Change{Tenant: tenant})
				in := &changes[len(changes)-1].Input
				if frame.Decode(in) != nil || !slices.Contains(loggedInputs, in.Kind) || in.Transfer == "" || len(in.Transfer) > port.MaxIDBytes {
					changes = changes[:len(changes)-1]
					return event.ErrUndecodable
				}
			case frame.Kind.Is(event.KindTransfer) && frame.Kind.Has(event.FlagDispatch):
				var fact event.Fact
				if err := frame.Decode(&fact); err != nil {
					return err
				}
				t, err := store.Decode[saga.Transfer](fact.Item())
				if err != nil {
					return event.ErrUndecodable
				}
				commands.add(ctx, t, fact.Value)
				if t.Due < now && !slices.Contains(late, tenant) {
					late = append(late, tenant)
				}
			}
			return nil
		})
		err := join(ctx, s, changes, commands)
		commands.send(ctx)
		s.NoteLag(ctx, late)
		if err != nil {
			return 0, err
		}
		return done, readErr
	}
}

// loggedInputs are what checks answer, and payments from a busy account. Every other input is applied by whoever has it.
var loggedInputs = []saga.Kind{saga.Checked, saga.Failed, saga.Park, saga.Requeue, saga.Paid}

func join(ctx context.Context, s *store.Store, changes []store.Change, commands *commands) error {
	if len(changes) == 0 {
		return nil
	}
	results := s.Apply(ctx, store.Mode{Direct: true}, changes...)
	sent := map[*saga.Transfer]bool{}
	for i, r := range results {
		switch t := r.Transfer; {
		case r.Poisoned():
			frame := event.NewFrame(event.KindInput, &changes[i].Input)
			if err := s.Quarantine(ctx, topology.Orchestrator, event.Encode(changes[i].Tenant, frame), r.Err); err != nil {
				return err
			}
		case r.Err != nil || sent[t]:
		// A repeated verdict may mean that an earlier try died between the join and the hold.
		case r.Unsent || !r.Changed && t.Stage == saga.StageHolding:
			sent[t] = true
			commands.add(ctx, t, r.Item.Value)
		}
	}
	return store.FirstTransient(results)
}
