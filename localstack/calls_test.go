package localstack

import (
	"encoding/json"
	"testing"
)

func TestDeniedJudgesAsIAMDoes(t *testing.T) {
	const policy = `[
		{"Effect": "Allow", "Action": ["sqs:SendMessage", "sqs:Get*"], "Resource": "queue/limits-*"},
		{"Effect": "Deny", "Action": "sqs:*", "Resource": "queue/limits-secret"},
		{"Effect": "Allow", "Action": "kms:Decrypt", "Resource": "key", "Condition": {"StringEquals": {"kms:ViaService": ["s3"]}}},
		{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*", "Condition": {"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}}},
		{"Effect": "Allow", "NotAction": "iam:*", "Resource": "table.x"}
	]`
	var statements []Statement
	if err := json.Unmarshal([]byte(policy), &statements); err != nil {
		t.Fatal(err)
	}
	for call, allowed := range map[Call]bool{
		{Action: "sqs:SendMessage", Resource: "queue/limits-acme"}:        true,
		{Action: "sqs:GetQueueAttributes", Resource: "queue/limits-acme"}: true,
		{Action: "sqs:DeleteMessage", Resource: "queue/limits-acme"}:      false,
		{Action: "sqs:SendMessage", Resource: "queue/fraud-acme"}:         false,
		{Action: "sqs:SendMessage", Resource: "queue/limits-secret"}:      false,
		{Action: "sqs:SendMessage", Resource: "*"}:                        false,
		{Action: "kms:Decrypt", Resource: "key", Via: "s3"}:               true,
		{Action: "kms:Decrypt", Resource: "key", Via: "sqs"}:              false,
		{Action: "kms:Decrypt", Resource: "key"}:                          false,
		{Action: "kms:Decrypt", Resource: "key2", Via: "s3"}:              false,
		{Action: "s3:GetObject", Resource: "bucket/name"}:                 false,
		{Action: "dynamodb:Query", Resource: "table.x"}:                   false,
	} {
		if denied := (Usage{[]Call{call}, statements}).Denied(); (len(denied) == 0) != allowed {
			t.Errorf("%+v: denied %v, want allowed = %v", call, denied, allowed)
		}
	}
}
