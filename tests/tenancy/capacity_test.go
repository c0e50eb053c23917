package tenancy

import (
	"net/http"
	"testing"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

func TestAFullBacklogRefusesOnlyNewTransfers(t *testing.T) {
	t.Parallel()
	gateway := newGatedGateway(t)
	server := harness.Start(t, harness.Options(t, sandbox("busy", gateway.line(), "max_backlog: 5"), sandbox("quiet", "max_backlog: 1")))
	s, quiet := server.Session(t, "busy"), server.Session(t, "quiet")
	account := s.Account(100)
	submit := func(key string) (apiclient.Reply, error) {
		return s.Do(t.Context(), apiclient.Request{Method: http.MethodPost, Path: "/v1/transfers", IdempotencyKey: key, Body: e2e.Request(account, 1)}, nil)
	}
	_, err := submit("first")
	s.Must(err)
	ids := sendMany(s, account, 4)

	reply, err := submit("sixth")
	s.Refused(err, http.StatusTooManyRequests, "max_backlog")
	if reply.Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	if reply, err = submit("first"); err != nil || reply.Header.Get("Idempotent-Replayed") != "true" {
		t.Errorf("a repeat got %v, %v", reply, err)
	}
	for quietAccount, n := quiet.Account(100), 0; n < 5; n++ { // finished transfers take up no room
		quiet.Ends(e2e.Request(quietAccount, 1), saga.Settled, "")
	}
	s.Eventually("the status shows the backlog", func() bool {
		status := get[api.TenantStatus](s, "/v1/status")
		return status.Backlog == 5 && !status.OldestUnfinished.IsZero() && *status.Throttled == 1
	})
	if all := list[api.TenantStatus](operatorOf(s, ""), "/v1/operator/tenants"); len(all) != 2 || all[0].Backlog != 5 || *all[1].Throttled != 0 {
		t.Errorf("the operator sees %+v", all)
	}

	gateway.Open()
	for _, id := range ids {
		s.Rests(id, saga.Settled, "")
	}
	if reply, err = submit("sixth"); err != nil || reply.Header.Get("Idempotent-Replayed") != "" {
		t.Errorf("with room again, the refused transfer got %v, %v", reply, err)
	}
}

// On AWS no process sees every request, so the API goes by the sweeper's count.
func TestAnAPIOfManyProcessesGoesByTheStoredBacklog(t *testing.T) {
	t.Parallel()
	gateway := newGatedGateway(t)
	server := harness.Start(t, harness.Options(t, sandbox("busy", gateway.line(), "max_backlog: 2")))
	s := server.Session(t, "busy")
	account := s.Account(100)
	sendMany(s, account, 2)
	s.Eventually("the sweeper has counted", func() bool { return get[api.TenantStatus](s, "/v1/status").Backlog == 2 })

	platform := server.Engine.Platform
	platform.OneProcess = false
	_, err := throughAPI(s, platform).Send(t.Context(), e2e.Request(account, 1))
	s.Refused(err, http.StatusTooManyRequests, "max_backlog")
}

func TestCapsBoundTheCallsThatAGatewaySees(t *testing.T) {
	t.Parallel()
	for name, isolation := range map[string]string{"dedicated": "", "pooled": "isolation: pooled\ntier: medium"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const limit, count = 3, 40
			gateway := newGatedGateway(t)
			s := harness.Start(t, harness.Options(t, sandbox("acme", gateway.line(), "concurrency: {gateway: 3}", isolation))).Session(t, "acme")
			ids := sendMany(s, s.Account(count), count)
			gateway.await(s, limit)
			gateway.Open()
			for _, id := range ids {
				s.Rests(id, saga.Settled, "")
			}
			if _, worst := gateway.count(0); worst != limit || len(gateway.Paid(t)) != count {
				t.Errorf("the gateway saw %d calls at once, and paid %d", worst, len(gateway.Paid(t)))
			}
		})
	}
}

func TestAStalledGatewayLeavesItsPoolFree(t *testing.T) {
	t.Parallel()
	const pooled = "isolation: pooled\ntier: medium"
	gateway := newGatedGateway(t)
	server := harness.Start(t, harness.Options(t, sandbox("stuck", pooled, gateway.line(), "concurrency: {gateway: 100}"), sandbox("quiet", pooled)))
	stuck, quiet := server.Session(t, "stuck"), server.Session(t, "quiet")
	sendMany(stuck, stuck.Account(100), 60)
	gateway.await(stuck, 4)
	for account, n := quiet.Account(100), 0; n < 10; n++ {
		quiet.Ends(e2e.Request(account, 1), saga.Settled, "")
	}
	if ended := gateway.ended.Load(); ended > 0 {
		t.Errorf("the quiet tenant waited until %d of its neighbour's calls had timed out", ended)
	}
}
