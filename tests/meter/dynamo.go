package meter

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"sluice/shared/capacity"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/tests/sim/memory"
)

const (
	writeUnit, readUnit = 1 << 10, 4 << 10
	// storageOverhead is billed for each item and index entry.
	storageOverhead = 100
	// fixedAttributes are the names, the version and the writer's token.
	fixedAttributes = 18
	cacheLife       = time.Second
)

var (
	partitionWrites = limit{"write units of a table partition", 1000}
	partitionReads  = limit{"read units of a table partition", 3000}
	indexWrites     = limit{"write units of an index partition", 1000}
)

// table stands in for a DynamoDB table, and for DAX in front of it.
type table struct {
	*memory.Table

	mu     sync.Mutex
	locked map[port.Key]bool      // by transactions in flight
	cached map[port.Key]time.Time // nil without DAX
}

func newTable(cached map[port.Key]time.Time) *table {
	return &table{Table: memory.NewTable(port.SystemClock{}), locked: map[port.Key]bool{}, cached: cached}
}

type attributes = map[string]types.AttributeValue

func text(a attributes, name string) string {
	switch value := a[name].(type) {
	case *types.AttributeValueMemberS:
		return value.Value
	case *types.AttributeValueMemberN:
		return value.Value
	}
	return ""
}

func number(a attributes, name string) int64 {
	n, _ := strconv.ParseInt(text(a, name), 10, 64) // zero if absent
	return n
}

func itemOf(a attributes) port.Item {
	item := port.Item{
		Key:     port.Key{Partition: text(a, names.AttrPartition), Sort: text(a, names.AttrSort)},
		Version: number(a, names.AttrVersion),
		Listing: port.Listing{Group: text(a, names.AttrGroup), Order: text(a, names.AttrOrder)},
	}
	if value, ok := a[names.AttrValue].(*types.AttributeValueMemberB); ok {
		item.Value = value.Value
	}
	return item
}

func attributesOf(item port.Item) attributes {
	return attributes{
		names.AttrPartition: &types.AttributeValueMemberS{Value: item.Key.Partition},
		names.AttrSort:      &types.AttributeValueMemberS{Value: item.Key.Sort},
		names.AttrVersion:   &types.AttributeValueMemberN{Value: strconv.FormatInt(item.Version, 10)},
		names.AttrValue:     &types.AttributeValueMemberB{Value: item.Value},
		names.AttrGroup:     &types.AttributeValueMemberS{Value: item.Listing.Group},
		names.AttrOrder:     &types.AttributeValueMemberS{Value: item.Listing.Order},
	}
}

func size(item port.Item) int {
	return fixedAttributes + len(item.Key.Partition) + len(item.Key.Sort) + len(item.Value) + len(item.Listing.Group) + len(item.Listing.Order)
}

// stored is the bytes that an item is billed for keeping, its index entry included.
func stored(item port.Item) (n int) {
	if item.Version > 0 {
		n = storageOverhead + size(item)
	}
	if item.Listing != (port.Listing{}) {
		n += storageOverhead + size(item) - len(item.Value)
	}
	return n
}

func kindOf(key port.Key) string {
	kind, _, id := store.ParseKey(key)
	if kind == "i" { // an index page: of which list
		list, _, _ := strings.Cut(id, "/")
		return kind + "/" + list
	}
	return kind
}

func (t *table) get(p *process, wanted types.KeysAndAttributes) (found []attributes) {
	keys := make([]port.Key, len(wanted.Keys))
	for i, key := range wanted.Keys {
		keys[i] = itemOf(key).Key
	}
	took, weight := itemRead, 1.0
	switch {
	case *wanted.ConsistentRead:
	case t.cached == nil:
		weight = 0.5
	default:
		weight = 0
		if t.areCached(p, keys) {
			took = cacheHit
		}
	}
	half := took.draw() / 2
	time.Sleep(half)
	defer time.Sleep(half)
	for _, item := range t.AsOf(0, keys...) {
		p.read(item.Key, weight*units(size(item), readUnit))
		if item.Version > 0 {
			found = append(found, attributesOf(item))
		}
	}
	return found
}

// areCached bills DAX's own reads of what it lacks, which cost half a unit.
func (t *table) areCached(p *process, keys []port.Key) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := true
	for _, item := range t.AsOf(0, keys...) {
		p.use(cacheReads, "", 1)
		if time.Since(t.cached[item.Key]) > cacheLife {
			t.cached[item.Key], all = time.Now(), false
			p.read(item.Key, units(size(item), readUnit)/2)
		}
	}
	return all
}

func (p *process) read(key port.Key, units float64) {
	p.use(capacity.ReadUnits, kindOf(key), units)
	p.press(partitionReads, key.Partition, units)
}

// query answers with one page. It leaves out bounds, as the adapter would.
func (t *table) query(ctx context.Context, p *process, in *dynamodb.QueryInput) (*dynamodb.QueryOutput, error) {
	itemRead.wait()
	values := in.ExpressionAttributeValues
	r := port.Range{
		Partition: text(values, ":hash"), After: text(values, ":after"), Before: text(values, ":before"),
		Descending: !*in.ScanIndexForward, Limit: int(*in.Limit),
	}
	read, weight, kind := t.Query, 1.0, kindOf(port.Key{Partition: r.Partition})
	if in.IndexName != nil {
		read, weight, kind = t.Listed, 0.5, "shelves"
	}
	items, err := read(ctx, r)
	out, bytes := &dynamodb.QueryOutput{}, 0
	for _, item := range items {
		out.Items, bytes = append(out.Items, attributesOf(item)), bytes+size(item)
	}
	p.use(capacity.ReadUnits, kind, weight*units(bytes, readUnit))
	return out, err
}

func writeOf(item attributes, condition *string, values attributes, remove bool) port.Write {
	w := port.Write{Item: itemOf(item), Expect: port.AnyVersion, Delete: remove}
	if condition != nil {
		w.Expect = number(values, ":expect")
	}
	return w
}

// write applies a plain write, after its share of the call's time.
func (t *table) write(p *process, w port.Write) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.locked[w.Key] {
		t.bill(p, port.Tx{w}, false)
		return &types.TransactionConflictException{}
	} else if !t.apply(p, port.Tx{w}) {
		return &types.ConditionalCheckFailedException{}
	}
	return nil
}

func (t *table) writeOne(p *process, w port.Write) error {
	half := itemWrite.draw() / 2
	time.Sleep(half)
	defer time.Sleep(half)
	return t.write(p, w)
}

func (t *table) writeBatch(p *process, requests []types.WriteRequest) (unprocessed []types.WriteRequest) {
	transaction.wait() // as slow as its slowest item
	for _, request := range requests {
		if t.write(p, writeOf(request.PutRequest.Item, nil, nil, false)) != nil {
			unprocessed = append(unprocessed, request)
		}
	}
	return unprocessed
}

// transact holds its items for the middle three fifths of the call, and is cancelled if it meets another's.
func (t *table) transact(p *process, actions []types.TransactWriteItem) error {
	tx := make(port.Tx, len(actions))
	for i, action := range actions {
		if put := action.Put; put != nil {
			tx[i] = writeOf(put.Item, put.ConditionExpression, put.ExpressionAttributeValues, false)
		} else {
			tx[i] = writeOf(action.Delete.Key, action.Delete.ConditionExpression, action.Delete.ExpressionAttributeValues, true)
		}
	}
	fifth := (transaction.draw() + time.Duration(max(0, len(tx)-5))*eachFurtherItem) / 5
	time.Sleep(fifth)
	defer time.Sleep(fifth)
	if refusal := t.prepare(p, tx); refusal != "" {
		time.Sleep(fifth)
		return &types.TransactionCanceledException{CancellationReasons: []types.CancellationReason{{Code: &refusal}}}
	}
	time.Sleep(3 * fifth)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, w := range tx {
		delete(t.locked, w.Key)
	}
	t.apply(p, tx)
	return nil
}

func (t *table) prepare(p *process, tx port.Tx) (refusal string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.holds(tx):
		refusal = "ConditionalCheckFailed"
	case slices.ContainsFunc(tx, func(w port.Write) bool { return t.locked[w.Key] }):
		refusal = "TransactionConflict"
	}
	if refusal != "" {
		t.bill(p, tx, false)
		return refusal
	}
	for _, w := range tx {
		t.locked[w.Key] = true
	}
	return ""
}

func (t *table) holds(tx port.Tx) bool {
	return !slices.ContainsFunc(tx, func(w port.Write) bool {
		return w.Expect != port.AnyVersion && w.Expect != t.AsOf(0, w.Key)[0].Version
	})
}

func (t *table) apply(p *process, tx port.Tx) bool {
	applies := t.holds(tx)
	t.bill(p, tx, applies)
	if applies {
		t.Commit(context.Background(), tx)
	}
	return applies
}

// bill counts the larger of each item before and after, twice in a transaction, whether or not the write applies.
func (t *table) bill(p *process, tx port.Tx, applies bool) {
	for _, w := range tx {
		old, kind := t.AsOf(0, w.Key)[0], kindOf(w.Key)
		n := units(max(size(old), size(w.Item)), writeUnit) * float64(min(2, len(tx)))
		p.press(partitionWrites, w.Key.Partition, n)
		if !applies {
			p.use(capacity.WriteUnits, kind+" refused", n)
			continue
		}
		p.use(capacity.WriteUnits, kind, n)
		p.use(capacity.TableStorage, kind, float64(stored(w.Item)-stored(old)))
		for _, listing := range []port.Listing{old.Listing, w.Listing} {
			if old.Listing != w.Listing && listing != (port.Listing{}) {
				p.use(capacity.IndexWriteUnits, kind, 1)
				p.press(indexWrites, listing.Group, 1)
			}
		}
		if kind == store.KindTransfer && len(tx) > 1 {
			p.booked(w.Item)
		}
	}
}
