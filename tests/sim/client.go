package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/functions/api"
	"sluice/shared/store"
	"sluice/shared/topology"
)

// frontDoor is the API. Registering its routes costs more than a whole run, so one handler serves every run,
// and the store behind it is replaced for each new run and after each crash.
type frontDoor struct {
	function topology.Function
	store    store.Store
	handler  http.Handler
}

var theFrontDoor = frontDoor{function: topology.Named(topology.API)}
var registerRoutes sync.Once

func openFrontDoor(w *world) *frontDoor {
	door := &theFrontDoor
	door.store = *store.New(w.platform)
	registerRoutes.Do(func() { door.handler = api.New(&door.store) })
	return door
}

type object = map[string]any

// caller is who makes a request, as its headers.
type caller map[string]string

func (b *bank) as(person int) caller { return caller{"Authorization": "Bearer " + b.keys[person]} }

func (c caller) with(header, value string) caller {
	c[header] = value
	return c
}

func (c caller) keyed(key string) caller { return c.with("Idempotency-Key", key) }

// reply is what a client hears. Its status is zero if it heard nothing.
type reply struct {
	route    string
	status   int
	replayed bool
	body     []byte
}

func (r reply) definite() bool {
	return r.status != 0 && r.status != http.StatusServiceUnavailable && r.status != http.StatusTooManyRequests
}

func (r reply) ok() bool { return r.status/100 == 2 }

func (w *world) decode(r reply, into any) { w.must(r.route, json.Unmarshal(r.body, into)) }

// request makes one request. The route is "METHOD /path", and the body is bytes or is sent as JSON.
func (w *world) request(who caller, route string, body any) reply {
	if w.rebuilding {
		return reply{route: route}
	}
	data, raw := body.([]byte)
	if !raw && body != nil {
		var err error
		data, err = json.Marshal(body)
		w.must(route, err)
	}
	method, target, _ := strings.Cut(route, " ")
	recorder := httptest.NewRecorder()
	lived := w.invoke(&w.api.function, w.drawSkew(), func(ctx *invocation) {
		request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(data))
		w.must(route, err)
		for header, value := range who {
			request.Header.Set(header, value)
		}
		w.api.handler.ServeHTTP(recorder, request)
	})
	if !lived {
		w.api.store = *store.New(w.platform)
	}
	r := reply{route: route}
	if lived && !w.strikesIn("reply", replyLost) {
		r = reply{route, recorder.Code, recorder.Header().Get("Idempotent-Replayed") == "true", recorder.Body.Bytes()}
	}
	if w.trace != nil {
		w.note("%s %.200s: %d %.300s", route, data, r.status, bytes.TrimSpace(r.body))
	}
	return r
}

// insist repeats a request until it has a definite answer.
func (w *world) insist(who caller, route string, body any) reply {
	for calmTries := 0; ; {
		r := w.request(who, route, body)
		if r.definite() {
			return r
		} else if w.weather == (weather{}) {
			calmTries++
		}
		if calmTries > 10 {
			w.violate("%s is never answered: %s", route, r.body)
		}
		w.sleep(w.between(time.Millisecond, 30*time.Second))
		w.awaitTable()
	}
}

// expect allows the given answers, or none.
func (w *world) expect(r reply, statuses ...int) reply {
	if r.definite() && !slices.Contains(statuses, r.status) {
		w.violate("%s answered %d, not one of %v: %s", r.route, r.status, statuses, r.body)
	}
	return r
}

// listAll reads a whole list.
func listAll[T any](w *world, who caller, path string) (all []T) {
	for cursor := ""; ; {
		var page struct {
			Data []T
			Next *string `json:"next_cursor"`
		}
		w.decode(w.expect(w.insist(who, fmt.Sprint("GET ", path, cursor), nil), http.StatusOK), &page)
		all = append(all, page.Data...)
		if page.Next == nil {
			return all
		}
		cursor = "&cursor=" + *page.Next
	}
}
