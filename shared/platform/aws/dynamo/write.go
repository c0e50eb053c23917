package dynamo

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
)

const (
	maxBatchWrite = 25
	writerBytes   = 8
	oldOnFailure  = types.ReturnValuesOnConditionCheckFailureAllOld
)

var errOutcomeUnknown = errors.New("a write's reply was lost and its item has changed: it may have applied")

// Commit implements port.Table.
func (t *Table) Commit(ctx context.Context, txs ...port.Tx) []error {
	errs := make([]error, len(txs))
	var jobs [][]int // the positions of transactions that share a request
	var overwrites []int
	batched := map[port.Key]bool{} // a batch refuses a key twice
	for i, tx := range txs {
		if errs[i] = validate(tx); errs[i] != nil {
			continue
		}
		if w := tx[0]; len(tx) == 1 && w.Expect == port.AnyVersion && !w.Delete && !batched[w.Key] {
			overwrites, batched[w.Key] = append(overwrites, i), true
		} else {
			jobs = append(jobs, []int{i})
		}
	}
	jobs = slices.AppendSeq(jobs, slices.Chunk(overwrites, maxBatchWrite))

	_ = calls.Each(jobs, func(job []int) error { // errors go to errs
		var err error
		if len(job) == 1 {
			err = t.commit(ctx, txs[job[0]])
		} else {
			err = t.overwrite(ctx, txs, job)
		}
		for _, i := range job {
			errs[i] = failure(t.name, err)
		}
		return nil
	})
	return errs
}

func validate(tx port.Tx) error {
	if slices.ContainsFunc(tx, func(w port.Write) bool { return !storable(w.Key) }) {
		return fmt.Errorf("%w: bad key", port.ErrInvalid)
	}
	return tx.Validate()
}

func (t *Table) overwrite(ctx context.Context, txs []port.Tx, positions []int) error {
	left := make([]types.WriteRequest, len(positions))
	for n, i := range positions {
		left[n].PutRequest = &types.PutRequest{Item: encode(txs[i][0].Item, nil)}
	}
	return calls.Persist(ctx, func() (int, error) {
		out, err := t.client.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{t.name: left}})
		if err != nil {
			return 0, err
		}
		left = out.UnprocessedItems[t.name]
		return unprocessed(len(left))
	})
}

// commit applies one transaction. A request whose reply is lost is sent again and then fails its own condition,
// so each conditional put carries a random writer token by which to know its own work.
func (t *Table) commit(ctx context.Context, tx port.Tx) error {
	writer := make([]byte, writerBytes)
	_, _ = rand.Read(writer) // never fails
	actions := make([]types.TransactWriteItem, len(tx))
	for i, w := range tx {
		actions[i] = t.action(w, writer)
	}

	watch := new(resendWatch)
	return calls.Persist(ctx, func() (int, error) {
		err := t.send(ctx, actions, watch.install)
		refusedBy, contended := explain(err)
		switch {
		case slices.ContainsFunc(refusedBy, func(old attributes) bool { return bytes.Equal(bytesOf(old, names.AttrWriter), writer) }):
			return 0, nil
		case len(refusedBy) > 0 && watch.mayHaveApplied:
			return 0, errOutcomeUnknown
		case len(refusedBy) > 0:
			return 0, port.ErrConflict
		case contended:
			return 1, err
		}
		return 0, err
	})
}

func (t *Table) action(w port.Write, writer []byte) types.TransactWriteItem {
	var condition *string
	var values attributes
	switch w.Expect {
	case port.AnyVersion:
		writer = nil
	case 0:
		condition = aws.String("attribute_not_exists(" + names.AttrPartition + ")")
	default:
		condition, values = aws.String(names.AttrVersion+" = :expect"), attributes{":expect": number(w.Expect)}
	}
	if w.Delete {
		return types.TransactWriteItem{Delete: &types.Delete{
			TableName: &t.name, Key: encodeKey(w.Key), ConditionExpression: condition, ExpressionAttributeValues: values,
		}}
	}
	put := &types.Put{TableName: &t.name, Item: encode(w.Item, writer), ConditionExpression: condition, ExpressionAttributeValues: values}
	if condition != nil {
		put.ReturnValuesOnConditionCheckFailure = oldOnFailure
	}
	return types.TransactWriteItem{Put: put}
}

// send makes a lone action a plain write, which costs half as much.
func (t *Table) send(ctx context.Context, actions []types.TransactWriteItem, option func(*dynamodb.Options)) (err error) {
	switch put, del := actions[0].Put, actions[0].Delete; {
	case len(actions) > 1:
		_, err = t.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: actions}, option)
	case put != nil:
		_, err = t.client.PutItem(ctx, &dynamodb.PutItemInput{
			TableName: put.TableName, Item: put.Item,
			ConditionExpression: put.ConditionExpression, ExpressionAttributeValues: put.ExpressionAttributeValues,
			ReturnValuesOnConditionCheckFailure: put.ReturnValuesOnConditionCheckFailure,
		}, option)
	default:
		_, err = t.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
			TableName: del.TableName, Key: del.Key,
			ConditionExpression: del.ConditionExpression, ExpressionAttributeValues: del.ExpressionAttributeValues,
		}, option)
	}
	return err
}

// explain returns the stored item, if any, behind each failed condition,
// and whether the write met a transaction or a throttle, which the SDK leaves to its caller to retry.
func explain(err error) (refusedBy []attributes, contended bool) {
	if failed, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		return []attributes{failed.Item}, false
	}
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
	if !ok {
		_, contended = errors.AsType[*types.TransactionConflictException](err)
		return nil, contended
	}
	for _, reason := range cancelled.CancellationReasons {
		switch aws.ToString(reason.Code) {
		case "ConditionalCheckFailed":
			refusedBy = append(refusedBy, reason.Item)
		case "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded":
			contended = true
		}
	}
	return refusedBy, contended
}

// resendWatch notes when the SDK sends a request again although the last attempt may have applied.
type resendWatch struct {
	aws.Retryer
	mayHaveApplied bool
}

func (w *resendWatch) install(o *dynamodb.Options) { w.Retryer, o.Retryer = o.Retryer, w }

// RetryDelay implements aws.Retryer.
func (w *resendWatch) RetryDelay(attempt int, err error) (time.Duration, error) {
	if !retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool() {
		w.mayHaveApplied = true
	}
	return w.Retryer.RetryDelay(attempt, err)
}
