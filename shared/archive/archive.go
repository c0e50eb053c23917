// Package archive is the permanent log: every record as it was, in compressed files that are written once.
//
// A file is one zstd frame, with its checksum, over records that each follow their length as a uvarint.
package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"sluice/shared/port"
)

// Prefix starts the name of every file of the log, and holds the format's version.
const Prefix = "log/v1/"

const (
	nameTime  = "2006/01/02/15/0405.000000"
	extension = ".zst"
)

// ErrDamaged marks a file that is not as it was written.
var ErrDamaged = errors.New("the archive is damaged")

// maxFileBytes is far above a Lambda's batch, and stops a damaged file from exhausting memory.
const maxFileBytes = 256 << 20

var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // fails only for bad options
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxFileBytes)) // fails only for bad options
		return d
	})
)

// Write stores records as one file. Names sort by time, and end in a hash of the content.
func Write(ctx context.Context, blobs port.Blobs, now time.Time, records [][]byte) error {
	size := 0
	for _, record := range records {
		size += binary.MaxVarintLen32 + len(record)
	}
	plain := make([]byte, 0, size)
	for _, record := range records {
		plain = append(binary.AppendUvarint(plain, uint64(len(record))), record...)
	}
	file := encoder().EncodeAll(plain, make([]byte, 0, size/2))
	return blobs.Put(ctx, NameAt(now)+nameEnd(file), bytes.NewReader(file))
}

// NameAt starts the name of a file written at that time, and so sorts just before it.
func NameAt(at time.Time) string { return Prefix + at.UTC().Format(nameTime) }

func nameEnd(file []byte) string {
	sum := sha256.Sum256(file)
	return fmt.Sprintf("-%x%s", sum[:12], extension)
}

// Read returns the records of one file.
func Read(ctx context.Context, blobs port.Blobs, name string) (records [][]byte, err error) {
	file, err := port.ReadBlob(ctx, blobs, name)
	if err != nil {
		return nil, err
	}
	plain, err := decoder().DecodeAll(file, nil)
	if err != nil || len(plain) == 0 || !strings.HasSuffix(name, nameEnd(file)) {
		return nil, fmt.Errorf("%w: %s", ErrDamaged, name)
	}
	for len(plain) > 0 {
		size, n := binary.Uvarint(plain)
		if n <= 0 || size > uint64(len(plain)-n) {
			return nil, fmt.Errorf("%w: %s", ErrDamaged, name)
		}
		end := n + int(size)
		records, plain = append(records, plain[n:end:end]), plain[end:]
	}
	return records, nil
}
