package codec_test

import (
	"reflect"
	"testing"

	"sluice/shared/access"
	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/ledger"
	"sluice/shared/saga"
)

// fill gives every stored field a value of its own.
func fill(v reflect.Value, n *int64) {
	*n++
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(*n)
	case v.CanUint():
		v.SetUint(uint64(*n))
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.String:
		v.SetString(string(rune('0' + *n)))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), n)
	case kind == reflect.Slice, kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			fill(v.Index(i), n)
		}
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("msgpack") != "-" {
				fill(value, n)
			}
		}
	}
}

func TestGeneratedCodeKeepsEveryField(t *testing.T) {
	for _, want := range []any{&saga.Transfer{}, &saga.Input{}, &event.Fact{}, &event.Command{}, &ledger.Account{}, &access.Key{}} {
		fill(reflect.ValueOf(want).Elem(), new(int64))
		data, got := codec.EncodeItem(want), reflect.New(reflect.TypeOf(want).Elem()).Interface()
		if err := codec.DecodeItem(data, got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("a %T lost something; run go generate ./shared/...\n got %+v, %v\nwant %+v", want, got, err, want)
		}
		for cut := range len(data) {
			if codec.DecodeItem(data[:cut], got) == nil {
				t.Fatalf("a %T cut to %d bytes decoded", want, cut)
			}
		}
	}
}
