package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"sluice/shared/event"
	"sluice/shared/port"
)

// QuarantinePrefix starts the name of every quarantined record in Files.
const QuarantinePrefix = "quarantine/"

// Quarantine sets aside a log record that a function cannot read, so that its shard moves on.
func (s *Store) Quarantine(ctx context.Context, function string, record []byte, cause error) error {
	name := fmt.Sprintf("%s%s/%x", QuarantinePrefix, function, sha256.Sum256(record))
	s.Logger.ErrorContext(ctx, "record quarantined", "name", name, "cause", cause)
	s.Metrics.Count(port.Quarantined, "", 1)
	return s.Files.Put(ctx, name, bytes.NewReader(record))
}

// EachFrame visits the frames of a stream batch. A record that cannot be split, or a frame for which visit
// returns event.ErrUndecodable or ErrCorrupt, is quarantined. It returns as a port.StreamHandler does.
func (s *Store) EachFrame(ctx context.Context, function string, records [][]byte, visit func(tenant string, frame event.Frame) error) (int, error) {
	for i, record := range records {
		tenant, frames, err := event.Decode(record)
		if err != nil {
			err = s.Quarantine(ctx, function, record, err)
		}
		for n := 0; err == nil && n < len(frames); n++ {
			if err = visit(tenant, frames[n]); errors.Is(err, event.ErrUndecodable) || errors.Is(err, ErrCorrupt) {
				err = s.Quarantine(ctx, function, event.Encode(tenant, frames[n]), err)
			}
		}
		if err != nil {
			return i, err
		}
	}
	return len(records), nil
}
