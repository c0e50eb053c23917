package stream_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sluice/shared/platform/aws/internal/fake"
	"sluice/shared/platform/aws/stream"
	"sluice/shared/port"
)

type putRecords struct{ Records []struct{ Data []byte } }

// flaky fails the entries that fails picks, inside successful replies, and counts the others.
func flaky(stored map[string]int, fails func(data string) bool) port.Log {
	return fake.Platform(stream.Attach, func(_ string, in putRecords) any {
		if len(in.Records) > 500 {
			return fake.Fault{Code: "ValidationException"}
		}
		var results []fake.Object
		for _, record := range in.Records {
			if fails(string(record.Data)) {
				results = append(results, fake.Object{"ErrorCode": "ProvisionedThroughputExceededException"})
				continue
			}
			stored[string(record.Data)]++
			results = append(results, fake.Object{"SequenceNumber": "1"})
		}
		return fake.Object{"Records": results}
	}).Log
}

func records(n int) []port.Record {
	all := make([]port.Record, n)
	for i := range all {
		all[i] = port.Record{Key: "lane", Data: fmt.Append(nil, i)}
	}
	return all
}

func TestAThirdOfEntriesFailingLosesAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random, stored := rand.New(rand.NewPCG(1, 2)), map[string]int{}
		sent := records(1200)
		if err := flaky(stored, func(string) bool { return random.IntN(3) == 0 }).Append(t.Context(), sent...); err != nil {
			t.Fatal(err)
		}
		for _, record := range sent {
			if n := stored[string(record.Data)]; n != 1 {
				t.Fatalf("record %s was stored %d times", record.Data, n)
			}
		}
	})
}

func TestOneEntryThatNeverLandsFailsTheAppend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := flaky(map[string]int{}, func(data string) bool { return data == "7" }).Append(t.Context(), records(10)...)
		if err == nil || !strings.Contains(err.Error(), "ProvisionedThroughputExceeded") {
			t.Errorf("got %v, want the entry's error", err)
		}
	})
}

type readRequest struct{ StreamName, NextToken, ShardID, ShardIterator, StartingSequenceNumber string }

// resharded has two shards that merged into a third. Each holds records 0 to 2, one a page, after an empty page.
// An iterator is "shard position issued", and lasts five minutes.
func resharded(onRead func(shard string) (throttle bool)) port.Log {
	iterator := func(shard string, position int) string {
		return fmt.Sprint(shard, " ", position, " ", time.Now().Unix())
	}
	return fake.Platform(stream.Attach, func(operation string, in readRequest) any {
		switch {
		case operation == "ListShards" && in.NextToken == "":
			return fake.Object{"NextToken": "more", "Shards": []fake.Object{{"ShardId": "child", "ParentShardId": "left", "AdjacentParentShardId": "right"}}}
		case operation == "ListShards" && in.StreamName == "":
			return fake.Object{"Shards": []fake.Object{{"ShardId": "left", "ParentShardId": "trimmed"}, {"ShardId": "right"}}}
		case operation == "GetShardIterator":
			if last, err := strconv.Atoi(in.StartingSequenceNumber); err == nil {
				return fake.Object{"ShardIterator": iterator(in.ShardID, last+1)}
			}
			return fake.Object{"ShardIterator": iterator(in.ShardID, -1)}
		}
		var shard string
		var position int
		var issued int64
		if _, err := fmt.Sscan(in.ShardIterator, &shard, &position, &issued); err != nil {
			return fake.Fault{Code: "InvalidArgumentException"}
		}
		switch next := iterator(shard, position+1); {
		case time.Since(time.Unix(issued, 0)) > 5*time.Minute:
			return fake.Fault{Code: "ExpiredIteratorException"}
		case onRead(shard):
			return fake.Fault{Code: "ProvisionedThroughputExceededException"}
		case position < 0:
			return fake.Object{"NextShardIterator": next, "MillisBehindLatest": 1000}
		case position < 3:
			record := fake.Object{"Data": fmt.Append(nil, shard, position), "SequenceNumber": strconv.Itoa(position)}
			return fake.Object{"NextShardIterator": next, "MillisBehindLatest": 0, "Records": []fake.Object{record}}
		case shard == "child":
			return fake.Object{"NextShardIterator": next, "MillisBehindLatest": 0}
		}
		return fake.Object{"MillisBehindLatest": 1000}
	}).Log
}

func wantLineage(t *testing.T, log port.Log, onVisit func(record string)) {
	t.Helper()
	var got []string
	err := log.Replay(t.Context(), func(page [][]byte) error {
		got = append(got, string(page[0]))
		onVisit(string(page[0]))
		return nil
	})
	slices.Sort(got[:min(6, len(got))])
	if want := "left0 left1 left2 right0 right1 right2 child0 child1 child2"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func TestReplayDrainsParentsFirstAndLeavesRoomForConsumers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lastRead sync.Map
		wantLineage(t, resharded(func(shard string) bool {
			if last, ok := lastRead.Swap(shard, time.Now()); ok && time.Since(last.(time.Time)) < time.Second/3 {
				t.Errorf("shard %s was read more than three times a second", shard)
			}
			return false
		}), func(string) {})
	})
}

func TestReplayOutlastsThrottlesAndASlowVisitor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttledUntil := time.Now().Add(time.Second)
		wantLineage(t, resharded(func(string) bool { return time.Now().Before(throttledUntil) }), func(record string) {
			if record == "child1" {
				time.Sleep(6 * time.Minute)
			}
		})
	})
}

func TestReplayEndsOnAStreamThatIsNeverQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := fake.Platform(stream.Attach, func(string, struct{}) any {
			time.Sleep(time.Minute)
			return fake.Object{
				"Shards": []fake.Object{{"ShardId": "busy"}}, "ShardIterator": "i", "NextShardIterator": "i",
				"Records": []fake.Object{{"Data": []byte("new"), "ApproximateArrivalTimestamp": time.Now().Unix()}},
			}
		}).Log
		pages := 0
		err := log.Replay(t.Context(), func([][]byte) error {
			if pages++; pages > 10 {
				return fmt.Errorf("still reading at %v", time.Now())
			}
			return nil
		})
		if err != nil || pages == 0 {
			t.Errorf("got %v after %d pages", err, pages)
		}
	})
}
