//go:build localstack

package aws_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"sluice/localstack"
	awsplatform "sluice/shared/platform/aws"
	"sluice/shared/platform/aws/cache"
	"sluice/shared/platform/aws/names"
	"sluice/shared/platform/aws/queue"
	"sluice/shared/platform/porttest"
	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

// TestPortsContract runs the ports' contract on a stage of its own, which has storage and no functions.
func TestPortsContract(t *testing.T) {
	t.Parallel()
	bare := bareStage{name: names.Stage("t" + randomName()), config: made(config.LoadDefaultConfig(t.Context()))(t)}
	if _, err := awsplatform.Open(t.Context(), string(bare.name)); err == nil || !strings.Contains(err.Error(), "is not deployed") {
		t.Errorf("opening a stage that does not exist gave %v", err)
	}
	bare.createTable(t)
	bare.Platform = made(awsplatform.Open(t.Context(), string(bare.name)))(t)

	t.Run("table", func(t *testing.T) { porttest.Table(t, cache.New(bare.Table, nil, bare.Logger)) })
	t.Run("log", bare.testLog)
	t.Run("queues", func(t *testing.T) {
		porttest.Queues(t, porttest.QueueRig{Queues: bare.Queues, NewQueue: bare.newQueue, Consume: bare.consume})
	})
	t.Run("blobs", bare.testBlobs)
	t.Run("master key", bare.testMasterKey)
	t.Run("tenants", bare.testTenants)
}

type bareStage struct {
	port.Platform
	name   names.Stage
	config aws.Config
}

func randomName() string { return strings.ToLower(rand.Text()[:10]) }

// made unwraps the result of a call that sets a test up.
func made[T any](out T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
}

func (s *bareStage) createTable(t *testing.T) {
	schema := func(hash, sort string) []dynamotypes.KeySchemaElement {
		return []dynamotypes.KeySchemaElement{
			{AttributeName: &hash, KeyType: dynamotypes.KeyTypeHash}, {AttributeName: &sort, KeyType: dynamotypes.KeyTypeRange},
		}
	}
	var attributes []dynamotypes.AttributeDefinition
	for _, name := range []string{names.AttrPartition, names.AttrSort, names.AttrGroup, names.AttrOrder} {
		attributes = append(attributes, dynamotypes.AttributeDefinition{AttributeName: &name, AttributeType: dynamotypes.ScalarAttributeTypeS})
	}
	made(dynamodb.NewFromConfig(s.config).CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName: new(s.name.StateTable()), BillingMode: dynamotypes.BillingModePayPerRequest,
		AttributeDefinitions: attributes, KeySchema: schema(names.AttrPartition, names.AttrSort),
		GlobalSecondaryIndexes: []dynamotypes.GlobalSecondaryIndex{{
			IndexName: new(names.ListingIndex), KeySchema: schema(names.AttrGroup, names.AttrOrder),
			Projection: &dynamotypes.Projection{ProjectionType: dynamotypes.ProjectionTypeKeysOnly},
		}},
	}))(t)
}

func (s *bareStage) testLog(t *testing.T) {
	client, name := kinesis.NewFromConfig(s.config), new(s.name.Stream())
	made(client.CreateStream(t.Context(), &kinesis.CreateStreamInput{StreamName: name, ShardCount: new(int32(4))}))(t)
	waiter := kinesis.NewStreamExistsWaiter(client, func(o *kinesis.StreamExistsWaiterOptions) { o.MinDelay, o.MaxDelay = 50*time.Millisecond, time.Second })
	made(waiter.WaitForOutput(t.Context(), &kinesis.DescribeStreamInput{StreamName: name}, time.Minute))(t)
	porttest.Log(t, s.Log)
}

func (s *bareStage) testBlobs(t *testing.T) {
	client := s3.NewFromConfig(s.config, func(o *s3.Options) { o.UsePathStyle = true })
	made(client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new(s.name.FilesBucket(localstack.Account, localstack.Region))}))(t)
	porttest.Blobs(t, s.Files)

	content := []byte("payee_name,iban,amount\n")
	url := made(s.Files.(port.Uploader).UploadURL(t.Context(), "uploads/one", int64(len(content)), time.Minute))(t)
	request := made(http.NewRequestWithContext(t.Context(), http.MethodPut, url, bytes.NewReader(content)))(t)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got, err := port.ReadBlob(t.Context(), s.Files, "uploads/one"); err != nil || !bytes.Equal(got, content) {
		t.Errorf("an upload answered %s and stored %q, %v", response.Status, got, err)
	}
	if !strings.Contains(url, "SignedHeaders=content-length%3Bhost&") || strings.Contains(strings.ToLower(url), "checksum") {
		t.Errorf("an upload URL must bind the size, and ask nothing else of the client: %s", url)
	}
}

func (s *bareStage) testMasterKey(t *testing.T) {
	client := kms.NewFromConfig(s.config)
	key := made(client.CreateKey(t.Context(), nil))(t)
	made(client.CreateAlias(t.Context(), &kms.CreateAliasInput{AliasName: new(s.name.MasterKeyAlias()), TargetKeyId: key.KeyMetadata.KeyId}))(t)
	porttest.Wrapper(t, s.Master)
}

func (s *bareStage) testTenants(t *testing.T) {
	var ids []string
	for i := range 12 { // more than SSM's page
		ids = append(ids, fmt.Sprint("bank-", i))
		value := made(names.EncodeSettings(&tenant.Settings{ID: ids[i], Mode: tenant.Sandbox}))(t)
		made(ssm.NewFromConfig(s.config).PutParameter(t.Context(), &ssm.PutParameterInput{
			Name: new(s.name.TenantParameter(ids[i])), Value: &value, Type: ssmtypes.ParameterTypeString,
		}))(t)
	}
	porttest.Tenants(t, s.Tenants, ids...)
}

func (s *bareStage) queueARN(name string) string {
	return "arn:aws:sqs:" + localstack.Region + ":" + localstack.Account + ":" + name
}

func (s *bareStage) newQueue(t *testing.T) port.Queue {
	q := port.Queue{Owner: randomName(), Function: topology.Balance}
	client := sqs.NewFromConfig(s.config)
	attributes := map[string]string{"FifoQueue": "true", "DeduplicationScope": "messageGroup", "FifoThroughputLimit": "perMessageGroupId"}
	made(client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new(s.name.DeadQueue(q)), Attributes: attributes}))(t)
	attributes["RedrivePolicy"] = fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":%d}`, s.queueARN(s.name.DeadQueue(q)), topology.MaxReceives)
	made(client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new(s.name.Queue(q)), Attributes: attributes}))(t)
	return q
}

// consume stands in for a Lambda mapping, except that it brings failed messages back at once.
func (s *bareStage) consume(t *testing.T, q port.Queue, handler port.QueueHandler) {
	client := sqs.NewFromConfig(s.config)
	url := made(client.GetQueueUrl(t.Context(), &sqs.GetQueueUrlInput{QueueName: new(s.name.Queue(q))}))(t).QueueUrl
	poll := func(ctx context.Context) error {
		received, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
			QueueUrl: url, MaxNumberOfMessages: 10, WaitTimeSeconds: 1,
			MessageSystemAttributeNames: []sqstypes.MessageSystemAttributeName{sqstypes.MessageSystemAttributeNameAll},
		})
		if err != nil {
			return err
		}
		var event events.SQSEvent
		for _, m := range received.Messages {
			event.Records = append(event.Records, events.SQSMessage{
				MessageId: *m.MessageId, ReceiptHandle: *m.ReceiptHandle, Body: *m.Body,
				Attributes: m.Attributes, EventSourceARN: s.queueARN(s.name.Queue(q)),
			})
		}
		response, err := s.Queues.(*queue.Queues).Deliver(ctx, event, handler)
		failed := map[string]bool{}
		for _, failure := range response.BatchItemFailures {
			failed[failure.ItemIdentifier] = true
		}
		var again []sqstypes.ChangeMessageVisibilityBatchRequestEntry
		for _, m := range received.Messages {
			if failed[*m.MessageId] {
				again = append(again, sqstypes.ChangeMessageVisibilityBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
			} else if err == nil {
				_, err = client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: m.ReceiptHandle})
			}
		}
		if err == nil && len(again) > 0 {
			_, err = client.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: url, Entries: again})
		}
		return err
	}

	stopped := make(chan struct{})
	t.Cleanup(func() { <-stopped })
	go func() {
		defer close(stopped)
		for t.Context().Err() == nil {
			if err := poll(t.Context()); err != nil && t.Context().Err() == nil {
				t.Error(err)
				return
			}
		}
	}()
}
