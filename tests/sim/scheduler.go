package sim

import (
	"container/heap"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"time"
)

// task is a coroutine. Exactly one runs at a time, until it sleeps.
type task struct {
	name       string
	invocation *invocation // the handler that it is inside, if any
	body       func()
	resume     func() (struct{}, bool)
	stop       func()
	yield      func(struct{}) bool
}

type wakeUp struct {
	at       time.Duration
	sequence int
	task     *task
	action   func()
}

type agenda []wakeUp

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].sequence < a[j].sequence
}
func (a *agenda) Push(x any) { *a = append(*a, x.(wakeUp)) }
func (a *agenda) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil
}

// scheduler runs tasks and actions in order of a fake time, which jumps to whatever is next.
type scheduler struct {
	elapsed  time.Duration
	agenda   agenda
	sequence int
	current  *task
	tasks    []*task
	idle     []*task // kept for their stacks, which are dear to grow
	over     bool
}

var errOver = errors.New("the simulation is over")

func (s *scheduler) plan(delay time.Duration, t *task, action func()) {
	s.sequence++
	s.agenda = append(s.agenda, wakeUp{s.elapsed + delay, s.sequence, t, action})
	heap.Fix(&s.agenda, len(s.agenda)-1)
}

// after runs an action, which must not sleep.
func (s *scheduler) after(delay time.Duration, action func()) { s.plan(delay, nil, action) }

// spawn starts a task.
func (s *scheduler) spawn(name string, delay time.Duration, body func()) {
	s.after(delay, func() {
		t := s.spare()
		t.name, t.body = name, body
		s.enter(t)
	})
}

func (s *scheduler) spare() *task {
	if n := len(s.idle) - 1; n >= 0 {
		t := s.idle[n]
		s.idle = s.idle[:n]
		return t
	}
	t := &task{}
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			// The stack would be lost on the way out of the coroutine. Once over, a panic is only the unwinding.
			if cause := recover(); cause != nil && !s.over {
				panic(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
			}
		}()
		for t.yield = yield; ; {
			t.body()
			s.idle = append(s.idle, t)
			if !yield(struct{}{}) {
				return
			}
		}
	})
	s.tasks = append(s.tasks, t)
	return t
}

func (s *scheduler) enter(t *task) {
	s.current = t
	t.resume()
	s.current = nil
}

// sleep lets everything that is due sooner run first.
func (s *scheduler) sleep(d time.Duration) {
	if s.over {
		panic(errOver)
	}
	if len(s.agenda) == 0 || s.elapsed+d < s.agenda[0].at {
		s.elapsed += d
		return
	}
	t := s.current
	s.plan(d, t, nil)
	if !t.yield(struct{}{}) {
		panic(errOver)
	}
}

// run goes on until something sets over, and then unwinds every task.
func (s *scheduler) run() {
	defer func() {
		s.over = true
		for _, s.current = range s.tasks {
			s.current.stop()
		}
	}()
	for !s.over && len(s.agenda) > 0 {
		next := s.agenda[0]
		heap.Pop(&s.agenda)
		s.elapsed = next.at
		if next.task != nil {
			s.enter(next.task)
		} else {
			next.action()
		}
	}
}
