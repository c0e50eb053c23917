package sim

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/topology"
)

const (
	// maxSkew is how far a process's clock may be from the true time.
	maxSkew = 400 * time.Millisecond
	// maxStaleness is the oldest that the AWS platform's two caches let an item be.
	maxStaleness = 1200 * time.Millisecond
)

var (
	errKilled   = errors.New("the process is dead")
	errInjected = errors.New("injected fault")
)

// invocation is one run of a handler, and its context. Once dead it can neither act nor answer: its calls fail
// with no effect, which unwinds the handler, and what it returns is thrown away.
type invocation struct {
	context.Context
	function *topology.Function
	began    time.Duration
	skew     time.Duration
	deadline time.Time
	era      int // of the table
	dead     bool
}

// Deadline is in the fake time, which lies in the real past. So a derived context starts no real timer.
func (i *invocation) Deadline() (time.Time, bool) { return i.deadline, true }

// fleet is a function's warm processes. Each has a store of its own, and takes one invocation at a time.
type fleet[H any] struct {
	function topology.Function
	start    func(*store.Store) H
	warm     []process[H]
}

type process[H any] struct {
	handler H
	skew    time.Duration
}

// invoke runs use in a process, and reports whether it lived to answer. One that did not loses its caches.
func (f *fleet[H]) invoke(w *world, use func(*invocation, H)) bool {
	var p process[H]
	if len(f.warm) == 0 {
		p = process[H]{f.start(store.New(w.platform)), w.drawSkew()}
	} else {
		i := w.random.IntN(len(f.warm))
		p = f.warm[i]
		f.warm = slices.Delete(f.warm, i, i+1)
	}
	lived := w.invoke(&f.function, p.skew, func(ctx *invocation) { use(ctx, p.handler) })
	if lived {
		f.warm = append(f.warm, p)
	}
	return lived
}

func (w *world) drawSkew() time.Duration { return w.upTo(2*w.skew) - w.skew }

func (w *world) invoke(f *topology.Function, skew time.Duration, run func(*invocation)) (lived bool) {
	i := &invocation{Context: context.Background(), function: f, began: w.elapsed, skew: skew, era: w.era}
	i.deadline = w.now().Add(skew + f.Timeout - 2*time.Second)
	t := w.current
	t.invocation = i
	run(i)
	lived = w.pause() == nil
	t.invocation = nil
	return lived
}

// alive checks the running invocation against its timeout, and against the loss of the table.
func (w *world) alive() error {
	i := w.current.invocation
	if !i.dead && w.elapsed-i.began > i.function.Timeout {
		w.reach(timedOut)
		i.dead = true
	}
	if i.dead = i.dead || i.era != w.era; i.dead {
		return errKilled
	}
	return nil
}

// pause is a point between two calls: others run, and the process may stall or die.
func (w *world) pause() error {
	if err := w.alive(); err != nil {
		return err
	}
	delay := 200*time.Microsecond + w.upTo(4*time.Millisecond)
	if w.strikes(stall) {
		delay = w.between(20*time.Millisecond, 70*time.Second)
	}
	w.sleep(delay)
	if w.strikes(crash) {
		w.current.invocation.dead = true
	}
	return w.alive()
}

// permit holds the function to the access that its IAM role would have.
func (w *world) permit(call string, needs topology.Access) {
	if f := w.current.invocation.function; !f.Can(needs) {
		w.violate("%s calls %s, which its topology entry does not allow", f.Name, call)
	}
}

// read is a call that changes nothing.
func (w *world) read(call string, needs topology.Access, do func() error) error {
	w.permit(call, needs)
	if err := w.pause(); err != nil {
		return err
	} else if w.strikesIn(call, callFails) {
		return errInjected
	}
	err := do()
	if dead := w.pause(); dead != nil {
		return dead
	}
	return err
}

// write is a call of n parts that succeed or fail apart.
func (w *world) write(call string, needs topology.Access, n int, do func(part int) error) []error {
	if n == 0 {
		return nil
	}
	w.permit(call, needs)
	errs := make([]error, n)
	dead := w.pause()
	for i := 0; i < n && dead == nil; i++ {
		switch era := w.era; {
		case w.strikesIn(call, callFails):
			errs[i] = errInjected
		case w.strikes(writeLandsLate):
			errs[i] = errInjected
			w.after(w.between(time.Millisecond, 5*time.Second), func() {
				if era == w.era {
					_ = do(i) // nobody is listening
				}
			})
		default:
			if errs[i] = do(i); errors.Is(errs[i], port.ErrInvalid) {
				w.violate("%s: %v", call, errs[i])
			} else if w.strikesIn(call, replyLost) {
				errs[i] = errInjected
			}
		}
	}
	if dead = w.pause(); dead != nil {
		for i := range errs {
			errs[i] = dead
		}
	}
	return errs
}

// clock is the running process's.
type clock struct{ *world }

func (c clock) Now() time.Time {
	if c.current == nil || c.current.invocation == nil {
		return c.now()
	}
	return c.now().Add(c.current.invocation.skew)
}

func (c clock) Sleep(_ context.Context, d time.Duration) error {
	c.sleep(d)
	return c.alive()
}

// trueClock is the platform's own.
type trueClock struct{ clock }

func (c trueClock) Now() time.Time { return c.now() }

// logReader traces what handlers log, and takes a panic or an impossible item that they report as a violation.
type logReader struct{ *world }

func (logReader) Enabled(context.Context, slog.Level) bool { return true }
func (l logReader) WithAttrs([]slog.Attr) slog.Handler     { return l }
func (l logReader) WithGroup(string) slog.Handler          { return l }

func (l logReader) Handle(_ context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		err, ok := attr.Value.Any().(error)
		if !ok || errors.Is(err, errKilled) {
			continue
		}
		text := fmt.Sprint(record.Message, ": ", err)
		if errors.Is(err, store.ErrCorrupt) || strings.Contains(text, "panic") {
			l.violate("a handler logged %s", text)
		}
		l.note("logs %q", text)
	}
	return nil
}
