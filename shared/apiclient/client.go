// Package apiclient calls Sluice's API, for the command line and the tests.
package apiclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Client is one key at one deployment.
type Client struct {
	URL, Key string
	Tenant   string       // that an operator's key acts on
	HTTP     *http.Client // nil: a shared one
}

var shared = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.ResponseHeaderTimeout = 1024, 1024, 5*time.Minute
	// A redirect would turn a POST into a GET, whose success would pass for the payment's.
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}()

// ErrNoAnswer marks a call that got no reply. It may have taken effect.
var ErrNoAnswer = errors.New("no answer")

// Problem is an RFC 9457 reply.
type Problem struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Errors []struct {
		Location string `json:"location"`
		Message  string `json:"message"`
	} `json:"errors"`
}

func (p *Problem) Error() string {
	text := fmt.Sprintf("%d %s: %s", p.Status, http.StatusText(p.Status), p.Detail)
	for _, e := range p.Errors {
		if !strings.Contains(p.Detail, e.Message) {
			text += fmt.Sprintf("\n  %s: %s", e.Location, e.Message)
		}
	}
	return text
}

// StatusOf is the HTTP status of a Problem, and zero for any other error.
func StatusOf(err error) int {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Status
	}
	return 0
}

// Request is a call. Body is sent as it is if it is an io.Reader, and otherwise as JSON.
type Request struct {
	Method, Path   string
	IdempotencyKey string
	Body           any
}

// Reply is what a successful call returned besides its body.
type Reply struct {
	Status int
	Header http.Header
}

// Do makes a call. The reply's body is copied to out if that is an io.Writer, and otherwise decoded into it.
// A reply other than 2xx is a *Problem.
func (c *Client) Do(ctx context.Context, r Request, out any) (Reply, error) {
	body, raw := r.Body.(io.Reader)
	if !raw && r.Body != nil {
		encoded, err := json.Marshal(r.Body)
		if err != nil {
			return Reply{}, err
		}
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, strings.TrimRight(c.URL, "/")+r.Path, body)
	if err != nil {
		return Reply{}, err
	}
	headers := map[string]string{"Content-Type": "application/json", "Idempotency-Key": r.IdempotencyKey, "Sluice-Tenant": c.Tenant}
	if raw {
		headers["Content-Type"] = "application/octet-stream"
	}
	if c.Key != "" {
		headers["Authorization"] = "Bearer " + c.Key
	}
	for name, value := range headers {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := send(cmp.Or(c.HTTP, shared), request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	return Reply{response.StatusCode, response.Header}, read(response, out)
}

// send keeps all of the address but its host out of errors: it may hold a signature.
func send(client *http.Client, request *http.Request) (*http.Response, error) {
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("%w from %s: %w", ErrNoAnswer, request.URL.Host, failure.Err)
	}
	return response, err
}

func read(response *http.Response, out any) error {
	failed := response.StatusCode >= http.StatusMultipleChoices
	if writer, ok := out.(io.Writer); ok && !failed {
		_, err := io.Copy(writer, response.Body)
		return err
	}
	data, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case failed:
		problem := &Problem{}
		if to, err := response.Location(); err == nil {
			problem.Detail = "the server redirects to " + to.Scheme + "://" + to.Host
		} else if json.Unmarshal(data, problem) != nil || problem.Detail == "" {
			problem.Detail = fmt.Sprintf("%.200s", data)
		}
		problem.Status = response.StatusCode
		return problem
	case out == nil:
		return nil
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("the reply is not what Sluice's API sends: %w", err)
	}
	return nil
}

// Get reads a path.
func (c *Client) Get(ctx context.Context, path string, out any) error {
	_, err := c.Do(ctx, Request{Method: http.MethodGet, Path: path}, out)
	return err
}

// Post sends a body, under an idempotency key if one is given.
func (c *Client) Post(ctx context.Context, path, idempotencyKey string, body, out any) error {
	_, err := c.Do(ctx, Request{Method: http.MethodPost, Path: path, IdempotencyKey: idempotencyKey, Body: body}, out)
	return err
}
