package gateway

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"sluice/shared/iso20022"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

func samplePayment() Payment {
	accepted := time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	return Payment{
		Transfer: &saga.Transfer{ID: "tr_one", Amount: 1050, Currency: "EUR", CreatedAt: saga.At(accepted), Stage: saga.StagePaying},
		Order: &payment.Order{ID: "tr_one", CreatedAt: accepted, Payer: &payment.Payer{Name: "Example Bakery"}, Request: payment.Request{
			Account: "acc-1", Amount: 1050, Currency: "EUR", Rail: "instant",
			Details: payment.Details{Payee: payment.Payee{Name: "Bolts & <Nuts>", IBAN: "DE89370400440532013000"}},
		}},
	}
}

func TestAPacs008IsDatedByItsSubmission(t *testing.T) {
	p := samplePayment()
	submitted := p.Order.CreatedAt.AddDate(0, 0, 3)
	if _, err := p.Transfer.Apply(&saga.Input{Kind: saga.Claim, Step: saga.Gateway}, saga.At(submitted)); err != nil {
		t.Fatal(err)
	}
	_, body, err := ISO20022{BIC: "EXMPDEFFXXX"}.Encode(p)
	read, readErr := iso20022.ReadTransfers(bytes.NewReader(body))
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	want := iso20022.Transfer{
		ID: "tr_one", Created: submitted, Amount: 1050, Currency: "EUR", Rail: "instant",
		Debtor:   iso20022.Party{Name: "Example Bakery", BankCode: "EXMPDEFFXXX", AccountNumber: "acc-1"},
		Creditor: iso20022.Party{Name: "Bolts & <Nuts>", IBAN: "DE89370400440532013000"},
	}
	if read[0].Transfer != want {
		t.Errorf("got %+v", read[0].Transfer)
	}
}

func TestISOReplies(t *testing.T) {
	written := func(write func(*bytes.Buffer) error) string {
		var body bytes.Buffer
		if err := write(&body); err != nil {
			t.Fatal(err)
		}
		return body.String()
	}
	status := func(id, code, reason string) string {
		return written(func(b *bytes.Buffer) error {
			return iso20022.WriteStatus(b, "m1", time.Now(), iso20022.Status{Original: iso20022.RefsOf(id), Code: code, Reason: reason})
		})
	}
	back := func(id string, amount int64, currency string) string {
		return written(func(b *bytes.Buffer) error {
			return iso20022.WriteReturn(b, time.Now(), iso20022.Return{ID: "r1", Original: iso20022.RefsOf(id), Amount: amount, Currency: currency})
		})
	}
	both := strings.Replace(status("tr_one", "ACSC", ""), "</TxInfAndSts>",
		"</TxInfAndSts><TxInfAndSts><OrgnlTxId>tr_one</OrgnlTxId><TxSts>RJCT</TxSts></TxInfAndSts>", 1)
	for name, c := range map[string]struct {
		body   string
		claims int
		want   saga.Kind
	}{
		"settled":                   {status("tr_one", "ACSC", ""), 1, saga.Paid},
		"accepted is not settled":   {status("tr_one", "ACSP", ""), 1, saga.Accepted},
		"rejected":                  {status("tr_one", "RJCT", "AC04"), 2, saga.Declined},
		"a duplicate of another":    {status("tr_one", "RJCT", "AM05"), 1, saga.Declined},
		"a duplicate of our first":  {status("tr_one", "RJCT", "AM05"), 2, saga.Unknown},
		"an unknown code":           {status("tr_one", "BLCK", ""), 1, saga.Unknown},
		"another payment":           {status("tr_two", "ACSC", ""), 1, saga.Unknown},
		"two statuses":              {both, 1, saga.Unknown},
		"cut short":                 {status("tr_one", "ACSC", "")[:400], 1, saga.Unknown},
		"returned":                  {back("tr_one", 1000, "EUR"), 1, saga.Return},
		"another's return":          {back("tr_two", 1000, "EUR"), 1, saga.Unknown},
		"a return of more":          {back("tr_one", 1051, "EUR"), 1, saga.Unknown},
		"a return in another money": {back("tr_one", 1000, "USD"), 1, saga.Unknown},
	} {
		p := samplePayment()
		p.Transfer.Claims = c.claims
		if got := (ISO20022{}).Decode(p, []byte(c.body)); got.Kind != c.want || got.Kind == saga.Return && got.Amount != 1000 {
			t.Errorf("%s: got %+v, want kind %d", name, got, c.want)
		}
	}
}
