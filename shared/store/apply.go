package store

import (
	"context"
	"errors"
	"fmt"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
)

// Change is an input for one of a tenant's transfers.
type Change struct {
	Tenant string
	saga.Input
}

// Result is what came of a change.
type Result struct {
	Transfer *saga.Transfer // after all of its changes
	Item     port.Item
	Changed  bool // this input changed it, and the change is stored and, if it must be, logged
	// Unsent, under Mode.Direct, says that the caller must send the transfer's commands.
	Unsent bool
	// Err is a *saga.Refusal, saga.ErrUnknownInput, port.ErrNotFound or ErrCorrupt, or else worth a retry.
	Err error
}

// Transient reports whether the same change might succeed later.
func (r *Result) Transient() bool {
	_, refused := errors.AsType[*saga.Refusal](r.Err)
	return r.Err != nil && !refused && !r.Poisoned()
}

// Poisoned reports that the change names no transfer that it could ever apply to.
func (r *Result) Poisoned() bool {
	return errors.Is(r.Err, saga.ErrUnknownInput) || errors.Is(r.Err, port.ErrNotFound) || errors.Is(r.Err, ErrCorrupt)
}

// Mode varies Apply.
type Mode struct {
	// Direct is for the orchestrator, which sends commands itself when they need no fact.
	Direct bool
	// Repeat logs an unfinished transfer again even if nothing changes: an earlier try may have died before the log.
	Repeat bool
	// Yield gives up with ErrContended at the first conflict, for a caller that has another way.
	Yield bool
	// Known are items that the caller has just read or written, to try before reading.
	Known []port.Item
}

// update is one transfer's share of an Apply.
type update struct {
	key     port.Key
	changes []int // indexes into applying.changes
	item    port.Item
	t       *saga.Transfer
	was     saga.Funds
	stalled bool // before the changes
	final   bool // before the changes
	fx      saga.Effects
	hold    int // the change that waits for the account, or -1
	write   port.Write
}

type applying struct {
	*Store
	mode    Mode
	changes []Change
	results []Result
	out     *Outbox
	logged  []*update
	again   []*update
}

// Apply is the one path by which a transfer changes: it runs the saga, commits the transfer together with
// any posting on its account, and logs the facts. A transfer's changes apply in the order given.
func (s *Store) Apply(ctx context.Context, mode Mode, changes ...Change) []Result {
	a := applying{Store: s, mode: mode, changes: changes, results: make([]Result, len(changes)), out: s.Outbox()}
	byKey := make(map[[2]string]*update, len(changes))
	for i := range changes {
		id := [2]string{changes[i].Tenant, changes[i].Transfer}
		if byKey[id] == nil {
			byKey[id] = &update{key: KeyOf(KindTransfer, id[0], id[1])}
			a.again = append(a.again, byKey[id])
		}
		byKey[id].changes = append(byKey[id].changes, i)
	}
	for _, item := range mode.Known {
		_, tenant, id := ParseKey(item.Key)
		if u := byKey[[2]string{tenant, id}]; u != nil {
			u.item = item
		}
	}
	if err := s.Retry(ctx, func() error { return a.attempt(ctx) }); err != nil {
		a.fail(err, a.again...)
	}
	if err := a.out.Flush(ctx); err != nil {
		a.fail(err, a.logged...)
	}
	return a.results
}

// ApplyOne is Apply for a request: its answer may be given whether or not an earlier try applied it.
func (s *Store) ApplyOne(ctx context.Context, tenant string, in saga.Input) (*saga.Transfer, error) {
	r := s.Apply(ctx, Mode{Repeat: true}, Change{tenant, in})[0]
	return r.Transfer, r.Err
}

// FirstTransient returns the first error that is worth a retry.
func FirstTransient(results []Result) error {
	for i := range results {
		if results[i].Transient() {
			return results[i].Err
		}
	}
	return nil
}

func (a *applying) fail(err error, updates ...*update) {
	for _, u := range updates {
		for _, i := range u.changes {
			a.results[i] = Result{Err: err}
		}
	}
}

// attempt tries every update in again, and leaves there those that met another writer.
func (a *applying) attempt(ctx context.Context) error {
	var unread []*update
	var keys []port.Key
	for _, u := range a.again {
		if u.item.Version == 0 {
			unread, keys = append(unread, u), append(keys, u.key)
		}
	}
	if len(keys) > 0 {
		items, err := a.Table.Get(ctx, port.Consistent, keys...)
		if err != nil {
			return err
		}
		for i, u := range unread {
			u.item = items[i]
		}
	}
	updates, now := a.again, a.Now()
	a.again = nil
	var plain, money []*update
	var txs []port.Tx
	for _, u := range updates {
		switch err := a.run(ctx, u, now); {
		case err != nil:
			a.fail(err, u)
		case u.hold >= 0 || u.t.Funds != u.was:
			money = append(money, u)
		case !u.fx.Changed:
			a.done(ctx, u)
		case a.prepare(u, now):
			plain, txs = append(plain, u), append(txs, port.Tx{u.write})
		}
	}
	if len(txs) > 0 {
		for i, err := range a.Table.Commit(ctx, txs...) {
			a.committed(ctx, err, plain[i])
		}
	}
	if len(money) > 0 {
		a.book(ctx, money, now)
	}
	if len(a.again) > 0 && a.mode.Yield {
		return ErrContended
	} else if len(a.again) > 0 {
		return port.ErrConflict
	}
	return nil
}

// run applies the update's inputs in memory, all but a hold, which needs the account.
func (a *applying) run(ctx context.Context, u *update, now saga.Time) (err error) {
	if u.t, err = Decode[saga.Transfer](u.item); err != nil {
		return err
	}
	owed := Owes(u.item, u.t)
	u.was, u.stalled, u.final, u.fx, u.hold = u.t.Funds, u.t.IsStalled(), u.t.Outcome != "", saga.Effects{}, -1
	for _, i := range u.changes {
		a.results[i] = Result{}
		in := &a.changes[i].Input
		if in.Kind != saga.Hold {
			a.step(u, i, in, now)
		} else if u.hold < 0 && u.t.Stage == saga.StageHolding && u.t.Funds == saga.Untouched && u.t.Awaits(saga.Balance, in.Round) {
			u.hold = i
		}
	}
	if owed && u.fx.Changed {
		return a.logBeforeReplacing(ctx, u.item)
	}
	return nil
}

// logBeforeReplacing logs a state that came to rest, since only its own fact tells the tenant of it.
func (a *applying) logBeforeReplacing(ctx context.Context, item port.Item) error {
	out := a.Outbox()
	if err := out.Owed(ctx, item); err != nil {
		return err
	}
	out.after = nil // the write that follows moves it
	return out.Flush(ctx)
}

func (a *applying) step(u *update, i int, in *saga.Input, now saga.Time) {
	fx, err := u.t.Apply(in, now)
	a.results[i] = Result{Changed: fx.Changed, Err: err}
	u.fx = saga.Effects{Changed: u.fx.Changed || fx.Changed, Fact: u.fx.Fact || fx.Fact, Dispatch: u.fx.Dispatch || fx.Dispatch}
}

func (a *applying) needsFact(u *update) bool {
	return u.fx.Fact || u.fx.Dispatch && !a.mode.Direct || Owes(u.item, u.t)
}

// prepare makes the update's write, unless the saga left it in a state that must never be stored.
func (a *applying) prepare(u *update, now saga.Time) bool {
	if err := u.t.Validate(); err != nil {
		a.fail(fmt.Errorf("%w: %s: %w", ErrCorrupt, u.key.Partition, err), u)
		return false
	}
	place := u.item.Listing
	switch {
	case !AtRest(u.t) || !a.needsFact(u):
		place = PlaceOf(u.key, u.t)
	case !Active.On(u.item):
		place = Active.Place(u.key, now.Add(saga.AnswerWithin), u.t.CreatedAt)
	}
	u.write = u.item.Next(codec.EncodeItem(u.t), place)
	return true
}

func (a *applying) committed(ctx context.Context, err error, updates ...*update) {
	for _, u := range updates {
		switch {
		case err == nil:
			u.item = u.write.Item
			a.count(u)
			a.done(ctx, u)
		case errors.Is(err, port.ErrConflict):
			u.item, a.again = port.Item{}, append(a.again, u)
		default:
			a.fail(err, u)
		}
	}
}

func (a *applying) done(ctx context.Context, u *update) {
	repeat := a.mode.Repeat && !u.fx.Changed && Active.On(u.item)
	logged := repeat || a.needsFact(u)
	if logged {
		a.out.Transfer(ctx, u.item, u.t, repeat || u.fx.Dispatch)
		a.logged = append(a.logged, u)
	}
	for _, i := range u.changes {
		a.results[i].Transfer, a.results[i].Item = u.t, u.item
	}
	a.results[u.changes[0]].Unsent = u.fx.Dispatch && !logged
}

func (a *applying) count(u *update) {
	switch t := u.t; {
	case t.Outcome != "" && !u.final:
		a.Metrics.Count(port.Finished, t.Tenant, 1)
	case t.IsStalled() && !u.stalled:
		metric := port.Stalled
		if t.Stall.Code == saga.CauseContradiction {
			metric = port.Contradictions
		}
		a.Metrics.Count(metric, t.Tenant, 1)
		a.Logger.Warn("transfer stalled", "tenant", t.Tenant, "transfer", t.ID, "cause", t.Stall.Code)
	}
}
