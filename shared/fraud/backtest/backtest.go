// Package backtest runs proposed fraud rules over a tenant's transfers in the archived log.
package backtest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"sluice/shared/archive"
	"sluice/shared/event"
	"sluice/shared/fraud"
	"sluice/shared/fraud/rules"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// past is all that is kept of a transfer: about 300 bytes.
type past struct {
	fraud.Payment
	account string
	status  saga.Status
	version int64
}

// Run judges the transfers checked since from, having learned habits from those since warmFrom.
func Run(ctx context.Context, blobs port.Blobs, tenant string, set *rules.Set, warmFrom, from time.Time) (rules.Report, error) {
	latest := map[string]*past{}
	err := archive.Walk(ctx, blobs, archive.Prefix+warmFrom.UTC().Format("2006/01/02"), func(files []archive.File) error {
		for _, file := range files {
			if file.Err != nil {
				return file.Err
			}
			facts, _ := archive.Facts(file.Records...) // what is unreadable was never a transfer
			for _, fact := range facts {
				_, owner, id := store.ParseKey(fact.Key())
				if !fact.Kind.Is(event.KindTransfer) || owner != tenant || latest[id] != nil && latest[id].version >= fact.Version {
					continue
				}
				if t, err := store.Decode[saga.Transfer](fact.Item()); err == nil && t.Checked() {
					latest[t.ID] = &past{store.FraudPayment(t, t.NewPayee || t.Verdicts[saga.Fraud] == saga.Unanswered), t.Account, t.Status(), fact.Version}
				}
			}
		}
		return nil
	})
	test := rules.NewBacktest(set)
	for _, p := range slices.SortedFunc(maps.Values(latest), func(a, b *past) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID)) }) {
		if p.At >= from.UnixMilli() {
			test.Add(p.account, p.Payment, string(p.status))
		} else if p.At >= warmFrom.UnixMilli() {
			test.Observe(p.account, p.Payment)
		}
	}
	return test.Report(), err
}
