package gateway

import (
	"encoding/json"

	"sluice/shared/saga"
)

// Status is the JSON protocol's reply.
type Status struct {
	Status    string `json:"status" enum:"settled,pending,rejected,returned"`
	Reason    string `json:"reason,omitempty" doc:"A code of up to 12 characters, such as AC04. Longer text is kept as a sealed note."`
	Reference string `json:"reference,omitempty"`
	// Named apart from amount, which a gateway may echo.
	ReturnedAmount int64 `json:"returned_amount,omitempty" minimum:"0" doc:"Of a return, in minor units. Omitted: all of it."`
}

var statusKinds = map[string]saga.Kind{"settled": saga.Paid, "pending": saga.Accepted, "rejected": saga.Declined, "returned": saga.Return}

// Answer reads the status. One that the protocol does not have is an unknown outcome.
func (s Status) Answer() Answer {
	kind, ok := statusKinds[s.Status]
	if !ok {
		return Answer{Kind: saga.Unknown, Reason: "the gateway's reply has no status that Sluice knows"}
	}
	return Answer{Kind: kind, Reason: s.Reason, Reference: s.Reference, Amount: s.ReturnedAmount}
}

// JSON is the default Format.
type JSON struct{}

func (JSON) Encode(p Payment) (string, []byte, error) {
	body, err := json.Marshal(p.Order)
	return "application/json", body, err
}

func (JSON) Decode(p Payment, body []byte) Answer {
	var status Status
	if err := json.Unmarshal(body, &status); err != nil {
		return Answer{Kind: saga.Unknown, Reason: "the gateway's reply is not the JSON expected"}
	}
	answer := status.Answer()
	if !answer.Fits(p.Transfer) {
		return Answer{Kind: saga.Unknown, Reason: "the gateway's return is of an impossible amount"}
	}
	return answer
}
