package inbound

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"sluice/shared/batch"
)

func TestAFileWithManyPayersIsNotCheckedWithinALambdasRequest(t *testing.T) {
	d := newDesk(t)
	naming := func(payers int) string {
		var text strings.Builder
		text.WriteString("payee_name,iban,amount,currency,account\n")
		for n := range payers {
			fmt.Fprintf(&text, "Ada Quill,DE89370400440532013000,1.00,EUR,payer-%d\n", n)
		}
		return text.String()
	}
	anew := batch.Options{AllowDuplicate: true}
	d.accepts(naming(maxRequestPayers+1), anew)
	d.store.OneProcess = false
	d.accepts(naming(maxRequestPayers), anew)
	if _, err := d.send(naming(maxRequestPayers+1), anew); !errors.Is(err, ErrNeedsUpload) {
		t.Errorf("got %v", err)
	}
}
