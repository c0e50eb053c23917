package bucket

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
)

// Failures is port.Failures over the bucket to which Lambda's stream mappings write.
type Failures struct {
	port.Blobs
	Stage names.Stage
}

// invocation is the object that Lambda writes.
type invocation struct {
	RequestContext struct{ FunctionArn string }
	Timestamp      time.Time
	Payload        json.RawMessage
}

// Read implements port.Failures.
func (f Failures) Read(ctx context.Context, name string) (batch port.FailedBatch, err error) {
	object, err := port.ReadBlob(ctx, f.Blobs, name)
	if err != nil {
		return batch, err
	}
	var failed invocation
	var event struct {
		Records []struct{ Kinesis struct{ Data []byte } }
	}
	if err = json.Unmarshal(object, &failed); err == nil {
		// Lambda writes the event as a JSON string, and LocalStack as an object.
		if text := ""; json.Unmarshal(failed.Payload, &text) == nil {
			failed.Payload = []byte(text)
		}
		err = json.Unmarshal(failed.Payload, &event)
	}
	if err != nil || len(event.Records) == 0 {
		return batch, fmt.Errorf("%w: %s holds no batch of the log", port.ErrInvalid, name)
	}
	_, function, _ := strings.Cut(failed.RequestContext.FunctionArn, ":function:"+f.Stage.Prefix())
	batch.Function, _, _ = strings.Cut(function, ":")
	batch.At = failed.Timestamp
	for _, record := range event.Records {
		batch.Records = append(batch.Records, record.Kinesis.Data)
	}
	return batch, nil
}
