package gateway

import (
	"testing"

	"sluice/shared/saga"
)

func TestJSONReplies(t *testing.T) {
	for body, want := range map[string]saga.Kind{
		`{"status": "settled"}`:                           saga.Paid,
		`{"status": "pending"}`:                           saga.Accepted,
		`{"status": "rejected", "reason": "AC04"}`:        saga.Declined,
		`{"status": "returned", "returned_amount": 1050}`: saga.Return,
		`{"status": "returned", "returned_amount": 1051}`: saga.Unknown,
		`{"status": "returned", "returned_amount": -1}`:   saga.Unknown,
		`{"status": "done"}`:                              saga.Unknown,
		`<html>`:                                          saga.Unknown,
	} {
		if got := (JSON{}).Decode(samplePayment(), []byte(body)); got.Kind != want {
			t.Errorf("%s: got %+v, want kind %d", body, got, want)
		}
	}
}
