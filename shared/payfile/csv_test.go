package payfile

import (
	"strings"
	"testing"
)

const (
	csvHeader = "payee_name,iban,amount,currency,reference\n"
	csvZoe    = "Zoë Quill," + ibanA + ",1234.50,EUR,Invoice 1\n"
	csvTotal  = "Total," + ibanB + ",1,EUR,\n"
	cleanCSV  = csvHeader + csvZoe + csvTotal
)

func TestCSV(t *testing.T) {
	wantPayments(t, cleanCSV,
		Payment{Where: "line 2", Name: "Zoë Quill", IBAN: ibanA, Amount: 123450, Currency: "EUR", Reference: "Invoice 1"},
		Payment{Index: 1, Where: "line 3", Name: "Total", IBAN: ibanB, Amount: 100, Currency: "EUR"})
}

const wideCSV = "Name,Routing number,Account number,Amount,Currency,Payment date,Rail,Country,From account,End to end ID,Type,Notes\n" +
	"Ada Quill,021000021,00123,$5,usd,31/01/2030,Wire,usa,main,E-1,credit,x\n"

func TestCSVOptionalColumns(t *testing.T) {
	summary := wantPayments(t, wideCSV, Payment{
		Where: "line 2", Name: "Ada Quill", BankCode: "021000021", AccountNumber: "00123", Amount: 500, Currency: "USD",
		ExecuteOn: "2030-01-31", Rail: RailWire, Country: "US", DebtorAccount: "main", EndToEndID: "E-1",
	})
	if len(summary.IgnoredColumns) != 1 || summary.IgnoredColumns[0] != "Notes" {
		t.Errorf("ignored %q", summary.IgnoredColumns)
	}
	checkEdits(t, wideCSV, false, []edit{
		{"31/01", "02/01", CodeDate, "either number could be the month"},
		{"021000021", "", CodePayeeBank, "needs a bank code"},
		{"00123", "1.23457E+11", CodePayeeAccount, "rounded"},
		{"credit", "Direct Debit", CodeUnsupported, "debit"},
		{"Wire", "pigeon", CodeContent, "rail"},
		{"usa", "Atlantis", CodeCountry, "ISO 3166"},
	})
}

func TestCSVSavedOtherWays(t *testing.T) {
	checkSameAs(t, cleanCSV, map[string]string{
		"european": "\ufeffMay run;;\r\n\r\nCurrency;Amount;IBAN;Payee Name;Reference\r\n" +
			"eur;1.234,50 €;de89 3704 0044 0532 0130 00;Zoe\u0308  Quill;Invoice 1\r\n;;\r\nEUR;1,00;" + ibanB + ";Total;\r\n",
		"windows-1252": strings.Replace(cleanCSV, "ë", "\xeb", 1),
		"sorted":       csvHeader + csvTotal + csvZoe,
		"total rows":   csvHeader + csvZoe + "Subtotal,,1234.50,,\n" + csvTotal + "Subtotal,,1,,\n,TOTAL,\"1,235.50\",EUR,\n",
	})
}

func TestTotalRowAcrossCurrencies(t *testing.T) {
	if s, _ := read(t, cleanCSV+"Al,"+ibanA+",１００,JPY,\nTotal,,1335.50,,\n"); s.Count != 3 || len(s.Problems) > 0 {
		t.Errorf("%+v", s)
	}
}

func TestDigestFollowsThePayments(t *testing.T) {
	seen := map[string]bool{}
	for _, file := range []string{
		cleanCSV, cleanCSV + csvZoe, cleanCSV + csvZoe + csvZoe, strings.Replace(cleanCSV, ".50", ".51", 1),
		strings.Replace(cleanCSV, "Invoice 1", "Invoice 2", 1), strings.Replace(cleanCSV, ibanA, ibanB, 1),
	} {
		summary, _ := read(t, file)
		if seen[summary.Digest] {
			t.Errorf("digest repeated by %q", file)
		}
		seen[summary.Digest] = true
	}
}

func TestCSVFaults(t *testing.T) {
	checkEdits(t, cleanCSV, false, []edit{
		{"1234.50", `"1,000"`, CodeAmount, `line 2: amount "1,000": ambiguous`},
		{"1234.50", "1234,50", CodeFormat, "quotation marks"},
		{"1234.50", "-5", CodeAmount, "negative"},
		{"1234.50", "0.00", CodeZeroAmount, "zero"},
		{"EUR", "EURO", CodeCurrency, "EURO"},
		{"DE89", "DE88", CodePayeeAccount, "check digits"},
		{ibanA, "", CodePayeeAccount, "neither"},
		{"Zoë Quill", " ", CodePayeeName, "no name"},
		{"Zoë Quill", strings.Repeat("ë", 141), CodeContent, "141 characters"},
		{"Invoice 1", strings.Repeat("x", 141), CodeContent, "reference has 141"},
		{"Quill", "Qu\x00ill", CodeContent, "control character"},
	})
	checkEdits(t, cleanCSV, true, []edit{
		{cleanCSV, "", CodeFormat, "empty"},
		{cleanCSV, csvHeader, CodeFormat, "no payments"},
		{"iban", "konto", CodeFormat, "no column iban"},
		{"amount", "sum", CodeFormat, "no column amount"},
		{"Invoice", `"Invoice`, CodeFormat, "line 2: a quotation mark"},
		{csvTotal, "Al," + ibanA + ",1.250,KWD,\nBo," + ibanA + ",\"1,50\",EUR,\n", CodeAmount, "line 3: ambiguous"},
		{ibanB, "", CodeSum, "total row"},
		{"1234.50", "90071992547409.91", CodeAmount, "total passes"},
	})
}
