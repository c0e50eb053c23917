// Package meter counts what Sluice would be billed for on AWS. The real handlers, adapters and Lambda glue run on
// virtual time, and their SDK calls are answered by stand-ins that take AWS's published time and count by its rules.
// Every function here must run inside a synctest bubble.
package meter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	ddb "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/smithy-go/middleware"

	"sluice/shared/capacity"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/tests/sim/memory"
)

// cloud is a stage with DAX and the firewall on, and its stream and table on demand.
type cloud struct {
	*tally
	tables     map[string]*table
	shards     []*shard
	queues     map[string]*fifo
	objects    memory.Blobs
	parameters map[string]string
	tenantCall latency
	running    sync.WaitGroup

	mu         sync.Mutex
	idle       map[string][]*process
	authorized map[string]time.Time // by key
	freeCalls  map[string]int       // by host: what the tenant's cap has left
	paid       map[string]int       // by transfer
	notified   int
	mostLag    time.Duration
	mostHops   int
	latencies  []time.Duration
	faults     []error
}

func newCloud(tenantCall latency) *cloud {
	return &cloud{
		tally: newTally(), tables: map[string]*table{stage.StateTable(): newTable(map[port.Key]time.Time{}), stage.KeyTable(): newTable(nil)},
		queues: map[string]*fifo{}, parameters: map[string]string{}, tenantCall: tenantCall, freeCalls: map[string]int{},
		idle: map[string][]*process{}, authorized: map[string]time.Time{}, paid: map[string]int{},
	}
}

// deploy makes the stream and the tenants' queues, and runs their mappings until ctx ends.
func (c *cloud) deploy(ctx context.Context, shards int, tenants []*tenant.Settings) (err error) {
	for n := range shards {
		c.shards = append(c.shards, &shard{name: strconv.Itoa(n), grew: make(chan struct{}, 1)})
	}
	for _, t := range tenants {
		if c.parameters[stage.TenantParameter(t.ID)], err = names.EncodeSettings(t); err != nil {
			return err
		}
		for _, f := range topology.With(topology.OnQueue) {
			c.freeCalls[hostOf(f.Name, t.ID)] = t.Cap(f.Name)
			name := stage.Queue(port.Queue{Owner: t.QueueOwner(), Function: f.Name})
			q := &fifo{name: name, changed: make(chan struct{}, 1), inFlight: map[string]bool{}, seen: map[string]bool{}}
			c.queues[name] = q
			for range t.Invocations(f.Name) {
				c.running.Go(func() { c.poll(ctx, f, q) })
			}
		}
	}
	for _, f := range topology.With(topology.OnStream) {
		for _, s := range c.shards {
			c.running.Go(func() { c.consume(ctx, f, s) })
		}
	}
	c.running.Go(func() { c.schedule(ctx, topology.Named(topology.Sweeper)) })
	return nil
}

func (c *cloud) schedule(ctx context.Context, f topology.Function) {
	for next := time.Now().Add(time.Second); (port.SystemClock{}).Sleep(ctx, time.Until(next)) == nil; next = next.Add(f.Every) {
		c.invoke(f, 0, nil, func(running context.Context, p *process) error {
			running, cancel := context.WithCancel(running)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			return p.onSchedule(running)
		})
	}
}

func (c *cloud) fault(err error) {
	const enough = 5
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.faults) < enough {
		c.faults = append(c.faults, err)
	}
}

// noNetwork makes sure that no call gets past the stand-ins.
type noNetwork struct{}

func (noNetwork) Do(*http.Request) (*http.Response, error) {
	return nil, errors.New("the meter has no network")
}

// ID implements middleware.InitializeMiddleware.
func (*process) ID() string { return "meter" }

// HandleInitialize answers an SDK call before it is serialised.
func (p *process) HandleInitialize(ctx context.Context, in middleware.InitializeInput, _ middleware.InitializeHandler) (out middleware.InitializeOutput, _ middleware.Metadata, err error) {
	switch in := in.Parameters.(type) {
	// Settings take no time: the adapter holds a lock while it reads them, and virtual time stands still for a lock.
	case *ssm.GetParameterInput:
		p.use(capacity.SettingsReads, "", 1)
		out.Result = &ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Name: in.Name, Value: new(p.parameters[*in.Name])}}
	case *ssm.GetParametersByPathInput:
		p.use(capacity.SettingsReads, "", 1)
		all := &ssm.GetParametersByPathOutput{}
		for name, value := range p.parameters {
			all.Parameters = append(all.Parameters, ssmtypes.Parameter{Name: &name, Value: &value})
		}
		out.Result = all
	default:
		p.compute(cpuPerCall)
		out.Result, err = p.answer(ctx, in)
	}
	return out, middleware.Metadata{}, err
}

func (p *process) answer(ctx context.Context, call any) (any, error) {
	state := stage.StateTable()
	switch in := call.(type) {
	case *dynamodb.BatchGetItemInput:
		out := &dynamodb.BatchGetItemOutput{Responses: map[string][]attributes{}}
		for name, wanted := range in.RequestItems {
			out.Responses[name] = p.tables[name].get(p, wanted)
		}
		return out, nil
	case *dynamodb.QueryInput:
		return p.tables[*in.TableName].query(ctx, p, in)
	case *dynamodb.PutItemInput:
		return &dynamodb.PutItemOutput{}, p.tables[*in.TableName].writeOne(p, writeOf(in.Item, in.ConditionExpression, in.ExpressionAttributeValues, false))
	case *dynamodb.DeleteItemInput:
		return &dynamodb.DeleteItemOutput{}, p.tables[*in.TableName].writeOne(p, writeOf(in.Key, in.ConditionExpression, in.ExpressionAttributeValues, true))
	case *dynamodb.BatchWriteItemInput:
		left := p.tables[state].writeBatch(p, in.RequestItems[state])
		return &dynamodb.BatchWriteItemOutput{UnprocessedItems: map[string][]ddb.WriteRequest{state: left}}, nil
	case *dynamodb.TransactWriteItemsInput:
		return &dynamodb.TransactWriteItemsOutput{}, p.tables[state].transact(p, in.TransactItems)
	case *kinesis.PutRecordsInput:
		return p.putRecords(p, in), nil
	case *sqs.SendMessageBatchInput:
		return p.sendMessages(p, in), nil
	case *sqs.GetQueueAttributesInput:
		return p.queueDepth(p, in), nil
	case *kms.DecryptInput:
		return p.unwrap(ctx, in)
	case *s3.PutObjectInput:
		return &s3.PutObjectOutput{}, p.putObject(ctx, in)
	case *s3.GetObjectInput:
		return p.getObject(ctx, in)
	case *s3.ListObjectsV2Input:
		return p.listObjects(ctx, in)
	}
	err := fmt.Errorf("the meter has no stand-in for %T", call)
	p.fault(err)
	return nil, err
}

func (p *process) unwrap(ctx context.Context, in *kms.DecryptInput) (*kms.DecryptOutput, error) {
	keyCall.wait()
	p.use(capacity.KeyRequests, "", 1)
	plain, err := memory.Master{}.Unwrap(ctx, in.EncryptionContext["label"], in.CiphertextBlob)
	return &kms.DecryptOutput{Plaintext: plain}, err
}

func (p *process) putObject(ctx context.Context, in *s3.PutObjectInput) error {
	objectCall.wait()
	content, err := io.ReadAll(in.Body)
	p.use(capacity.ObjectWrites, "", 1)
	p.use(capacity.ObjectStorage, "", float64(len(content)))
	return errors.Join(err, p.objects.Put(ctx, *in.Key, bytes.NewReader(content)))
}

func (p *process) listObjects(ctx context.Context, in *s3.ListObjectsV2Input) (*s3.ListObjectsV2Output, error) {
	objectCall.wait()
	p.use(capacity.ObjectWrites, "list", 1) // which costs as much
	found, err := p.objects.List(ctx, *in.Prefix, "", int(*in.MaxKeys))
	out := &s3.ListObjectsV2Output{}
	for _, name := range found {
		out.Contents = append(out.Contents, s3types.Object{Key: &name})
	}
	return out, err
}

func (p *process) getObject(ctx context.Context, in *s3.GetObjectInput) (*s3.GetObjectOutput, error) {
	objectCall.wait()
	p.use(capacity.ObjectReads, "", 1)
	content, err := p.objects.Open(ctx, *in.Key)
	if err != nil {
		return nil, &s3types.NoSuchKey{}
	}
	return &s3.GetObjectOutput{Body: content}, nil
}
