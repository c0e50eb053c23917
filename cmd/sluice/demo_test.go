package main

import (
	"log/slog"
	"strings"
	"testing"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/batch"
	"sluice/tests/harness"
)

func TestDemoTrafficGivesEveryTenantABatchAndAReviewThatItsPeopleCanApprove(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t))
	var warnings strings.Builder
	stop, err := startTraffic(t.Context(), server.Target.URL, server.Target.Credentials, slog.New(slog.NewTextHandler(&warnings, nil)))
	harness.Must(t, err)
	defer func() {
		stop()
		if warnings.Len() > 0 {
			t.Error(warnings.String())
		}
	}()
	for _, business := range demoBusinesses {
		s := server.Session(t, business.tenant)
		var cases []api.Case
		s.Eventually(business.tenant+" has a review and a finished batch", func() bool {
			cases, err = apiclient.All[api.Case](t.Context(), s.Client, "/v1/reviews", nil, 0)
			s.Must(err)
			batches, err := apiclient.All[batch.View](t.Context(), s.Client, "/v1/batches", nil, 0)
			s.Must(err)
			return len(cases) > 0 && len(batches) == 1 && batches[0].Done && batches[0].Count == demoBatchLines
		})
		s.Must(s.Decide(cases[0].ID, "approve"))
		s.Must(s.Person(1).Decide(cases[0].ID, "approve"))
	}
}
