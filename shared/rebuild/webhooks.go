package rebuild

import (
	"context"
	"time"

	"sluice/shared/archive"
	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/webhook"
)

// resendWindow is as long as a message can wait in a queue without raising the backlog alarm.
const resendWindow = 15 * time.Minute

// oweRecentEvents takes the events at the end of the log for undelivered: a first try leaves no trace, whether
// it succeeded or was still queued. Their facts have the lowest version, so any that a real try left wins.
func (r *run) oweRecentEvents(ctx context.Context) error {
	if !r.ResendRecent {
		return nil
	}
	r.After = max(r.After, archive.NameAt(r.LastOutcome.Add(-resendWindow).UTC()))
	endpoints, owed := map[string]webhook.Endpoints{}, newest{}
	return r.walk(ctx, func(files []archive.File) (err error) {
		for _, file := range files {
			facts, _ := archive.Facts(file.Records...)
			for _, fact := range facts {
				if !fact.Kind.Has(event.FlagAtRest) {
					continue
				}
				_, tenant, _ := store.ParseKey(fact.Key())
				if _, loaded := endpoints[tenant]; !loaded {
					if endpoints[tenant], err = webhook.Load(ctx, r.Store, port.Consistent, tenant); err != nil {
						return err
					}
				}
				owe(owed, endpoints[tenant], &fact)
			}
		}
		return nil
	}, func() error {
		facts, out := owed.take(everyFact), r.Outbox()
		for _, fact := range facts {
			out.Record(ctx, fact.Item()) // for a later rebuild
		}
		if err := out.Flush(ctx); err != nil {
			return err
		}
		return r.keep(ctx, facts)
	})
}

func owe(owed newest, endpoints webhook.Endpoints, outcome *archive.Fact) {
	if len(endpoints) == 0 {
		return
	}
	t, err := store.Decode[saga.Transfer](outcome.Item())
	if err != nil {
		return // loading it reported a gap
	}
	for _, d := range endpoints.Deliveries(t, nil) {
		w := d.Keep(t.Tenant, 0)
		owed.add(&archive.Fact{Fact: event.Fact{Partition: w.Key.Partition, Sort: w.Key.Sort, Version: 1, Value: w.Value}})
	}
}

// restoreDeliveries makes every delivery that is still owed due at once.
func (r *run) restoreDeliveries(ctx context.Context) error {
	return r.eachStaged(ctx, deliveries, func(page []staged) (txs []port.Tx, _ error) {
		for _, s := range page {
			tx := port.Tx{port.Erase(s.at)}
			if len(s.Value) > 0 {
				d, err := store.Decode[webhook.Delivery](s.Item)
				if err != nil {
					return nil, err
				}
				_, tenant, _ := store.ParseKey(s.Key)
				tx = append(tx, d.Keep(tenant, r.Began).Write)
				r.Report.Undelivered++
			}
			txs = append(txs, tx)
		}
		return txs, nil
	})
}
