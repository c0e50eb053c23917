package payfile

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func transaction(id, amount, name, iban string) string {
	return fmt.Sprintf(`<CdtTrfTxInf>
  <PmtId><EndToEndId>%s</EndToEndId></PmtId>
  <Amt><InstdAmt Ccy="EUR">%s</InstdAmt></Amt>
  <Cdtr><Nm>%s</Nm><PstlAdr><Ctry>DE</Ctry></PstlAdr></Cdtr>
  <CdtrAcct><Id><IBAN>%s</IBAN></Id></CdtrAcct>
  <RmtInf><Ustrd>Invoice</Ustrd></RmtInf>
</CdtTrfTxInf>
`, id, amount, name, iban)
}

func pain001(count int, sum, transactions string) string {
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09"><CstmrCdtTrfInitn>
<GrpHdr><MsgId>M-1</MsgId><NbOfTxs>%d</NbOfTxs><CtrlSum>%s</CtrlSum></GrpHdr>
<PmtInf><PmtInfId>B-1</PmtInfId><PmtMtd>TRF</PmtMtd><PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl><LclInstrm><Cd>INST</Cd></LclInstrm></PmtTpInf>
<ReqdExctnDt><Dt>2030-01-31</Dt></ReqdExctnDt><DbtrAcct><Id><IBAN>BE71096123456769</IBAN></Id></DbtrAcct>
%s</PmtInf></CstmrCdtTrfInitn></Document>
`, count, sum, transactions)
}

var cleanXML = pain001(2, "11.5", transaction("E-1", "10.50", "Zoë &amp; Co", ibanA)+transaction("NOTPROVIDED", "1.000", "Ada Quill", ibanB))

func TestPain001(t *testing.T) {
	first := Payment{
		Where: "EndToEndId E-1 (line 6)", EndToEndID: "E-1", BlockID: "B-1", DebtorIBAN: "BE71096123456769", Amount: 1050, Currency: "EUR",
		Name: "Zoë & Co", IBAN: ibanA, Country: "DE", Reference: "Invoice", ExecuteOn: "2030-01-31", Rail: RailInstant,
	}
	second := first
	second.Index, second.Where, second.EndToEndID, second.Amount, second.Name, second.IBAN = 1, "line 13", "", 100, "Ada Quill", ibanB
	if s := wantPayments(t, cleanXML, first, second); s.Format != Pain001 || s.Version != "pain.001.001.09" || s.MessageID != "M-1" {
		t.Errorf("%+v", s)
	}
}

func TestPain001SavedOtherWays(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanXML) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace("UTF-8", "UTF-16"))
	if err != nil {
		t.Fatal(err)
	}
	checkSameAs(t, cleanXML, map[string]string{
		"utf-16":            utf16,
		"mislabelled":       replace("UTF-8", "utf-16"),
		"bom beats label":   "\ufeff" + replace("UTF-8", "ISO-8859-1"),
		"latin-1":           replace("UTF-8", "ISO-8859-1", "ë", "\xeb"),
		"prefixed":          regexp.MustCompile(`<(/?)(\w)`).ReplaceAllString(replace("xmlns", "xmlns:p"), "<${1}p:$2"),
		"enveloped":         replace("<Document", "<Envelope><AppHdr><MsgId>x</MsgId></AppHdr><Document", "</Document>", "</Document></Envelope>"),
		"cdata and comment": replace("Zoë &amp; Co", "\n<![CDATA[Zoë &]]> <!-- x -->Co"),
		"version 03":        replace("<Dt>2030-01-31</Dt>", "2030-01-31+02:00", ".09", ".03", "TRF", "TRA", "M-1", "M-2"),
		"italian":           replace("<Document ", "<CBIPaymentRequest ", "<CstmrCdtTrfInitn>", "", "</CstmrCdtTrfInitn></Document>", "</CBIPaymentRequest>"),
		"iban as other id":  replace("<IBAN>", "<Othr><Id>", "</IBAN>", "</Id></Othr>"),
		"same currency":     replace("<InstdAmt", "<EqvtAmt><Amt", "</InstdAmt>", "</Amt><CcyOfTrf>EUR</CcyOfTrf></EqvtAmt>"),
	})
}

func TestPain001DomesticAccountAndLongRemittance(t *testing.T) {
	long := strings.Repeat("x", 130)
	summary, payments := read(t, strings.NewReplacer(
		"<IBAN>"+ibanA+"</IBAN>", "<Othr><Id>00123</Id></Othr>",
		"<Cdtr>", "<CdtrAgt><FinInstnId><BICFI>TESTUS33</BICFI><ClrSysMmbId><MmbId>021000021</MmbId></ClrSysMmbId></FinInstnId></CdtrAgt><Cdtr>",
		"</RmtInf>", "<Ustrd>"+long+"</Ustrd><Strd><CdtrRefInf><Ref>RF18</Ref></CdtrRefInf></Strd></RmtInf>",
	).Replace(cleanXML))
	p := payments[0]
	if summary.Faulty != 0 || summary.ShortenedReferences != 2 || p.BankCode != "021000021" || p.AccountNumber != "00123" ||
		p.Reference != "RF18 Invoice" || p.Remittance != "RF18 Invoice "+long {
		t.Errorf("%+v\n%+v", summary, p)
	}
}

func TestPain001Faults(t *testing.T) {
	checkEdits(t, cleanXML, false, []edit{
		{"TRF", "CHK", CodeUnsupported, "cheque"},
		{"DE89", "DE88", CodePayeeAccount, "EndToEndId E-1 (line 6)"},
		{"BE71", "BE72", CodeDebtorAccount, "check digits"},
		{"</DbtrAcct>", "<Ccy>CHF</Ccy></DbtrAcct>", CodeUnsupported, "currency conversion"},
		{`<InstdAmt Ccy="EUR">10.50</InstdAmt>`, `<EqvtAmt><Amt Ccy="EUR">10.50</Amt><CcyOfTrf>USD</CcyOfTrf></EqvtAmt>`, CodeUnsupported, "currency conversion"},
		{`"EUR"`, `"JPY"`, CodeAmount, "decimal places"},
		{"2030-01-31", "31.01.2030", CodeDate, "ReqdExctnDt"},
		{"</CdtrAcct>", "</CdtrAcct><CdtrAcct/>", CodeContent, "more than once"},
	})
	checkEdits(t, cleanXML, true, []edit{
		{"<NbOfTxs>2", "<NbOfTxs>3", CodeCount, "GrpHdr"},
		{"<NbOfTxs>2</NbOfTxs>", "", CodeCount, "does not declare"},
		{"11.5<", "11.51<", CodeSum, "add up to 11.500"},
		{"11.5<", "NaN<", CodeSum, "CtrlSum"},
		{"10.50", "1<b/>0.50", CodeSum, "CtrlSum"},
		{"</PmtMtd>", "</PmtMtd><NbOfTxs>1</NbOfTxs>", CodeCount, "PmtInf B-1"},
		{"</PmtMtd>", "</PmtMtd><CtrlSum>1</CtrlSum>", CodeSum, "PmtInf B-1"},
		{"</PmtInf>", "<DbtrAcct/></PmtInf>", CodeFormat, "before the transactions"},
		{"<CstmrCdtTrfInitn>", "<CstmrDrctDbtInitn>", CodeUnsupported, "direct debit"},
		{"<CstmrCdtTrfInitn>", "<BkToCstmrStmt>", CodeFormat, "BkToCstmrStmt"},
		{cleanXML, "<html></html>", CodeFormat, "no pain.001"},
		{"</Cdtr>", "</Dbtr>", CodeFormat, "line 9: the XML is malformed"},
		{"ë", "\xeb", CodeFormat, "UTF-8"},
		{"UTF-8", "klingon", CodeFormat, "klingon"},
		{"<Document", `<!DOCTYPE d [<!ENTITY e "x">]><Document`, CodeFormat, "DOCTYPE"},
		{"<GrpHdr>", strings.Repeat("<a>", 100), CodeFormat, "nested"},
		{"Invoice", strings.Repeat("<a/>", 1<<18), CodeFormat, "longer than 1 MiB"},
		{"<GrpHdr>", "<!--" + strings.Repeat("x", 1<<20), CodeFormat, "longer than 1 MiB"},
	})
}
