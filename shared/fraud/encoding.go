package fraud

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
)

const formatVersion = 1

var errDamaged = errors.New("fraud: stored activity is damaged")

// stored is Activity in the table. Its lists are packed as varints, most of them differences from the
// element before, because the item is rewritten with every batch and billed by the kilobyte.
type stored struct {
	Version int    `msgpack:"v"`
	Floor   int64  `msgpack:"f,omitempty"`
	Minutes []byte `msgpack:"m,omitempty"`
	Hours   []byte `msgpack:"h,omitempty"`
	Payees  []byte `msgpack:"p,omitempty"`
	Amounts []byte `msgpack:"a,omitempty"`
	Recent  []byte `msgpack:"r,omitempty"`
}

// EncodeMsgpack implements msgpack.CustomEncoder, for an Activity passed by value too.
func (a Activity) EncodeMsgpack(enc *msgpack.Encoder) error {
	return enc.Encode(&stored{
		Version: formatVersion,
		Floor:   a.recent.floor,
		Minutes: pack(a.minutes, packBucket),
		Hours:   pack(a.hours, packBucket),
		Payees:  pack(a.payees, packPayee),
		Amounts: pack(a.amounts, func(b []byte, _, amount int64) []byte { return binary.AppendVarint(b, amount) }),
		Recent:  pack(a.recent.list, packSighting),
	})
}

// DecodeMsgpack implements msgpack.CustomDecoder.
func (a *Activity) DecodeMsgpack(dec *msgpack.Decoder) error {
	var s stored
	if err := dec.Decode(&s); err != nil {
		return err
	}
	if s.Version != formatVersion {
		return fmt.Errorf("fraud: stored activity has format %d, and this build reads %d", s.Version, formatVersion)
	}
	var r reader
	*a = Activity{
		minutes: unpack(&r, s.Minutes, 3, r.bucket),
		hours:   unpack(&r, s.Hours, 3, r.bucket),
		payees:  unpack(&r, s.Payees, 4, r.payee),
		amounts: unpack(&r, s.Amounts, 1, func(int64) int64 { return r.varint() }),
		recent:  recent{list: unpack(&r, s.Recent, 10, r.sighting), floor: s.Floor},
	}
	return r.err
}

func pack[T any](list []T, write func(b []byte, previous, next T) []byte) []byte {
	b := make([]byte, 0, 12*len(list))
	var previous T
	for _, next := range list {
		b, previous = write(b, previous, next), next
	}
	return b
}

// unpack sizes its list by the fewest bytes that an entry takes.
func unpack[T any](r *reader, packed []byte, least int, read func(previous T) T) []T {
	list := make([]T, 0, len(packed)/least+1)
	var last T
	for r.rest = packed; len(r.rest) > 0; {
		last = read(last)
		list = append(list, last)
	}
	return list
}

func packBucket(b []byte, previous, next bucket) []byte {
	b = binary.AppendVarint(b, next.index-previous.index)
	b = binary.AppendVarint(b, next.count)
	return binary.AppendVarint(b, next.sum)
}

func (r *reader) bucket(previous bucket) bucket {
	return bucket{index: previous.index + r.varint(), count: r.varint(), sum: r.varint()}
}

func packPayee(b []byte, previous, next payee) []byte {
	b = binary.LittleEndian.AppendUint32(b, next.hash)
	return binary.AppendVarint(b[:len(b)-1], next.hour-previous.hour) // the hash's top byte is zero
}

func (r *reader) payee(previous payee) payee {
	return payee{hash: r.hash(3), hour: previous.hour + r.varint()}
}

// The duplicate flag is the lowest bit of the time.
func packSighting(b []byte, previous, next sighting) []byte {
	flaggedTime := (next.at - previous.at) << 1
	if next.duplicate {
		flaggedTime |= 1
	}
	b = binary.AppendVarint(b, flaggedTime)
	b = binary.LittleEndian.AppendUint32(b, next.id)
	b = binary.LittleEndian.AppendUint32(b, next.fingerprint)
	return binary.AppendVarint(b, next.usual-previous.usual)
}

func (r *reader) sighting(previous sighting) sighting {
	flaggedTime := r.varint()
	return sighting{
		identity:    identity{at: previous.at + flaggedTime>>1, id: r.hash(4)},
		fingerprint: r.hash(4),
		usual:       previous.usual + r.varint(),
		duplicate:   flaggedTime&1 == 1,
	}
}

// reader yields zeros once it has failed.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) varint() int64 {
	value, size := binary.Varint(r.rest)
	r.skip(size)
	return value
}

func (r *reader) hash(size int) uint32 {
	var b [4]byte
	copy(b[:size], r.rest)
	r.skip(size)
	return binary.LittleEndian.Uint32(b[:])
}

func (r *reader) skip(size int) {
	if size <= 0 || size > len(r.rest) {
		r.rest, r.err = nil, errDamaged
		return
	}
	r.rest = r.rest[size:]
}
