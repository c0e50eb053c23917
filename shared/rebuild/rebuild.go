// Package rebuild fills the table from the log: the archive, the stream's tail and its failure destination.
// It calls no outside system, and appends nothing to the log, so nobody is paid or notified by it.
//
// Whatever a running function could act on (unfinished transfers, accounts, webhooks, API keys) is staged under
// other keys until every fact has been seen, and API keys come back last. So a half-built table serves nobody.
package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/shared/access"
	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// Options describes a rebuild.
type Options struct {
	// Tail replays what the stream still holds.
	Tail func(ctx context.Context, visit func(records [][]byte) error) error
	// TailKeepsArchived says that the stream holds days of records, archived or not. If it then holds
	// no transfer, it is taken for a new one, and the old one's tail for lost.
	TailKeepsArchived bool
	// Gap says why some of the log is known to be lost, if any is.
	Gap string
	// ResendRecent says that first tries at webhooks may be lost, so that the log's last events are sent again.
	ResendRecent bool
	// ReadModels makes the handler that keeps the read models.
	ReadModels func(*store.Store) port.StreamHandler
	// Replace allows the table to hold transfers or accounts. Everything in it is deleted first.
	Replace bool
	// SkipDamaged goes on without the archive files that are damaged.
	SkipDamaged bool
	// Progress hears of each piece of work. Total is zero where it is not known.
	Progress func(step string, done, total int)
}

// step is a part of a rebuild. One that is interrupted runs again, so it must be safe to repeat.
type step struct {
	name string
	run  func(context.Context) error
}

// Report is what a rebuild did.
type Report struct {
	Accounts   int `json:"accounts" msgpack:"a"`
	Transfers  int `json:"transfers" msgpack:"t"`
	Unfinished int `json:"unfinished" msgpack:"u"`
	// Undelivered counts the webhooks that will be sent once the functions run.
	Undelivered int `json:"undelivered_webhooks" msgpack:"w"`
	// Unreadable counts what the log holds that is no fact of this release, such as quarantined garbage.
	Unreadable int `json:"unreadable" msgpack:"r"`
	// Gaps are the signs that some of the log is lost. With any, every unfinished transfer is treated as
	// possibly paid, and its gateway is asked first.
	Gaps []string `json:"gaps" msgpack:"g"`
}

// maxGaps is as many as a person reads.
const maxGaps = 20

func (r *Report) gap(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(r.Gaps) < maxGaps && !slices.Contains(r.Gaps, text) {
		r.Gaps = append(r.Gaps, text)
	}
}

// Kind is the kind of every item that exists only during a rebuild.
const Kind = "rebuild"

// MarkerKey names the item that holds an unfinished rebuild's progress.
var MarkerKey = store.KeyOf(Kind, store.PlatformTenant, "progress")

type marker struct {
	// Began is also added to every version. Versions grow far slower than microseconds, so a restored item
	// is past anything that the lost table reached, and its next fact beats every old one.
	Began     saga.Time `msgpack:"n"`
	Finished  []string  `msgpack:"f"` // steps
	After     string    `msgpack:"p"` // the last archive file that the current step has done
	FilesDone int       `msgpack:"c"` // how many that makes
	Report    Report    `msgpack:"r"`
	// LastOutcome dates the last archive file in which a transfer came to rest.
	LastOutcome saga.Time `msgpack:"o"`
}

type run struct {
	*store.Store
	Options
	marker
	item port.Item // the marker's
	step string
}

// ErrNotEmpty guards a table that may be in use.
var ErrNotEmpty = errors.New("the table holds transfers or accounts")

// Run rebuilds the platform's table, or goes on with a rebuild that was interrupted.
func Run(ctx context.Context, platform port.Platform, options Options) (Report, error) {
	r := &run{Options: options}
	platform.Log, platform.Queues, platform.CatchUp = archiveLog{platform}, nil, nil
	r.Store = store.New(platform)
	if err := r.begin(ctx); err != nil {
		return Report{}, err
	}
	steps := []step{
		{clearing, r.clear},
		{"archiving failed batches", r.archiveMissed},
		{"reading the archive", r.loadArchive},
		{"reading the stream", r.loadTail},
		{"finding unfinished transfers", r.sift},
		{"restoring accounts", r.restoreAccounts},
		{"restoring records", r.restoring(otherRecords)},
		{"finding recent events", r.oweRecentEvents},
		{"restoring unfinished transfers", r.restoreTransfers},
		{"building lists and statistics", r.buildReadModels},
		{"restoring undelivered webhooks", r.restoreDeliveries},
		{"restoring API keys", r.restoring(apiKeys)},
	}
	for _, step := range steps {
		r.step = step.name
		if slices.Contains(r.Finished, step.name) {
			continue
		}
		r.progress(0, 0)
		if err := step.run(ctx); err != nil {
			return r.Report, fmt.Errorf("%s: %w", step.name, err)
		}
		r.Finished, r.After, r.FilesDone = append(r.Finished, step.name), "", 0
		if err := r.save(ctx); err != nil {
			return r.Report, err
		}
	}
	return r.Report, r.Table.Commit(ctx, port.Tx{r.item.Remove()})[0]
}

func (r *run) progress(done, total int) {
	if r.Progress != nil {
		r.Progress(r.step, done, total)
	}
}

func (r *run) begin(ctx context.Context) error {
	found, item, err := store.Peek[marker](ctx, r.Table, port.Consistent, MarkerKey)
	if err != nil {
		return err
	}
	r.marker, r.item = *found, item
	if item.Version == 0 {
		if err := r.checkStart(ctx); err != nil {
			return err
		}
		r.Began = r.Now()
		if !r.Replace { // the consumers may be running, and what they have counted must stay whole
			r.Finished = []string{clearing}
		}
	}
	if r.Gap != "" {
		r.Report.gap("%s", r.Gap)
	}
	return r.save(ctx)
}

func (r *run) checkStart(ctx context.Context) error {
	if r.Replace {
		return nil
	}
	return r.Table.Scan(ctx, func(items []port.Item) error {
		if slices.ContainsFunc(items, ofKind(store.KindTransfer, store.KindAccount)) {
			return ErrNotEmpty
		}
		return nil
	})
}

func (r *run) save(ctx context.Context) error {
	write := r.item.Next(codec.EncodeItem(&r.marker), port.Listing{})
	err := cmp.Or(ctx.Err(), r.Table.Commit(ctx, port.Tx{write})[0])
	r.item = write.Item
	if errors.Is(err, port.ErrConflict) {
		return errors.New("another rebuild is working on this table")
	}
	return err
}

func ofKind(kinds ...string) func(port.Item) bool {
	return func(item port.Item) bool {
		kind, _, _ := store.ParseKey(item.Key)
		return slices.Contains(kinds, kind)
	}
}

const clearing = "clearing the table"

// clear takes the API keys first, so that no key is accepted again once its transfer has gone,
// and the transfers next, so that none is refused for want of its account.
func (r *run) clear(ctx context.Context) error {
	deleted := 0
	for _, doomed := range []func(port.Item) bool{
		ofKind(access.Kind), ofKind(store.KindTransfer), func(item port.Item) bool { return item.Key != MarkerKey },
	} {
		err := r.Table.Scan(ctx, func(items []port.Item) error {
			var txs []port.Tx
			for _, item := range items {
				if doomed(item) {
					txs = append(txs, port.Tx{port.Erase(item.Key)})
				}
			}
			deleted += len(txs)
			r.progress(deleted, 0)
			return cmp.Or(r.Table.Commit(ctx, txs...)...)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
