package dynamo_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/internal/fake"
	"sluice/shared/port"
)

const table = "sluice-test-state"

type item = map[string]map[string]string

type write struct {
	Item                                item
	ReturnValuesOnConditionCheckFailure string
}

type request struct {
	write
	TransactItems []struct{ Put write }
}

// refusal answers a write whose condition failed against the stored item, showing it only if asked.
func refusal(in request, stored item) fake.Fault {
	shown := func(w write) item {
		if w.ReturnValuesOnConditionCheckFailure != "ALL_OLD" {
			return nil
		}
		return stored
	}
	if len(in.TransactItems) == 0 {
		return fake.Fault{Code: "ConditionalCheckFailedException", Fields: fake.Object{"Item": shown(in.write)}}
	}
	return cancellation(fake.Object{"Code": "ConditionalCheckFailed", "Item": shown(in.TransactItems[0].Put)})
}

func cancellation(reason fake.Object) fake.Fault {
	return fake.Fault{Code: "TransactionCanceledException", Fields: fake.Object{"CancellationReasons": []fake.Object{reason, {"Code": "None"}}}}
}

func key(n int) port.Key { return port.Key{Partition: "p", Sort: fmt.Sprint(n)} }

func create(n int) port.Write { return port.Item{Key: key(n)}.Next([]byte("value"), port.Listing{}) }

func outcome(err error) string {
	switch {
	case err == nil:
		return "applied"
	case errors.Is(err, port.ErrConflict):
		return "conflict"
	}
	return "unknown"
}

func TestCommitTellsWhatHappened(t *testing.T) {
	type answer func(in request) any
	always := func(reply any) answer { return func(request) any { return reply } }
	done, lost := always(fake.Object{}), always(fake.Lost{})
	broken := always(fake.Fault{Code: "InternalServerError", Status: 500})
	throttled := always(fake.Fault{Code: "ProvisionedThroughputExceededException"})
	findsRival := func(in request) any { return refusal(in, item{"w": {"B": "cml2YWw="}}) }
	findsNothing := func(in request) any { return refusal(in, nil) }
	findsItsOwn := func(in request) any {
		if len(in.TransactItems) > 0 {
			return refusal(in, in.TransactItems[0].Put.Item)
		}
		return refusal(in, in.Item)
	}
	collides := func(in request) any {
		if len(in.TransactItems) > 0 {
			return cancellation(fake.Object{"Code": "TransactionConflict"})
		}
		return fake.Fault{Code: "TransactionConflictException"}
	}

	for name, c := range map[string]struct {
		answers []answer
		want    string
	}{
		"a rival won":                           {[]answer{findsRival}, "conflict"},
		"throttled, and a rival won":            {[]answer{throttled, findsRival}, "conflict"},
		"applied, and the reply was lost":       {[]answer{lost, findsItsOwn}, "applied"},
		"applied, and answered 500":             {[]answer{broken, findsItsOwn}, "applied"},
		"lost, then collided, then found":       {[]answer{lost, collides, findsItsOwn}, "applied"},
		"lost before it applied":                {[]answer{lost, done}, "applied"},
		"lost, and a rival has replaced it":     {[]answer{lost, findsRival}, "unknown"},
		"lost, then collided, and now deleted":  {[]answer{lost, collides, findsNothing}, "unknown"},
		"every reply lost":                      {slices.Repeat([]answer{lost}, calls.MaxAttempts), "unknown"},
		"collided with transactions, then free": {[]answer{collides, collides, collides, collides, done}, "applied"},
		"collided for ever":                     {slices.Repeat([]answer{collides}, calls.MaxStalls), "unknown"},
	} {
		for operation, tx := range map[string]port.Tx{"PutItem": {create(1)}, "TransactWriteItems": {create(1), create(2)}} {
			t.Run(name+"/"+operation, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					sent := 0
					p := fake.Platform(dynamo.Attach, func(got string, in request) any {
						if sent++; got != operation || sent > len(c.answers) {
							t.Fatalf("request %d is an unexpected %s", sent, got)
						}
						return c.answers[sent-1](in)
					})
					if err := p.Table.Commit(t.Context(), tx)[0]; outcome(err) != c.want || sent != len(c.answers) {
						t.Errorf("got %v after %d requests, want %s", err, sent, c.want)
					}
				})
			})
		}
	}
}

func TestTwoWritersNeverShareAToken(t *testing.T) {
	var stored item
	p := fake.Platform(dynamo.Attach, func(_ string, in request) any {
		if stored != nil {
			return refusal(in, stored)
		}
		stored = in.Item
		return fake.Object{}
	})
	for _, want := range []string{"applied", "conflict"} {
		if err := p.Table.Commit(t.Context(), port.Tx{create(1)})[0]; outcome(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

type (
	batchWrite struct {
		RequestItems map[string][]struct{ PutRequest struct{ Item item } }
	}
	batchGet struct {
		RequestItems map[string]struct {
			Keys           []item
			ConsistentRead bool
		}
	}
)

func TestUnprocessedWritesAreSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		stored := map[string]int{}
		p := fake.Platform(dynamo.Attach, func(_ string, in batchWrite) any {
			mu.Lock()
			defer mu.Unlock()
			puts := in.RequestItems[table]
			if len(puts) > 25 {
				return fake.Fault{Code: "ValidationException"}
			}
			if sort := puts[0].PutRequest.Item["s"]["S"]; sort != "59" { // one put a request, and never the last
				stored[sort]++
				puts = puts[1:]
			}
			return fake.Object{"UnprocessedItems": fake.Object{table: puts}}
		})
		var txs []port.Tx
		for n := range 60 {
			txs = append(txs, port.Tx{port.Overwrite(key(n), []byte("value"))})
		}
		for n, err := range p.Table.Commit(t.Context(), txs...) {
			want := "applied"
			if n >= 50 { // the batch that never finished
				want = "unknown"
			}
			if outcome(err) != want || n < 59 && stored[key(n).Sort] != 1 {
				t.Errorf("write %d was stored %d times and gave %v, want %s", n, stored[key(n).Sort], err, want)
			}
		}
	})
}

func TestUnprocessedKeysAreNeverTakenForAbsent(t *testing.T) {
	for _, served := range []int{30, 0} {
		synctest.Test(t, func(t *testing.T) {
			p := fake.Platform(dynamo.Attach, func(_ string, in batchGet) any {
				asked := in.RequestItems[table]
				if len(asked.Keys) > 100 || !asked.ConsistentRead {
					return fake.Fault{Code: "ValidationException"}
				}
				n := min(served, len(asked.Keys))
				for _, found := range asked.Keys[:n] {
					found["v"] = map[string]string{"N": "7"}
				}
				return fake.Object{
					"Responses":       fake.Object{table: asked.Keys[:n]},
					"UnprocessedKeys": fake.Object{table: fake.Object{"Keys": asked.Keys[n:]}},
				}
			})
			var keys []port.Key
			var want []port.Item
			for n := range 250 {
				keys, want = append(keys, key(n)), append(want, port.Item{Key: key(n), Version: 7})
			}
			got, err := p.Table.Get(t.Context(), port.Consistent, keys...)
			if served == 0 && err == nil || served > 0 && !reflect.DeepEqual(got, want) {
				t.Errorf("with %d keys served a request: got %d items, %v", served, len(got), err)
			}
		})
	}
}

func TestImpossibleKeysAreAbsentAndUnwritable(t *testing.T) {
	p := fake.Platform(dynamo.Attach, func(operation string, _ struct{}) any {
		t.Errorf("%s was called", operation)
		return fake.Object{}
	})
	for _, sort := range []string{"", "\xff", string(make([]byte, 2000))} {
		bad := port.Key{Partition: "p", Sort: sort}
		if got, err := p.Table.Get(t.Context(), port.Consistent, bad); err != nil || got[0].Version != 0 || got[0].Key != bad {
			t.Errorf("get of %.10q gave %v, %v", sort, got, err)
		}
		if err := p.Table.Commit(t.Context(), port.Tx{port.Overwrite(bad, nil)})[0]; !errors.Is(err, port.ErrInvalid) {
			t.Errorf("write of %.10q gave %v", sort, err)
		}
	}
}

func TestAwaitMoveBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		moves, reads := time.Now().Add(20*time.Second), 0
		p := fake.Platform(dynamo.Attach, func(_ string, in batchGet) any {
			found := in.RequestItems[table].Keys
			if reads++; time.Now().Before(moves) {
				found[0]["g"] = map[string]string{"S": "pending"}
			}
			return fake.Object{"Responses": fake.Object{table: found}}
		})
		err := p.Table.AwaitMove(t.Context(), port.Item{Key: key(1), Listing: port.Listing{Group: "pending"}})
		if late := time.Since(moves); err != nil || late < 0 || late > time.Second || reads > 35 {
			t.Errorf("returned %v, %v after the move, having read %d times", err, late, reads)
		}
	})
}
