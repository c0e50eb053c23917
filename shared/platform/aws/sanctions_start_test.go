package aws_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/platform/aws/internal/fake"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/screening"
	"sluice/shared/screening/lists"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/shared/watchlist"
	"sluice/tests/sim/memory"
)

var listsDir = flag.String("lists", "", "a `folder` of sanctions lists for BenchmarkSanctionsFirstEvent, in place of an invented list")

// BenchmarkSanctionsFirstEvent goes on until the function has answered an event, for which it must fetch and load the index.
func BenchmarkSanctionsFirstEvent(b *testing.B) {
	entries := inventedList()
	if *listsDir != "" {
		var err error
		entries, err = lists.LoadDir(*listsDir)
		must(b, err)
	}
	const withDAX = false // nothing here speaks its protocol
	cloud := newSanctionsCloud(b, entries)
	timeStarts(b, topology.Named(topology.Sanctions), withDAX, cloud.serve)
	b.ReportMetric(float64(len(entries)), "entries")
	b.ReportMetric(float64(len(cloud.index))/1e6, "index-MB")
}

// inventedList has about as many entries and names as the four public lists together.
func inventedList() []screening.Entry {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string {
		var text []byte
		for range 3 {
			for range 2 + random.IntN(2) {
				text = append(text, "bdfghklmnprstvz"[random.IntN(15)], "aeiou"[random.IntN(5)])
			}
			text = append(text, ' ')
		}
		return string(text[:len(text)-1])
	}
	entries := make([]screening.Entry, 18_000)
	for i := range entries {
		entries[i] = screening.Entry{List: "invented", UID: strconv.Itoa(i), Kind: screening.Person, Name: name(), Aliases: []string{name(), name()}}
	}
	return entries
}

// sanctionsCloud is what the sanctions function calls in order to screen one transfer, whose payee is listed.
type sanctionsCloud struct {
	*testing.B
	store    *store.Store
	settings string
	index    []byte
	checksum uint32
	event    events.SQSEvent
	verdicts chan saga.Verdict
}

func newSanctionsCloud(b *testing.B, entries []screening.Entry) *sanctionsCloud {
	settings := &tenant.Settings{ID: "acme", Mode: tenant.Live}
	must(b, settings.Complete())
	parameter, err := names.EncodeSettings(settings)
	must(b, err)
	clock := port.SystemClock{}
	s := store.New(port.Platform{
		Table: memory.NewTable(clock), Keys: memory.NewTable(clock), Files: &memory.Blobs{}, Log: &memory.Log{}, Master: memory.Master{},
		Tenants: memory.Tenants{settings}, Clock: clock, Metrics: port.NoMetrics{}, Logger: slog.Default(),
	})
	index := screening.Build(entries)
	must(b, watchlist.Publish(b.Context(), s, index, time.Now()))
	must(b, s.OpenAccount(b.Context(), &ledger.Account{ID: "first", Tenant: settings.ID, Currency: "EUR"}, ledger.Holder{Name: "Erika Muster"}, nil))
	t, err := s.Draft(b.Context(), settings, &store.Submission{Key: "first", Request: payment.Request{
		Account: "first", Amount: 100, Currency: "EUR", Channel: "api", Rail: "instant",
		Details: payment.Details{Payee: payment.Payee{Name: entries[0].Name, IBAN: "DE89370400440532013000"}},
	}}, s.Now())
	must(b, err)

	command := event.NewFrame(event.KindCommand, &event.Command{Transfer: t.ID, Round: t.Round, Snapshot: codec.EncodeItem(t)})
	return &sanctionsCloud{
		B: b, store: s, settings: parameter, index: index.Bytes(), checksum: crc32.ChecksumIEEE(index.Bytes()), verdicts: make(chan saga.Verdict, 1),
		event: events.SQSEvent{Records: []events.SQSMessage{{
			MessageId: "1", Body: base64.StdEncoding.EncodeToString(event.Encode(settings.ID, command)),
			EventSourceARN: stage.Queue(port.Queue{Owner: settings.ID, Function: topology.Sanctions}),
		}}},
	}
}

func (c *sanctionsCloud) serve(w http.ResponseWriter, r *http.Request) (answered bool) {
	body, err := io.ReadAll(r.Body)
	switch _, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), "."); {
	case err != nil:
	case strings.HasSuffix(r.URL.Path, "/invocation/next"):
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", fmt.Sprint(time.Now().Add(time.Minute).UnixMilli()))
		err = json.NewEncoder(w).Encode(c.event)
	case strings.Contains(r.URL.Path, "/invocation/"):
		if !bytes.Contains(body, []byte(`"batchItemFailures":[]`)) || len(c.verdicts) == 0 || <-c.verdicts != saga.Review {
			c.Errorf("the function did not send the listed payee to review; it answered %s", body)
		}
		return true
	case operation == "": // S3, where the index is all that it reads
		w.Header().Set("X-Amz-Checksum-Crc32", base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, c.checksum)))
		w.Header().Set("Content-Length", strconv.Itoa(len(c.index)))
		_, err = w.Write(c.index)
	default:
		var reply fake.Object
		if reply, err = c.answer(operation, body); err == nil {
			err = json.NewEncoder(w).Encode(reply)
		}
	}
	if err != nil {
		c.Error(err)
	}
	return false
}

// answer is Parameter Store, DynamoDB, KMS and Kinesis.
func (c *sanctionsCloud) answer(operation string, body []byte) (fake.Object, error) {
	var in struct {
		Name         string
		RequestItems map[string]struct {
			Keys []map[string]struct{ S string }
		}
		CiphertextBlob    []byte
		EncryptionContext struct{ Label string }
		Records           []struct{ Data []byte }
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return nil, err
	}
	switch operation {
	case "GetParameter":
		return fake.Object{"Parameter": fake.Object{"Name": in.Name, "Value": c.settings}}, nil
	case "BatchGetItem":
		found := map[string][]fake.Object{}
		for name, table := range map[string]port.Table{stage.StateTable(): c.store.Table, stage.KeyTable(): c.store.Keys} {
			for _, key := range in.RequestItems[name].Keys {
				partition, sort := key[names.AttrPartition], key[names.AttrSort]
				if item := table.(*memory.Table).AsOf(0, port.Key{Partition: partition.S, Sort: sort.S})[0]; item.Version > 0 {
					found[name] = append(found[name], fake.Object{
						names.AttrPartition: partition, names.AttrSort: sort,
						names.AttrVersion: fake.Object{"N": fmt.Sprint(item.Version)}, names.AttrValue: fake.Object{"B": item.Value},
					})
				}
			}
		}
		return fake.Object{"Responses": found}, nil
	case "Decrypt":
		plain, err := c.store.Master.Unwrap(c.Context(), in.EncryptionContext.Label, in.CiphertextBlob)
		return fake.Object{"Plaintext": plain}, err
	case "PutRecords":
		var logged saga.Input
		_, frames, err := event.Decode(in.Records[0].Data)
		if err == nil {
			err = frames[0].Decode(&logged)
		}
		c.verdicts <- logged.Verdict
		return fake.Object{"Records": []fake.Object{{"SequenceNumber": "1"}}}, err
	}
	return nil, fmt.Errorf("there is no stand-in for %s", operation)
}
