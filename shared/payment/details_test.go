package payment

import (
	"reflect"
	"testing"

	"sluice/shared/codec"
)

// The fields are given by position, so that a new one stops this compiling until it has a value.
func TestGeneratedCodeKeepsEveryDetail(t *testing.T) {
	want := Details{Payee{"name", "iban", "bank", "number", "country", "born"}, "initiator", "reference", map[string]string{"key": "value"}}
	var got Details
	if err := codec.Decode(codec.Encode(&want), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; run go generate ./shared/payment", got, err)
	}
}
