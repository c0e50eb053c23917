package e2e

import (
	"net/http"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/exception"
	"sluice/shared/saga"
	"sluice/shared/topology"
)

// Operator uses the operator's key, acting on the session's tenant.
func (s *Session) Operator() *Session {
	operator := s.WithKey(s.Credentials.Operator)
	operator.Tenant = s.tenant
	return operator
}

// Exceptions waits until an account has so many.
func (s *Session) Exceptions(account string, count int) (found []api.Exception) {
	s.Helper()
	s.Eventually("the exceptions are listed", func() bool {
		var err error
		found, err = apiclient.All[api.Exception](s.Context(), s.Client, "/v1/exceptions", map[string][]string{"account": {account}}, 0)
		s.Must(err)
		return len(found) == count
	})
	return found
}

var _ = add("stalled transfers are listed, replayed by filter and resolved", func(s *Session) {
	account := s.Account(1000)
	var ids []string
	for _, amount := range []int64{100, 200} {
		sent, err := s.Send(s.Context(), Request(account, amount, Reference("simulate:stall")))
		s.Must(err)
		ids = append(ids, sent.ID)
	}
	if x := s.Operator().Exceptions(account, 2)[0]; x.ID != ids[1] || x.Cause != saga.CauseUnknown || x.Step != topology.Gateway || !x.Held || !x.InDoubt {
		s.Errorf("the newest exception is %+v", x)
	}
	s.Target.Session(s.T, "globex").Exceptions(account, 0)
	for _, preview := range []string{"true", "false"} {
		s.Rests(ids[1], saga.Stalled, saga.CauseUnknown)
		var page apiclient.List[api.Exception]
		s.Must(s.Post(s.Context(), "/v1/exceptions/replay?min_amount=101&account="+account+"&preview="+preview, "", nil, &page))
		if len(page.Data) != 1 || page.Data[0].ID != ids[1] {
			s.Fatalf("with preview=%s the replay took %+v", preview, page.Data)
		}
	}
	s.Rests(ids[1], saga.Settled, "")

	s.Refused(s.Act(ids[0], "resolve", api.Resolution{Outcome: saga.Rejected, Note: " "}), http.StatusUnprocessableEntity, "note")
	s.Refused(s.Act(ids[1], "resolve", api.Resolution{Outcome: saga.Rejected, Note: "Too late."}), http.StatusConflict)
	s.Must(s.Operator().Act(ids[0], "resolve", api.Resolution{Outcome: saga.Rejected, Note: "It is not on the bank's statement."}))
	s.Rests(ids[0], saga.Rejected, saga.CodeNarrative)
	s.Balance(account, 800, 0)
	s.Exceptions(account, 0)
})

var _ = add("a return is booked once, and never for more than was paid", func(s *Session) {
	account := s.Account(1000)
	id := s.Ends(Request(account, 600), saga.Settled, "").ID
	s.Refused(s.Act(id, "return", api.Return{Reason: "AC04", Amount: 601}), http.StatusConflict, "exceed")
	s.Refused(s.Act(id, "return", api.Return{Reason: "AC04", Amount: 5, Currency: "JPY"}), http.StatusUnprocessableEntity, "EUR")
	for range 2 {
		s.Must(s.Act(id, "return", api.Return{Reason: "ac04", Amount: 550}))
	}
	s.Rests(id, saga.Returned, "AC04")
	s.Balance(account, 950, 0)
})

var _ = add("queues are counted, and only the operator sees the quarantine", func(s *Session) {
	depths, err := apiclient.All[api.QueueDepth](s.Context(), s.Client, "/v1/queues", nil, 0)
	s.Must(err)
	if len(depths) != len(topology.With(topology.OnQueue)) || depths[0].Waiting == nil {
		s.Errorf("the queues are %+v", depths)
	}
	s.Must(s.Get(s.Context(), "/v1/queues/gateway/dead-letters", nil))
	s.Refused(s.Get(s.Context(), "/v1/queues/sweeper/dead-letters", nil), http.StatusNotFound, "gateway")
	s.Refused(s.Get(s.Context(), "/v1/quarantine", nil), http.StatusForbidden)
	_, err = apiclient.All[exception.SetAside](s.Context(), s.Operator().Client, "/v1/quarantine", nil, 0)
	s.Must(err)
})
