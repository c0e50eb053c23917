package reference

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"sluice/shared/bank"
)

const (
	// maxTries of a callback span about three days.
	maxTries  = 18
	tickEvery = 20 * time.Millisecond
)

// task is something that the bank will do later.
type task struct {
	due time.Time
	do  func(context.Context)
}

// plan needs the lock.
func (b *Bank) plan(after time.Duration, do func(context.Context)) {
	b.agenda = append(b.agenda, task{b.options.Clock.Now().Add(after), do})
}

// Tick does what has fallen due, in the order planned, and reports how much is still to come.
func (b *Bank) Tick(ctx context.Context) (planned int) {
	now := b.options.Clock.Now()
	var due []task
	b.mu.Lock()
	b.agenda = slices.DeleteFunc(b.agenda, func(t task) bool {
		if t.due.After(now) {
			return false
		}
		due = append(due, t)
		return true
	})
	b.mu.Unlock()
	for _, t := range due {
		t.do(ctx)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.agenda)
}

// Run ticks until ctx ends.
func (b *Bank) Run(ctx context.Context) {
	for b.options.Clock.Sleep(ctx, tickEvery) == nil {
		b.Tick(ctx)
	}
}

// message is a callback. Each try is signed afresh.
type message struct {
	id, path, contentType string
	body                  []byte
}

func (b *Bank) send(ctx context.Context, m message, tries int) {
	if b.options.Send == nil {
		return
	}
	status := 0
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.path, bytes.NewReader(m.body))
	if err == nil {
		request.Header, err = bank.Sign(b.options.Secret, m.id, b.options.Clock.Now(), m.body)
	}
	if err == nil {
		request.Header.Set("Content-Type", m.contentType)
		status, err = b.options.Send(request)
	}
	if failed := err != nil || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError; failed && tries < maxTries {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.plan(time.Second<<tries, func(ctx context.Context) { b.send(ctx, m, tries+1) })
	}
}

// SendTo is an Options.Send that posts to the Sluice at a URL.
func SendTo(sluiceURL string) func(*http.Request) (int, error) {
	client := &http.Client{Timeout: 30 * time.Second}
	return func(callback *http.Request) (int, error) {
		// Only the path is taken from the request that named it, so a callback can go nowhere else.
		target, err := url.JoinPath(sluiceURL, callback.URL.Path)
		if err == nil {
			callback.URL, err = url.Parse(target)
		}
		if err != nil {
			return 0, err
		}
		callback.Host = ""
		response, err := client.Do(callback)
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}
}
