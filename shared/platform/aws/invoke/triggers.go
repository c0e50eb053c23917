package invoke

import (
	"context"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/awslabs/aws-lambda-go-api-proxy/core"

	"sluice/shared/port"
)

// ServeStream serves a Kinesis mapping that reports batch item failures.
func (f *Function) ServeStream(handler port.StreamHandler) { Serve(f, f.OnStream(handler)) }

// StreamEvent leaves the data as text: events.KinesisEvent would fail a whole batch for one bad record.
type StreamEvent struct{ Records []StreamRecord }

// StreamRecord is one record of a StreamEvent.
type StreamRecord struct {
	Kinesis struct{ Data, SequenceNumber string }
}

// busyBatch is the bytes of several transfers' events. A shard that brings so many at once is worth waiting for:
// in a larger batch more verdicts share a write, and more commands a message.
const busyBatch = 4000

// OnStream is the Lambda handler of ServeStream.
func (f *Function) OnStream(handler port.StreamHandler) func(context.Context, StreamEvent) (events.KinesisEventResponse, error) {
	return func(ctx context.Context, event StreamEvent) (events.KinesisEventResponse, error) {
		records, size, began := make([][]byte, len(event.Records)), 0, time.Now()
		for i, record := range event.Records {
			var err error
			if records[i], err = base64.StdEncoding.DecodeString(record.Kinesis.Data); err != nil {
				records[i] = []byte(record.Kinesis.Data) // for the handler to quarantine
			}
			size += len(records[i])
		}
		response := events.KinesisEventResponse{BatchItemFailures: []events.KinesisBatchItemFailure{}}
		done, err := handler(ctx, records)
		if err == nil {
			if size >= busyBatch && len(records) < f.entry.Batch { // a full batch means a backlog
				_ = f.Platform.Clock.Sleep(ctx, f.entry.Linger-time.Since(began)) // the work is done either way
			}
			return response, nil
		}
		// Lambda's own error metric does not count a partial response.
		f.Platform.Metrics.Count(port.Errors, "", 1)
		f.Platform.Logger.Error("a batch was left unfinished", "done", done, "records", len(records), "error", err)
		if done < len(records) {
			response.BatchItemFailures = append(response.BatchItemFailures,
				events.KinesisBatchItemFailure{ItemIdentifier: event.Records[done].Kinesis.SequenceNumber})
		}
		return response, nil
	}
}

// deliverer is what queue.Attach provides. Naming its type would link SQS into every function.
type deliverer interface {
	Deliver(context.Context, events.SQSEvent, port.QueueHandler) (events.SQSEventResponse, error)
}

// ServeQueue serves SQS FIFO mappings that report batch item failures. It needs queue.Attach.
func (f *Function) ServeQueue(handler port.QueueHandler) { Serve(f, f.OnQueue(handler)) }

// OnQueue is the Lambda handler of ServeQueue.
func (f *Function) OnQueue(handler port.QueueHandler) func(context.Context, events.SQSEvent) (events.SQSEventResponse, error) {
	queues := f.Platform.Queues.(deliverer)
	return func(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
		return queues.Deliver(ctx, event, handler)
	}
}

// ServeSchedule runs a job at each event.
func (f *Function) ServeSchedule(job port.Job) {
	Serve(f, func(ctx context.Context, _ struct{}) (struct{}, error) { return struct{}{}, job(ctx) })
}

// ServeRequests serves a REST API's proxy integration.
func (f *Function) ServeRequests(handler http.Handler) { Serve(f, OnRequest(handler)) }

const malformedRequest = `{"title":"Bad Request","status":400,"detail":"The request's path or body is malformed."}`

// OnRequest is the Lambda handler of ServeRequests.
func OnRequest(handler http.Handler) func(context.Context, events.APIGatewayProxyRequest) (events.APIGatewayProxyResponse, error) {
	return func(ctx context.Context, event events.APIGatewayProxyRequest) (events.APIGatewayProxyResponse, error) {
		w := core.NewProxyResponseWriter()
		w.WriteHeader(http.StatusOK) // net/http's default, which this writer lacks; a later call replaces it
		if request, err := new(core.RequestAccessor).EventToRequestWithContext(ctx, event); err == nil {
			handler.ServeHTTP(w, request)
		} else {
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(http.StatusBadRequest)
			_, _ = w.Write([]byte(malformedRequest)) // to memory
		}
		return w.GetProxyResponse()
	}
}
