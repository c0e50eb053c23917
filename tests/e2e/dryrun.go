package e2e

import (
	"net/http"
	"reflect"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

// WouldEnd makes a dry run, and checks its outcome and reason code.
func (s *Session) WouldEnd(request payment.Request, outcome, code string) (dry api.DryRun) {
	s.Helper()
	s.Must(s.Post(s.Context(), "/v1/transfers/dry-run", "", request, &dry))
	if dry.Outcome != outcome || (dry.Reason == nil) != (code == "") || code != "" && dry.Reason.Code != code {
		s.Errorf("the dry run says %s %v, want %s %s", dry.Outcome, dry.Reason, outcome, code)
	}
	return dry
}

var _ = add("a dry run says what the steps would, and screens only for a reviewer", func(s *Session) {
	account := s.Account(500_000)
	fraudulent := func(r *payment.Request) { r.Channel, r.Rail = "mobile", "wire" }
	s.WouldEnd(Request(account, 500_000), api.WouldProceed, "")
	s.WouldEnd(Request(account, 500_001), api.WouldReject, saga.CodeNoFunds)
	s.WouldEnd(Request(Unique("missing"), 1), api.WouldReject, saga.CodeNotEntitled)
	s.WouldEnd(Request(account, 100_001, func(r *payment.Request) { r.Channel = "mobile" }), api.WouldReject, saga.CodeOverTransfer)
	s.WouldEnd(Request(account, 200_001, fraudulent), api.WouldReject, saga.CodeFraud)
	s.WouldEnd(Request(account, 1, Listed()), api.WouldReview, saga.CodeSanctions)
	s.Refused(s.Post(s.Context(), "/v1/transfers/dry-run", "", Request(account, 1, func(r *payment.Request) { r.Payee.IBAN += "1" }), nil),
		http.StatusUnprocessableEntity, "iban")
	s.Balance(account, 500_000, 0)

	var key api.IssuedKey
	s.Must(s.Post(s.Context(), "/v1/keys", "", map[string]any{"holder": "Checkout", "roles": []access.Role{access.Payments}}, &key))
	payer := s.WithKey(key.Key)
	if hit, clean := payer.WouldEnd(Request(account, 200_001, Listed(), fraudulent), api.WouldProceed, ""),
		payer.WouldEnd(Request(account, 1), api.WouldProceed, ""); !reflect.DeepEqual(hit, clean) {
		s.Errorf("a payer can tell %+v from %+v", hit, clean)
	}
})
