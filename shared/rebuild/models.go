package rebuild

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"sluice/shared/archive"
	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/fraud"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// feedSlack dates the event feed's pages a little after their files. So a poller's cursor from before the
// loss still stands: it sees its last minutes again, and misses nothing.
const feedSlack = time.Minute

// pastClock shows a handler the time at which its records were news.
type pastClock struct {
	port.Clock
	now time.Time
}

func (c *pastClock) Now() time.Time { return c.now }

// forgetful takes the records that a handler quarantines, which it did the first time too.
type forgetful struct{ port.Blobs }

func (forgetful) Put(context.Context, string, io.ReadSeeker) error { return nil }

func (r *run) buildReadModels(ctx context.Context) error {
	clock, then := &pastClock{Clock: r.Clock}, r.Platform
	then.Clock, then.Files, then.Logger, then.Metrics = clock, forgetful{r.Files}, slog.New(slog.DiscardHandler), port.NoMetrics{}
	then.Traces = nil
	handler := r.ReadModels(store.New(then))
	payments := checkedPayments{}
	return r.walk(ctx, func(files []archive.File) error {
		var beside sync.WaitGroup
		beside.Go(func() { payments.add(files) })
		defer beside.Wait()
		var records [][]byte
		began := files[0].At
		for i, file := range files {
			records = append(records, file.Records...)
			if i+1 < len(files) && files[i+1].At.Sub(began) < feedSlack {
				continue
			}
			clock.now = min(saga.At(file.At.Add(feedSlack)), r.Now()).UTC()
			if _, err := handler(ctx, records); err != nil {
				return err
			}
			records, began = nil, files[min(i+1, len(files)-1)].At
		}
		return nil
	}, func() error { return r.countActivity(ctx, payments) })
}

// checkedPayments are the transfers whose checks began, by the key of their account's fraud activity.
type checkedPayments map[port.Key][]fraud.Payment

func (c checkedPayments) add(files []archive.File) {
	for _, file := range files {
		for _, record := range file.Records {
			_, frames, _ := event.Decode(record) // what cannot be read was counted when it was loaded
			for _, frame := range frames {
				var fact event.Fact
				if !frame.Kind.Has(event.FlagOpened) || frame.Kind.Has(event.FlagAtRest) || frame.Decode(&fact) != nil {
					continue
				}
				if t, err := store.Decode[saga.Transfer](fact.Item()); err == nil {
					key := store.ActivityKey(t.Tenant, t.Account)
					c[key] = append(c[key], store.FraudPayment(t, false))
				}
			}
		}
	}
}

// countActivity tells each account's activity of its payments, as the fraud step did, and empties the map.
func (r *run) countActivity(ctx context.Context, payments checkedPayments) error {
	return r.Retry(ctx, func() error {
		items, err := r.Table.Get(ctx, port.Consistent, inOrder(payments)...)
		if err != nil {
			return err
		}
		txs := make([]port.Tx, len(items))
		for i, item := range items {
			activity, err := store.Decode[fraud.Activity](item)
			if errors.Is(err, port.ErrNotFound) {
				activity = &fraud.Activity{}
			} else if err != nil {
				return err
			}
			for _, payment := range payments[item.Key] {
				activity.Observe(payment)
			}
			activity.Trim()
			txs[i] = port.Tx{item.Next(codec.EncodeItem(activity), port.Listing{})}
		}
		failures := r.Table.Commit(ctx, txs...)
		for i, failure := range failures {
			if failure == nil {
				delete(payments, items[i].Key)
			}
		}
		return cmp.Or(failures...)
	})
}
