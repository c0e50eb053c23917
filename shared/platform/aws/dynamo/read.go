package dynamo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
)

const (
	maxBatchGet = 100
	// maxPage keeps a query's limit within an int32; DynamoDB ends a page at 1 MB before this.
	maxPage = 100_000

	// A transfer usually ends within a second, so AwaitMove looks often at first.
	firstPoll   = 50 * time.Millisecond
	slowestPoll = time.Second
)

var errUnprocessed = errors.New("DynamoDB kept leaving part of a batch unprocessed")

// BatchGetter is the call that DynamoDB's client and DAX's share.
type BatchGetter interface {
	BatchGetItem(context.Context, *dynamodb.BatchGetItemInput, ...func(*dynamodb.Options)) (*dynamodb.BatchGetItemOutput, error)
}

// Get implements port.Table.
func (t *Table) Get(ctx context.Context, _ port.Freshness, keys ...port.Key) ([]port.Item, error) {
	return Fetch(ctx, t.client, t.name, port.Consistent, keys)
}

// keyTable has no cache in front of it, so its cached reads are DynamoDB's eventually consistent ones.
type keyTable struct{ *Table }

// Get implements port.Table.
func (t keyTable) Get(ctx context.Context, freshness port.Freshness, keys ...port.Key) ([]port.Item, error) {
	items, err := Fetch(ctx, t.client, t.name, freshness, keys)
	if freshness == port.Cached && slices.ContainsFunc(items, func(item port.Item) bool { return item.Version == 0 }) {
		return t.Table.Get(ctx, port.Consistent, keys...)
	}
	return items, err
}

// Fetch is port.Table's Get through either client, except that a cached absence is not confirmed.
func Fetch(ctx context.Context, client BatchGetter, table string, freshness port.Freshness, keys []port.Key) ([]port.Item, error) {
	found := make(map[port.Key]port.Item, len(keys))
	var distinct []attributes
	for _, key := range keys {
		if _, repeated := found[key]; !repeated && storable(key) {
			distinct = append(distinct, encodeKey(key))
		}
		found[key] = port.Item{Key: key}
	}

	var mu sync.Mutex
	err := calls.Each(slices.Collect(slices.Chunk(distinct, maxBatchGet)), func(left []attributes) error {
		return calls.Persist(ctx, func() (int, error) {
			out, err := client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{RequestItems: map[string]types.KeysAndAttributes{
				table: {Keys: left, ConsistentRead: aws.Bool(freshness == port.Consistent)},
			}})
			if err != nil {
				return 0, err
			}
			items, err := decode(out.Responses[table])
			if err != nil {
				return 0, err
			}
			mu.Lock()
			defer mu.Unlock()
			for _, item := range items {
				found[item.Key] = item
			}
			left = out.UnprocessedKeys[table].Keys
			return unprocessed(len(left))
		})
	})
	if err != nil {
		return nil, failure(table, err)
	}
	items := make([]port.Item, len(keys))
	for i, key := range keys {
		items[i] = found[key]
	}
	return items, nil
}

func unprocessed(left int) (int, error) {
	if left == 0 {
		return 0, nil
	}
	return left, errUnprocessed
}

// Query implements port.Table.
func (t *Table) Query(ctx context.Context, r port.Range) ([]port.Item, error) {
	input := &dynamodb.QueryInput{ConsistentRead: aws.Bool(true)}
	return t.query(ctx, input, names.AttrPartition, names.AttrSort, r)
}

// Listed implements port.Table.
func (t *Table) Listed(ctx context.Context, r port.Range) ([]port.Item, error) {
	input := &dynamodb.QueryInput{IndexName: aws.String(names.ListingIndex)}
	return t.query(ctx, input, names.AttrGroup, names.AttrOrder, r)
}

func (t *Table) query(ctx context.Context, input *dynamodb.QueryInput, hashAttr, rangeAttr string, r port.Range) ([]port.Item, error) {
	if r.Limit < 1 {
		return nil, fmt.Errorf("%w: a range needs a limit", port.ErrInvalid)
	}
	if r.Before != "" && r.After >= r.Before {
		return nil, nil
	}
	input.TableName, input.ScanIndexForward = &t.name, aws.Bool(!r.Descending)
	input.KeyConditionExpression, input.ExpressionAttributeValues = keyCondition(hashAttr, rangeAttr, r)

	var matches []attributes
	for {
		// BETWEEN includes its bounds, so one that is stored takes a place in the page.
		input.Limit = aws.Int32(int32(min(r.Limit-len(matches), maxPage) + 1))
		out, err := t.client.Query(ctx, input)
		if err != nil {
			return nil, failure(t.name, err)
		}
		for _, stored := range out.Items {
			if position := textOf(stored, rangeAttr); position != r.After && position != r.Before {
				matches = append(matches, stored)
			}
		}
		input.ExclusiveStartKey = out.LastEvaluatedKey
		if len(matches) >= r.Limit || len(out.LastEvaluatedKey) == 0 {
			return decode(matches[:min(len(matches), r.Limit)])
		}
	}
}

func keyCondition(hashAttr, rangeAttr string, r port.Range) (*string, attributes) {
	condition, values := hashAttr+" = :hash", attributes{":hash": text(r.Partition)}
	for name, bound := range map[string]string{":after": r.After, ":before": r.Before} {
		if bound != "" { // a bound may end in 0xFF, to lie past every key with its prefix
			values[name] = text(strings.ToValidUTF8(bound, string(utf8.MaxRune)))
		}
	}
	switch {
	case r.After != "" && r.Before != "":
		condition += " AND " + rangeAttr + " BETWEEN :after AND :before"
	case r.After != "":
		condition += " AND " + rangeAttr + " > :after"
	case r.Before != "":
		condition += " AND " + rangeAttr + " < :before"
	}
	return &condition, values
}

// Scan implements port.Table.
func (t *Table) Scan(ctx context.Context, visit func([]port.Item) error) error {
	pages := dynamodb.NewScanPaginator(t.client, &dynamodb.ScanInput{TableName: &t.name, ConsistentRead: aws.Bool(true)})
	for pages.HasMorePages() {
		out, err := pages.NextPage(ctx)
		if err != nil {
			return failure(t.name, err)
		}
		items, err := decode(out.Items)
		if err == nil && len(items) > 0 {
			err = visit(items)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// AwaitMove implements port.Table by polling, since DynamoDB cannot notify a waiting request.
func (t *Table) AwaitMove(ctx context.Context, seen port.Item) error {
	for pause := firstPoll; ; pause = min(pause+pause/4, slowestPoll) {
		if err := (port.SystemClock{}).Sleep(ctx, pause); err != nil {
			return err
		}
		items, err := t.Get(ctx, port.Consistent, seen.Key)
		if err != nil || items[0].Listing != seen.Listing {
			return err
		}
	}
}
