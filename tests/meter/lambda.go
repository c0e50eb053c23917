package meter

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go/middleware"

	"sluice/functions"
	"sluice/functions/api"
	"sluice/functions/authorizer"
	"sluice/shared/capacity"
	"sluice/shared/platform/aws/bucket"
	"sluice/shared/platform/aws/cache"
	"sluice/shared/platform/aws/deployment"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/masterkey"
	"sluice/shared/platform/aws/names"
	"sluice/shared/platform/aws/queue"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/platform/aws/stream"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/topology"
)

const (
	stage names.Stage = "meter"
	// logEventOverhead is billed for each line of a log.
	logEventOverhead = 26
	// platformLogBytes is Lambda's own START, END and REPORT lines.
	platformLogBytes = 270 + 3*logEventOverhead
)

// process is one Lambda environment, with its own clients and caches. It has one invocation at a time.
type process struct {
	*cloud
	topology.Function

	onRequest   func(context.Context, events.APIGatewayProxyRequest) (events.APIGatewayProxyResponse, error)
	onAuthorize authorizer.Handler
	onStream    func(context.Context, invoke.StreamEvent) (events.KinesisEventResponse, error)
	onQueue     func(context.Context, events.SQSEvent) (events.SQSEventResponse, error)
	onSchedule  port.Job
	lambda      *invoke.Function

	hops      hops // of the event in hand
	cpu       sync.Mutex
	busyUntil time.Time
}

// start does what a function's main does, with every SDK call answered by the stand-ins.
func (c *cloud) start(f topology.Function) *process {
	p := &process{cloud: c, Function: f}
	d := deployment.Deployment{Stage: stage, Account: "000000000000", Config: aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: noNetwork{}, Credentials: aws.AnonymousCredentials{},
		APIOptions: []func(*middleware.Stack) error{func(stack *middleware.Stack) error {
			return stack.Initialize.Add(p, middleware.Before)
		}},
	}}
	p.lambda = invoke.In(d, f.Name, p, settings.Attach, dynamo.Attach, stream.Attach, queue.Attach, masterkey.Attach, bucket.Attach)
	platform := p.lambda.Platform
	platform.Outside, platform.Local = p, false
	if f.Can(topology.ReadCache) {
		dax := dynamodb.NewFromConfig(d.Config) // DAX's client takes the same calls
		platform.Table = cache.New(platform.Table, func(ctx context.Context, keys []port.Key) ([]port.Item, error) {
			return dynamo.Fetch(ctx, dax, stage.StateTable(), port.Cached, keys)
		}, platform.Logger)
	}
	switch s := store.New(platform); f.Trigger {
	case topology.OnRequest:
		p.onRequest = invoke.OnRequest(api.New(s))
	case topology.OnAuthorize:
		p.onAuthorize = authorizer.New(s, stage)
	case topology.OnStream:
		p.onStream = p.lambda.OnStream(functions.Streams[f.Name](s))
	case topology.OnQueue:
		p.onQueue = p.lambda.OnQueue(functions.Queues[f.Name](s))
	case topology.OnSchedule:
		p.onSchedule = functions.Jobs[f.Name](s)
	}
	return p
}

// invoke runs an event in the function's most recently used idle process, or in a new one.
func (c *cloud) invoke(f topology.Function, eventBytes int, arriving hops, handle func(context.Context, *process) error) {
	c.mu.Lock()
	var p *process
	idle := c.idle[f.Name]
	if len(idle) > 0 {
		p, c.idle[f.Name] = idle[len(idle)-1], idle[:len(idle)-1]
	} else {
		p = c.start(f)
	}
	c.mu.Unlock()
	began := time.Now()
	if len(idle) == 0 {
		time.Sleep(coldStart)
	}

	ctx, cancel := context.WithTimeout(context.Background(), f.Timeout)
	defer cancel()
	p.hops = arriving
	p.compute(cpuPerInvocation + time.Duration(eventBytes)*cpuPerKB>>10)
	_, err := invoke.Invocation(p.lambda, func(ctx context.Context, p *process) (any, error) { return nil, handle(ctx, p) })(ctx, p)
	if err != nil {
		c.fault(fmt.Errorf("%s: %w", f.Name, err))
	}
	seconds := units(int(time.Since(began)), int(time.Millisecond)) / 1000
	p.use(busy, "", seconds)
	p.use(capacity.LambdaTime, "", seconds*float64(p.MemoryMB)/1024)
	p.use(capacity.LambdaRequests, "", 1)
	p.use(capacity.Logs, "platform", platformLogBytes)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle[f.Name] = append(c.idle[f.Name], p)
}

// compute waits for the process's share of a core to do some work.
func (p *process) compute(work time.Duration) {
	p.cpu.Lock()
	wait := max(0, time.Until(p.busyUntil)) + work*coreMB/time.Duration(p.MemoryMB)
	p.busyUntil = time.Now().Add(wait)
	p.cpu.Unlock()
	time.Sleep(wait)
}

func (p *process) use(item capacity.Item, purpose string, n float64) {
	p.add(Use{item, p.Name, purpose}, n)
}

// Write takes a line of the process's output. Nothing goes wrong in the meter, so a warning is a fault.
func (p *process) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(`"level":"WARN"`)) || bytes.Contains(line, []byte(`"level":"ERROR"`)) {
		p.fault(fmt.Errorf("logged %s", line))
	}
	p.use(capacity.Logs, "output", float64(len(line)+logEventOverhead))
	return len(line), nil
}
