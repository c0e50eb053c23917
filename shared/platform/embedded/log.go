package embedded

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"sluice/shared/port"
)

const (
	// tailBytes bounds the records kept in memory for readers; one that is further behind reads Pebble.
	tailBytes = 32 << 20
	// batchBytes is what Lambda's 6 MB payload holds once records are in base64.
	batchBytes = 4 << 20
)

// stream is port.Log, with one shard. A record stays until every reader, the archiver among them, has passed it.
type stream struct {
	*journal
	next    uint64 // the next record's sequence number
	durable uint64 // readers see the records before this
	trimmed uint64

	tail      []tailRecord // the records from tailStart to next
	tailStart uint64
	appended  int // bytes since the start, for measuring stretches of the tail

	readers     []*reader
	checkpoints map[string]uint64 // as found on disk
}

type tailRecord struct {
	data   []byte
	offset int
}

var _ port.Log = (*stream)(nil)

func sequenceKey(space byte, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{space}, sequence)
}

func openStream(j *journal) (*stream, error) {
	s := &stream{journal: j, checkpoints: map[string]uint64{}}
	j.sealing = append(j.sealing, s.seal)
	err := j.each(spaceCheckpoint, nil, func(name, value []byte) (bool, error) {
		s.checkpoints[string(name)] = binary.BigEndian.Uint64(value)
		s.next = max(s.next, s.checkpoints[string(name)])
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	it, err := j.db.NewIter(&pebble.IterOptions{LowerBound: []byte{spaceLog}, UpperBound: []byte{spaceLog + 1}})
	if err != nil {
		return nil, err
	}
	if it.Last() {
		s.next = binary.BigEndian.Uint64(it.Key()[1:]) + 1
	}
	s.trimmed = s.next
	if it.First() {
		s.trimmed = binary.BigEndian.Uint64(it.Key()[1:])
	}
	s.durable, s.tailStart = s.next, s.next
	return s, it.Close()
}

func (s *stream) Append(ctx context.Context, records ...port.Record) error {
	for _, record := range records {
		if err := record.Validate(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	if refusal := s.refusal; refusal != nil {
		s.mu.Unlock()
		return refusal
	}
	for _, record := range records {
		set(s.pending, sequenceKey(spaceLog, s.next), record.Data)
		s.tail = append(s.tail, tailRecord{record.Data, s.appended})
		s.next, s.appended = s.next+1, s.appended+len(record.Data)
	}
	g := s.join()
	s.mu.Unlock()
	return g.wait(ctx)
}

func (s *stream) seal(batch *pebble.Batch, thorough bool) func() {
	if thorough {
		s.saveCheckpoints(batch)
	}
	sealed := s.next
	if sealed == s.durable {
		return nil
	}
	return func() {
		s.durable = sealed
		for _, r := range s.readers {
			if r.idle || s.full(r) {
				r.wake()
			}
		}
	}
}

func (s *stream) saveCheckpoints(batch *pebble.Batch) {
	passed := s.durable
	for _, r := range s.readers {
		passed = min(passed, r.position)
		if r.position != r.saved {
			r.saved = r.position
			set(batch, append([]byte{spaceCheckpoint}, r.Name...), binary.BigEndian.AppendUint64(nil, r.position))
		}
	}
	if len(s.readers) > 0 && passed > s.trimmed {
		_ = batch.DeleteRange(sequenceKey(spaceLog, s.trimmed), sequenceKey(spaceLog, passed), nil) // as set
		s.trimmed = passed
	}
	drop := 0
	for ; s.tailStart < s.durable && (s.tailStart < passed || s.appended-s.tail[drop].offset > tailBytes); drop++ {
		s.tailStart++
	}
	s.tail = slices.Delete(s.tail, 0, drop)
}

// full reports that a reader has a whole batch waiting, and need not wait out its window.
func (s *stream) full(r *reader) bool {
	return s.durable-r.position >= uint64(r.Batch) || r.position < s.tailStart ||
		r.position < s.durable && s.appended-s.tail[r.position-s.tailStart].offset >= batchBytes
}

// read returns up to limit durable records from a sequence number on.
func (s *stream) read(from uint64, limit int) (records [][]byte, err error) {
	size := 0
	s.mu.Lock()
	end := min(s.durable, from+uint64(limit))
	if from >= s.tailStart {
		for ; from < end && size < batchBytes; from++ {
			data := s.tail[from-s.tailStart].data
			records, size = append(records, data), size+len(data)
		}
	}
	s.mu.Unlock()
	if len(records) > 0 || from >= end {
		return records, nil
	}
	err = s.each(spaceLog, sequenceKey(spaceLog, from)[1:], func(_, value []byte) (bool, error) {
		records, size = append(records, bytes.Clone(value)), size+len(value)
		return from+uint64(len(records)) < end && size < batchBytes, nil
	})
	return records, err
}

func (s *stream) Replay(_ context.Context, visit func([][]byte) error) error {
	var page [][]byte
	size := 0
	err := s.each(spaceLog, nil, func(_, value []byte) (bool, error) {
		if page, size = append(page, bytes.Clone(value)), size+len(value); size < batchBytes {
			return true, nil
		}
		full := page
		page, size = nil, 0
		return true, visit(full)
	})
	if err != nil || len(page) == 0 {
		return err
	}
	return visit(page)
}
