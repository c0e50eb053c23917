package local

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/webhook"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func undelivered(s *e2e.Session) []api.WebhookDelivery {
	deliveries, err := apiclient.All[api.WebhookDelivery](s.Context(), s.Client, "/v1/webhook_deliveries", nil, 0)
	s.Must(err)
	return deliveries
}

func TestAFailedWebhookIsRetriedAcrossARestart(t *testing.T) {
	t.Parallel()
	options := harness.Options(t)
	server := harness.Start(t, options)
	s := server.Session(t, "acme")
	account := s.Account(100)
	hook := s.Hook(account, func(earlier []e2e.Received) int {
		return []int{http.StatusFound, http.StatusInternalServerError, http.StatusOK}[min(len(earlier), 2)]
	})
	s.Ends(e2e.Request(account, 100), saga.Settled, "")
	s.Eventually("the first failure is listed", func() bool { return len(undelivered(s)) == 1 })
	server.Stop(t)

	s = harness.Start(t, options).Session(t, "acme")
	s.Eventually("the retry fails too", func() bool { return undelivered(s)[0].Problem == "the endpoint answered 500" })
	s.Must(s.Post(t.Context(), "/v1/webhook_endpoints/"+hook.ID+"/redeliver", "", nil, nil))
	tries := hook.Await(s, 3)
	s.Eventually("nothing is undelivered", func() bool { return len(undelivered(s)) == 0 })
	if tries[0].ID != tries[2].ID || !tries[2].SignedWith(hook.Secret) || tries[2].Data.Status != saga.Settled {
		t.Errorf("the tries were %+v", tries)
	}
}

func TestEveryEventReachesItsEndpointThroughARebuild(t *testing.T) {
	t.Parallel()
	for name, queuesLost := range map[string]bool{"with the queues": false, "without them": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := harness.Options(t)
			running := harness.Start(t, options)
			s := running.Session(t, "acme")
			account := s.Account(1000)
			var status atomic.Int64
			hook := s.Hook(account, func([]e2e.Received) int { return int(status.Load()) })
			send := func(answer int64, waiting int) string {
				status.Store(answer)
				id := s.Ends(e2e.Request(account, 100), saga.Settled, "").ID
				s.Must(running.Engine.Drain(t.Context()))
				if len(undelivered(s)) != waiting {
					t.Fatalf("undelivered: %+v", undelivered(s))
				}
				return id
			}
			delivered := send(http.StatusOK, 0)
			send(http.StatusInternalServerError, 1) // and then delivered by a retry, which nothing may repeat
			status.Store(http.StatusOK)
			s.Must(s.Post(t.Context(), "/v1/webhook_endpoints/"+hook.ID+"/redeliver", "", nil, nil))
			scheduled := s.Ends(e2e.Request(account, 100, nextWeek), saga.Scheduled, "").ID
			s.Must(running.Engine.Drain(t.Context()))
			failed := send(http.StatusInternalServerError, 1)
			running.Stop(t)
			whileStopped(t, options, func(s *store.Store) { // an event that nothing has tried to deliver
				_, err := s.ApplyOne(t.Context(), "acme", saga.Input{Transfer: scheduled, Kind: saga.Cancel})
				harness.Must(t, err)
			})

			want := []string{failed + " transfer.settled", scheduled + " transfer.cancelled"}
			options, _ = harness.Rebuilt(t, options)
			if queuesLost {
				s.Must(os.RemoveAll(filepath.Join(options.Dir, embedded.StateDir)))
				want = append(want, delivered+" transfer.settled", scheduled+" transfer.scheduled")
				options, _ = harness.Rebuilt(t, options)
			}
			status.Store(http.StatusOK)
			before := len(hook.Await(s, 0))
			for range 2 { // the second rebuild finds nothing owed
				options, _ = harness.Rebuilt(t, options)
				running = harness.Start(t, options)
				s = running.Session(t, "acme")
				s.Eventually("nothing is undelivered", func() bool { return len(undelivered(s)) == 0 })
				harness.Sound(t, running.Store)
				running.Stop(t)
			}
			var got []string
			for _, r := range hook.Await(s, before+len(want))[before:] {
				got = append(got, r.Data.ID+" "+r.Type)
			}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Errorf("the endpoint then heard %q, want %q", got, want)
			}
		})
	}
}

func TestARefusedEndpointLeavesNoSecret(t *testing.T) {
	t.Parallel()
	running := harness.Start(t, harness.Options(t))
	s := running.Session(t, "acme")
	add := func() error {
		return s.Post(t.Context(), "/v1/webhook_endpoints", "", api.NewWebhookEndpoint{URL: running.Server.URL}, nil)
	}
	stored := func() (count int) {
		s.Must(running.Store.Keys.Scan(t.Context(), func(items []port.Item) error { count += len(items); return nil }))
		return count
	}
	for range webhook.MaxEndpoints {
		s.Must(add())
	}
	before := stored()
	s.Refused(add(), http.StatusConflict, "ten")
	if stored() != before {
		t.Errorf("the key table grew from %d items to %d", before, stored())
	}
}

func TestAnEndpointThatIsGoneIsDisabled(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Options(t)).Session(t, "acme")
	account := s.Account(100)
	s.Hook(account, func([]e2e.Received) int { return http.StatusGone })
	s.Ends(e2e.Request(account, 100), saga.Settled, "")
	s.Eventually("it is disabled", func() bool {
		endpoints, err := apiclient.All[api.WebhookEndpoint](t.Context(), s.Client, "/v1/webhook_endpoints", nil, 0)
		s.Must(err)
		return endpoints[0].Disabled && endpoints[0].Secret == ""
	})
}

func TestPollingFromTheResumeCursorSeesOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Options(t)).Session(t, "acme")
	account, cursor := s.Account(300), ""
	for range 3 {
		id := s.Ends(e2e.Request(account, 100), saga.Settled, "").ID
		var page api.Events
		s.Must(s.Get(t.Context(), "/v1/events?cursor="+cursor, &page))
		cursor = page.ResumeCursor
		if len(page.Data) != 1 || page.Data[0].Data.ID != id || page.NextCursor != nil {
			t.Fatalf("got %+v, want only the event of %s", page, id)
		}
	}
}
