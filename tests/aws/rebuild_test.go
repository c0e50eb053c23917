//go:build localstack

package aws_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"sluice/functions/api"
	"sluice/localstack"
	"sluice/shared/apiclient"
	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/exception"
	"sluice/shared/payment"
	"sluice/shared/platform/aws/bucket"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/topology"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// replaceTable deletes the state table, and makes an empty one as the runbook does.
func replaceTable(t *testing.T) {
	client, name := dynamodb.NewFromConfig(stage.deployment.Config), new(stage.deployment.Stage.StateTable())
	old, err := client.UpdateTable(t.Context(), &dynamodb.UpdateTableInput{TableName: name, DeletionProtectionEnabled: new(false)})
	harness.Must(t, err)
	_, err = client.DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: name})
	harness.Must(t, err)
	harness.Must(t, dynamodb.NewTableNotExistsWaiter(client).Wait(t.Context(), &dynamodb.DescribeTableInput{TableName: name}, time.Minute,
		func(o *dynamodb.TableNotExistsWaiterOptions) { o.MinDelay = 100 * time.Millisecond }))
	was := old.TableDescription
	index := was.GlobalSecondaryIndexes[0]
	_, err = client.CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName: name, AttributeDefinitions: was.AttributeDefinitions, KeySchema: was.KeySchema, BillingMode: types.BillingModePayPerRequest,
		GlobalSecondaryIndexes:    []types.GlobalSecondaryIndex{{IndexName: index.IndexName, KeySchema: index.KeySchema, Projection: index.Projection}},
		DeletionProtectionEnabled: new(true),
	})
	harness.Must(t, err)
}

// The functions keep running throughout. It is not parallel, since it takes every tenant's table away.
func TestATableDestroyedInMidTrafficIsRebuilt(t *testing.T) {
	var cutOff atomic.Bool
	paidUnheard := make(chan struct{}, 100)
	gateway := harness.NewGateway(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !cutOff.Load() {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
		select {
		case paidUnheard <- struct{}{}:
		default:
		}
	})
	file := fmt.Sprintf("{id: phoenix, mode: sandbox, isolation: pooled, limits: [{currency: EUR, monthly: 5000}], gateway: {url: %q}}", gateway.URL)
	harness.Must(t, os.WriteFile(filepath.Join(stage.tenants, "phoenix.yaml"), []byte(file), 0o600))
	harness.Must(t, deploy(t.Context(), nil))
	s := stage.Session(t, "phoenix")
	account := s.Account(1000)
	var settled payment.Transfer
	s.Must(s.Post(t.Context(), "/v1/transfers", "first", e2e.Request(account, 100), &settled))
	s.Rests(settled.ID, saga.Settled, "")
	timeline, err := s.Timeline(t.Context(), settled.ID)
	s.Must(err)
	ids := []string{s.Ends(e2e.Request(account, 100, e2e.Listed()), saga.InReview, saga.CodeSanctions).ID}
	s.Must(s.Person(1).Decide(ids[0], "approve"))
	missed := failArchiver(s)

	cutOff.Store(true)
	ids = append(ids, sendUntilAccepted(s, e2e.Request(account, 100)))
	<-paidUnheard
	for range 3 {
		ids = append(ids, sendUntilAccepted(s, e2e.Request(account, 100)))
	}
	replaceTable(t)
	cutOff.Store(false)
	if out := sluice(t, "rebuild", "--stage", localstack.Stage, "--stream-since", "1h"); strings.Contains(out, "Missing") {
		t.Errorf("the rebuild found a gap:\n%s", out)
	}

	s.Must(s.Person(2).Decide(ids[0], "approve"))
	for _, id := range ids {
		s.Rests(id, saga.Settled, "")
	}
	s.Balance(account, 400, 0)
	if len(gateway.Paid(t)) != 6 {
		t.Errorf("the gateway paid %v", gateway.Paid(t))
	}
	s.Refused(s.Post(t.Context(), "/v1/transfers", "first", e2e.Request(account, 101), nil), http.StatusUnprocessableEntity, "Idempotency-Key")
	var allowance apiclient.List[api.Allowance]
	s.Must(s.Get(t.Context(), apiclient.AccountPath(account)+"/allowance", &allowance))
	if *allowance.Data[0].MonthlyRemaining != 4400 {
		t.Errorf("%d of the month's allowance is left", *allowance.Data[0].MonthlyRemaining)
	}
	if restored, err := s.Timeline(t.Context(), settled.ID); err != nil || !reflect.DeepEqual(restored, timeline) {
		t.Errorf("the timeline is %v, %v, and was %v", restored, err, timeline)
	}
	_, _, err = store.Load[string](t.Context(), stage.store.Table, port.Consistent, missed)
	s.Must(err)

	s.Must(s.Operator().Post(t.Context(), "/v1/quarantine/redrive", "", api.QuarantineChoice{Name: exception.FailedPrefix + failedBatch}, nil))
	t.Log(sluice(t, "verify", "--stage", localstack.Stage))
}

const failedBatch = "aws/lambda/mapping/shardId-000000000000/invented"

// failArchiver leaves in the failure destination, as Lambda would, the only copy of a fact.
func failArchiver(s *e2e.Session) port.Key {
	key, d := store.KeyOf("missed", "phoenix", "fact"), stage.deployment
	record := event.Encode("phoenix", event.NewFrame(event.KindRecord, &event.Fact{Partition: key.Partition, Sort: key.Sort, Version: 1, Value: codec.EncodeItem("kept")}))
	object := fmt.Sprintf(`{"requestContext": {"functionArn": "arn:aws:lambda:%s:%s:function:%s"}, "timestamp": %q, "payload": %q}`,
		d.Config.Region, d.Account, d.Stage.Function(topology.Archiver), time.Now().UTC().Format(time.RFC3339),
		fmt.Sprintf(`{"Records": [{"kinesis": {"data": %q}}]}`, base64.StdEncoding.EncodeToString(record)))
	s.Must(bucket.New(d.Config, d.Stage.FailuresBucket(d.Account, d.Config.Region)).Put(s.Context(), failedBatch, strings.NewReader(object)))
	return key
}
