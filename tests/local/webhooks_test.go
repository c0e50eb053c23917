package local

import (
	"net/http"
	"testing"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/saga"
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
		if cursor = page.ResumeCursor; len(page.Data) != 1 || page.Data[0].Data.ID != id || page.NextCursor != nil {
			t.Fatalf("got %+v, want only the event of %s", page, id)
		}
	}
}
