package payment_test

import (
	"strings"
	"testing"

	"sluice/shared/payment"
)

func TestAnAccountIDIsSafeInAKeyAndAURL(t *testing.T) {
	for id, valid := range map[string]bool{
		"a": true, "7": true, "Bakery.main_1:eur@shop-2": true, strings.Repeat("a", 64): true,
		"": false, strings.Repeat("a", 65): false, ".a": false, "-": false, "a/b": false, "a b": false, "a\n": false,
		"a\x00": false, "é": false, "aé": false, "a٣": false, "a\xff": false,
	} {
		if err := payment.CheckAccountID("id", id); (err == nil) != valid {
			t.Errorf("%q: %v", id, err)
		}
	}
}
