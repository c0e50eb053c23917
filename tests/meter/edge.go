package meter

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"sluice/shared/capacity"
	"sluice/shared/topology"
)

const (
	authorizerTTL = time.Minute
	// accessLogBytes is a line in the stage's format.
	accessLogBytes = 235 + logEventOverhead

	// Assumed bytes around a body: headers, TLS and TCP.
	signedCallOverhead = 2000 // a call to AWS with its session token, and the reply
	httpOverhead       = 400  // each way
)

// request is a call through the firewall and API Gateway.
func (c *cloud) request(key, method, path string, query map[string]string, idempotencyKey string, body []byte) {
	c.mu.Lock()
	known := time.Since(c.authorized[key]) < authorizerTTL
	if !known {
		c.authorized[key] = time.Now()
	}
	c.mu.Unlock()
	if !known {
		c.invoke(topology.Named(topology.Authorizer), 0, nil, func(ctx context.Context, p *process) error {
			_, err := p.onAuthorize(ctx, events.APIGatewayCustomAuthorizerRequest{AuthorizationToken: "Bearer " + key, MethodArn: "api/stage/POST"})
			return err
		})
	}
	event := events.APIGatewayProxyRequest{
		HTTPMethod: method, Path: path, QueryStringParameters: query, Body: base64.StdEncoding.EncodeToString(body), IsBase64Encoded: true,
		Headers: map[string]string{"Authorization": "Bearer " + key, "Idempotency-Key": idempotencyKey, "Content-Type": "application/json"},
	}
	c.invoke(topology.Named(topology.API), len(event.Body), nil, func(ctx context.Context, p *process) error {
		reply, err := p.onRequest(ctx, event)
		p.use(capacity.APIRequests, "", 1)
		p.use(capacity.FirewallRequests, "", 1)
		p.use(capacity.Logs, "access", accessLogBytes)
		p.use(capacity.InternetTraffic, "", float64(len(reply.Body)+httpOverhead))
		if err == nil && reply.StatusCode >= http.StatusMultipleChoices {
			err = fmt.Errorf("%s %s: %d %s", method, path, reply.StatusCode, reply.Body)
		}
		return err
	})
}

// inNetwork reports whether the function runs in the VPC, which it does in order to reach DAX.
func (p *process) inNetwork() bool { return p.Can(topology.ReadCache) }

// throughEndpoint counts a call to Kinesis or SQS. The endpoints of DynamoDB and S3 are free.
func (p *process) throughEndpoint(bytes int) {
	if p.inNetwork() {
		p.use(capacity.EndpointTraffic, "", float64(bytes+signedCallOverhead))
	}
}

// hostOf names the tenant's system that a function calls.
func hostOf(function, tenantID string) string { return function + "." + tenantID + ".example" }

// takePlace counts a call against its tenant's cap, until leave is called.
func (c *cloud) takePlace(host string) (leave func()) {
	add := func(n int) (free int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.freeCalls[host] += n
		return c.freeCalls[host]
	}
	if add(-1) < 0 {
		c.fault(fmt.Errorf("%s got more calls at once than its tenant's concurrency", host))
	}
	return func() { add(1) }
}

// RoundTrip is every tenant's gateway, which settles at once under a reference of its own, and webhook endpoint.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	p.compute(cpuPerCall)
	defer p.takePlace(r.URL.Host)()
	p.tenantCall.wait()
	sent, err := io.Copy(io.Discard, r.Body)
	reply := httptest.NewRecorder()
	p.mu.Lock()
	if p.Name == topology.Gateway {
		p.paid[r.Header.Get("Idempotency-Key")]++
		fmt.Fprintf(reply, `{"status":"settled","reference":"GW%016d"}`, len(p.paid))
	} else {
		p.notified++
	}
	p.mu.Unlock()
	p.use(capacity.InternetTraffic, "", float64(sent+httpOverhead))
	if p.inNetwork() {
		p.use(capacity.NATTraffic, "", float64(int(sent)+reply.Body.Len()+2*httpOverhead))
	}
	return reply.Result(), err
}
