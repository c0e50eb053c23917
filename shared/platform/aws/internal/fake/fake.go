// Package fake answers the real SDK's requests from a function, in memory, so that a test can inject
// the faults that LocalStack never has. It works inside a synctest bubble, where backoff takes no time.
package fake

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"

	"sluice/shared/platform/aws/deployment"
	"sluice/shared/port"
)

// Object is a JSON object.
type Object = map[string]any

// Fault is an error reply.
type Fault struct {
	Code   string
	Status int    // 400 unless set
	Fields Object // the rest of the body
}

// Answers that are not replies.
type (
	// Lost resets the connection.
	Lost struct{}
	// Hang waits for the caller to give up.
	Hang struct{}
)

// Service answers an operation of a JSON-protocol service with a reply to encode, a Fault, Lost or Hang.
// Requests arrive concurrently, decoded into In.
type Service[In any] func(operation string, in In) any

// Do implements aws.HTTPClient.
func (s Service[In]) Do(r *http.Request) (*http.Response, error) {
	var in In
	body, err := io.ReadAll(r.Body)
	if err = cmp.Or(err, json.Unmarshal(body, &in)); err != nil {
		return nil, err
	}
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	w := httptest.NewRecorder()
	reply := s(operation, in)
	switch fault := reply.(type) {
	case Lost:
		return nil, syscall.ECONNRESET
	case Hang:
		<-r.Context().Done()
		return nil, r.Context().Err()
	case Fault:
		w.Header().Set("X-Amzn-ErrorType", fault.Code)
		w.WriteHeader(cmp.Or(fault.Status, http.StatusBadRequest))
		reply = fault.Fields
		if fault.Fields == nil {
			reply = Object{}
		}
	}
	err = json.NewEncoder(w).Encode(reply)
	return w.Result(), err
}

// Deployment is stage "test", with every request sent to client.
func Deployment(client aws.HTTPClient) deployment.Deployment {
	return deployment.Deployment{
		Config: aws.Config{
			Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: client,
			Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
				return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
			}),
		},
		Stage: "test", Account: "000000000000", Uses: deployment.Everything, Logger: slog.New(slog.DiscardHandler),
	}
}

// Platform attaches an adapter to a service.
func Platform[In any](adapter deployment.Adapter, service func(operation string, in In) any) port.Platform {
	return Deployment(Service[In](service)).Platform(adapter)
}
