package step

import (
	"context"
	"fmt"

	"sluice/shared/ledger"
	"sluice/shared/outbound"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Checker is a built-in check. It answers each transfer with a verdict or a Failure.
type Checker func(ctx context.Context, settings *tenant.Settings, transfers []*saga.Transfer) ([]saga.Input, error)

// Verdict passes a transfer, or refuses it if there is a reason to.
func Verdict(refusal saga.Reason) saga.Input {
	if refusal.IsZero() {
		return saga.Input{Kind: saga.Checked, Verdict: saga.Pass}
	}
	return saga.Input{Kind: saga.Checked, Verdict: saga.Refuse, Reason: refusal}
}

// NoAccount is the verdict of any check that needs the payer's account and finds none. To pass would let the transfer
// through unchecked, should the account be opened before the other checks look.
var NoAccount = Verdict(ledger.NoAccount)

// Check makes the handler of one of the four checks. Verdicts go through the log, where the orchestrator joins them.
func Check(s *store.Store, step saga.Step, builtIn Checker) port.QueueHandler {
	clients := outbound.NewClients(s)
	return Handler(s, step, func(ctx context.Context, batch *Batch) error {
		commands, transfers := snapshots(batch)
		if len(transfers) == 0 {
			return nil
		}
		if client := clients.For(batch.Settings, step.String()); client != nil {
			check := outsideCheck{s, batch, client, batch.Settings.Checks[step.String()], commands, transfers}
			return check.run(ctx, builtIn)
		}
		answers, err := builtIn(ctx, batch.Settings, transfers)
		if err != nil {
			return err
		}
		out := s.Outbox()
		for i, t := range transfers {
			change := batch.Answer(commands[i], answers[i])
			out.Input(ctx, t, &change.Input)
		}
		return out.Flush(ctx)
	})
}

func snapshots(batch *Batch) (commands []*Command, transfers []*saga.Transfer) {
	for _, c := range batch.Commands {
		t, err := store.Decode[saga.Transfer](port.Item{Version: 1, Value: c.Snapshot})
		if err == nil && (t.ID != c.Transfer || t.Tenant != batch.Settings.ID) {
			err = fmt.Errorf("%w: the command carries another transfer", store.ErrCorrupt)
		}
		if err != nil {
			c.Poison(err)
			continue
		}
		commands, transfers = append(commands, c), append(transfers, t)
	}
	return commands, transfers
}
