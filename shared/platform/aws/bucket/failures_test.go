package bucket

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice/shared/platform/embedded"
	"sluice/shared/port"
)

func TestFailedBatchesAreReadAsLambdaAndLocalStackWriteThem(t *testing.T) {
	const event = `{"Records": [{"kinesis": {"data": "b25l"}}, {"kinesis": {"data": "dHdv"}}]}`
	failures := Failures{embedded.Folder(t.TempDir()), "dev"}
	read := func(payload string) (port.FailedBatch, error) {
		object := `{"requestContext": {"functionArn": "arn:aws:lambda:eu-west-1:000000000000:function:sluice-dev-archiver:$LATEST"},
			"timestamp": "2027-01-02T03:04:05Z", "payload": ` + payload + `}`
		if err := failures.Put(t.Context(), "batch", strings.NewReader(object)); err != nil {
			t.Fatal(err)
		}
		return failures.Read(t.Context(), "batch")
	}
	want := port.FailedBatch{Function: "archiver", At: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), Records: [][]byte{[]byte("one"), []byte("two")}}
	for _, payload := range []string{strconv.Quote(event), event} {
		if got, err := read(payload); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v, %v", payload, got, err)
		}
	}
	if _, err := read("null"); !errors.Is(err, port.ErrInvalid) {
		t.Errorf("an object without a batch gave %v", err)
	}
}
