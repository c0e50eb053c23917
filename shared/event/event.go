// Package event is the wire format of the log, the queues and the archive.
//
// A record or message is a header (format version, tenant) and then frames, each a kind, a length and a
// msgpack body. Consumers skip frames on the kind alone, and one bad body does not spoil its companions.
package event

import (
	"encoding/binary"
	"errors"
	"fmt"

	"sluice/shared/codec"
	"sluice/shared/port"
)

// FormatVersion starts every record and message.
const FormatVersion = 1

// Kind says what a frame holds. The numbers are stored.
type Kind uint8

// The kinds. A fact's kind also carries the flags below.
const (
	KindInput    Kind = 1 // a saga.Input
	KindCommand  Kind = 2 // a Command
	KindTransfer Kind = 3 // a Fact about a transfer
	KindRecord   Kind = 4 // a Fact about anything else that a rebuild must restore
	KindDelivery Kind = 5 // a webhook.Delivery

	// FlagDispatch asks the orchestrator to send the transfer's commands.
	FlagDispatch Kind = 0x80
	// FlagOpened marks what may be the first fact about a transfer.
	FlagOpened Kind = 0x40
	// FlagAtRest marks a transfer that is final, scheduled, in review or stalled.
	FlagAtRest Kind = 0x20

	flags = FlagDispatch | FlagOpened | FlagAtRest
)

// Is compares kinds without their flags.
func (k Kind) Is(kind Kind) bool { return k&^flags == kind }

// Has tests a flag.
func (k Kind) Has(flag Kind) bool { return k&flag != 0 }

// IsFact is true of KindTransfer and KindRecord.
func (k Kind) IsFact() bool { return k.Is(KindTransfer) || k.Is(KindRecord) }

// Fact says that an item became Value. It holds the whole state, so the highest version makes the others
// redundant and nobody depends on the log's order.
type Fact struct {
	Partition string `msgpack:"p"`
	Sort      string `msgpack:"s"`
	Version   int64  `msgpack:"n"`
	Value     []byte `msgpack:"v,zerocopy"`
}

// Key is the item's key.
func (f *Fact) Key() port.Key { return port.Key{Partition: f.Partition, Sort: f.Sort} }

// Item is the item as it was stored, less its listing.
func (f *Fact) Item() port.Item { return port.Item{Key: f.Key(), Version: f.Version, Value: f.Value} }

// Command asks a step to act on a transfer.
type Command struct {
	Transfer string `msgpack:"i"`
	Round    int    `msgpack:"o"`
	// Snapshot is the stored transfer, for a check, which so needs no read.
	Snapshot []byte `msgpack:"v,omitempty,zerocopy"`
}

// Frame is one event. Body aliases the record that it came from.
type Frame struct {
	Kind Kind
	Body []byte
}

// NewFrame encodes a body.
func NewFrame(kind Kind, body any) Frame { return Frame{kind, codec.Encode(body)} }

// ErrUndecodable marks bytes that no retry will make readable.
var ErrUndecodable = errors.New("undecodable")

// Decode reads the body into v.
func (f Frame) Decode(v any) error {
	if err := codec.Decode(f.Body, v); err != nil {
		return fmt.Errorf("%w: frame of kind %d: %w", ErrUndecodable, f.Kind, err)
	}
	return nil
}

// Encode makes a record or message.
func Encode(tenant string, frames ...Frame) []byte {
	size := 2 + len(tenant)
	for _, f := range frames {
		size += f.size()
	}
	data := append(make([]byte, 0, size), FormatVersion, byte(len(tenant)))
	data = append(data, tenant...)
	for _, f := range frames {
		data = binary.AppendUvarint(append(data, byte(f.Kind)), uint64(len(f.Body)))
		data = append(data, f.Body...)
	}
	return data
}

func (f Frame) size() int { return 1 + binary.MaxVarintLen32 + len(f.Body) }

// typicalFrame, in bytes, sizes a slice that would otherwise grow in steps.
const typicalFrame = 128

// Decode splits a record or message into frames, without decoding their bodies.
func Decode(data []byte) (tenant string, frames []Frame, err error) {
	if len(data) < 2 || data[0] != FormatVersion || data[1] == 0 || len(data) < 2+int(data[1]) {
		return "", nil, fmt.Errorf("%w: no header of format %d", ErrUndecodable, FormatVersion)
	}
	end := 2 + int(data[1])
	tenant, data = string(data[2:end]), data[end:]
	frames = make([]Frame, 0, 1+len(data)/typicalFrame)
	for len(data) > 0 {
		size, n := binary.Uvarint(data[1:])
		if n <= 0 || size > uint64(len(data)-1-n) {
			return "", nil, fmt.Errorf("%w: truncated frame", ErrUndecodable)
		}
		end := 1 + n + int(size)
		frames, data = append(frames, Frame{Kind(data[0]), data[1+n : end : end]}), data[end:]
	}
	return tenant, frames, nil
}
