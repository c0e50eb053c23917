// Package codec is msgpack as Sluice stores it: maps with short keys, so that a field can be added
// without a migration.
package codec

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
)

// ItemVersion starts every value in the tables.
const ItemVersion = 1

// The types on every transfer's path have generated methods, and are passed by pointer; the rest go by
// reflection. Do not store a struct that embeds one of the former: it would be encoded as the embedded part alone.
type (
	marshaler interface {
		MarshalMsg([]byte) ([]byte, error)
		Msgsize() int
	}
	unmarshaler interface{ UnmarshalMsg([]byte) ([]byte, error) }
)

type encoder struct {
	buffer bytes.Buffer
	*msgpack.Encoder
}

var encoders = sync.Pool{New: func() any {
	e := &encoder{}
	e.Encoder = msgpack.NewEncoder(&e.buffer)
	e.UseCompactInts(true)
	e.SetSortMapKeys(true) // equal values encode alike
	return e
}}

func encode(prefix []byte, v any) []byte {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.buffer.Reset()
	e.buffer.Write(prefix)
	var err error
	if generated, ok := v.(marshaler); ok {
		var body []byte
		e.buffer.Grow(generated.Msgsize())
		body, err = generated.MarshalMsg(e.buffer.AvailableBuffer())
		e.buffer.Write(body)
	} else {
		err = e.Encode(v)
	}
	if err != nil {
		panic(fmt.Sprintf("a %T cannot be stored: %v", v, err)) // a mistake in a type, not in data
	}
	return bytes.Clone(e.buffer.Bytes())
}

// Encode makes a msgpack body.
func Encode(v any) []byte { return encode(nil, v) }

// Decode reads a msgpack body.
func Decode(data []byte, v any) (err error) {
	if generated, ok := v.(unmarshaler); ok {
		_, err = generated.UnmarshalMsg(data)
		return err
	}
	return msgpack.Unmarshal(data, v)
}

// EncodeItem makes a table value.
func EncodeItem(v any) []byte { return encode([]byte{ItemVersion}, v) }

// DecodeItem reads a table value.
func DecodeItem(data []byte, v any) error {
	if len(data) == 0 || data[0] != ItemVersion {
		return fmt.Errorf("not an item of format %d", ItemVersion)
	}
	return Decode(data[1:], v)
}
