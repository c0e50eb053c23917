package porttest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"sluice/shared/port"
)

// Log checks a log that nothing trims while the suite runs.
func Log(t *testing.T, log port.Log) {
	t.Helper()
	mark := []byte(unique())
	record := func(key string, data []byte) port.Record {
		return port.Record{Key: key, Data: append(bytes.Clone(mark), data...)}
	}
	unseen := map[string]bool{}

	t.Run("append refuses what Kinesis refuses", func(t *testing.T) {
		for what, bad := range map[string]port.Record{
			"no key":         record("", nil),
			"too long a key": record(strings.Repeat("k", port.MaxIDBytes+1), nil),
			"no data":        {Key: "k"},
			"too much data":  record("k", make([]byte, port.MaxRecordBytes+1-len(mark))),
		} {
			wantErr(t, what, log.Append(t.Context(), bad), port.ErrInvalid)
		}
		must(t, log.Append(t.Context()))
	})

	t.Run("append takes any number from many writers", func(t *testing.T) {
		batches := [][]port.Record{
			{record("binary", everyByte())},
			{record(strings.Repeat("k", port.MaxIDBytes), randomBytes(port.MaxRecordBytes-len(mark)))},
			nil,
		}
		for i := range 520 { // past one PutRecords call
			batches[2] = append(batches[2], record(fmt.Sprint("lane/", i%16), fmt.Append(nil, i)))
		}
		var wg sync.WaitGroup
		for _, batch := range batches {
			for _, r := range batch {
				unseen[string(r.Data)] = true
			}
			wg.Go(func() { wantErr(t, "append", log.Append(t.Context(), batch...), nil) })
		}
		wg.Wait()
	})

	t.Run("replay visits every record and ends", func(t *testing.T) {
		must(t, log.Replay(t.Context(), func(page [][]byte) error {
			for _, data := range page {
				if _, appended := unseen[string(data)]; appended {
					unseen[string(data)] = false
				} else if bytes.HasPrefix(data, mark) {
					t.Errorf("replayed %.40q, which was never appended", data)
				}
			}
			return nil
		}))
		for data, missing := range unseen {
			if missing {
				t.Fatalf("%.40q was not replayed", data)
			}
		}
	})

	t.Run("replay stops at the visitor's error", func(t *testing.T) {
		must(t, log.Append(t.Context(), port.Record{Key: "k", Data: []byte("something to visit")}))
		stop, pages := errors.New("stop"), 0
		wantErr(t, "replay", log.Replay(t.Context(), func([][]byte) error { pages++; return stop }), stop)
		if pages != 1 {
			t.Errorf("%d pages were visited, though the first failed", pages)
		}
	})
}
