// Package dynamo is port.Table on DynamoDB.
package dynamo

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"

	"sluice/shared/platform/aws/deployment"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/topology"
)

// Table reads consistently whatever freshness is asked for; package cache wraps it to do otherwise.
type Table struct {
	client *dynamodb.Client
	name   string
}

// Attach is the deployment.Adapter for the state table and the key table.
func Attach(d deployment.Deployment, p *port.Platform) {
	client := dynamodb.NewFromConfig(d.Config)
	if d.UsesAny(topology.ReadTable | topology.WriteTable) {
		p.Table = &Table{client, d.Stage.StateTable()}
	}
	if d.UsesAny(topology.ReadKeys | topology.WriteKeys) {
		p.Keys = keyTable{&Table{client, d.Stage.KeyTable()}}
	}
}

// failure names the table in an error, and tells a refusal from an unknown outcome.
func failure(table string, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && refusal.ErrorCode() == "ValidationException" {
		return fmt.Errorf("table %s: %w: %w", table, port.ErrInvalid, err)
	}
	return fmt.Errorf("table %s: %w", table, err)
}

type attributes = map[string]types.AttributeValue

// storable reports whether an item could have the key. The SDK would turn bad UTF-8 into another key.
func storable(key port.Key) bool {
	return port.Tx{port.Overwrite(key, nil)}.Validate() == nil && utf8.ValidString(key.Partition) && utf8.ValidString(key.Sort)
}

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func encodeKey(key port.Key) attributes {
	return attributes{names.AttrPartition: text(key.Partition), names.AttrSort: text(key.Sort)}
}

// encode leaves out whatever is empty.
func encode(item port.Item, writer []byte) attributes {
	stored := encodeKey(item.Key)
	stored[names.AttrVersion] = number(item.Version)
	if len(item.Value) > 0 {
		stored[names.AttrValue] = &types.AttributeValueMemberB{Value: item.Value}
	}
	if len(writer) > 0 {
		stored[names.AttrWriter] = &types.AttributeValueMemberB{Value: writer}
	}
	if item.Listing != (port.Listing{}) {
		stored[names.AttrGroup], stored[names.AttrOrder] = text(item.Listing.Group), text(item.Listing.Order)
	}
	return stored
}

func textOf(stored attributes, name string) string {
	if value, ok := stored[name].(*types.AttributeValueMemberS); ok {
		return value.Value
	}
	return ""
}

func bytesOf(stored attributes, name string) []byte {
	if value, ok := stored[name].(*types.AttributeValueMemberB); ok {
		return value.Value
	}
	return nil
}

func decodeKey(stored attributes) port.Key {
	return port.Key{Partition: textOf(stored, names.AttrPartition), Sort: textOf(stored, names.AttrSort)}
}

// decode reads whole items and index entries, which have no version or value.
func decode(page []attributes) ([]port.Item, error) {
	items := make([]port.Item, len(page))
	for i, stored := range page {
		items[i] = port.Item{
			Key:     decodeKey(stored),
			Value:   bytesOf(stored, names.AttrValue),
			Listing: port.Listing{Group: textOf(stored, names.AttrGroup), Order: textOf(stored, names.AttrOrder)},
		}
		if version, ok := stored[names.AttrVersion].(*types.AttributeValueMemberN); ok {
			var err error
			if items[i].Version, err = strconv.ParseInt(version.Value, 10, 64); err != nil {
				return nil, fmt.Errorf("version of item %v: %w", items[i].Key, err)
			}
		}
	}
	return items, nil
}
