package iso20022

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"sluice/shared/iso20022/isoxml"
)

// All names and payments in these tests are invented.
const transferID = "tr_abcdefghijklmnopqrstuvwxyz"

var noon = time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)

func sampleTransfer() Transfer {
	return Transfer{
		ID: transferID, Created: noon, Amount: 123450, Currency: "USD", Rail: "wire", Reference: `</Ustrd><x a="b">&amp; ]]>`,
		Debtor:   Party{Name: "Quill & Söhne", IBAN: "DE89370400440532013000", BankCode: "TESTDEFF"},
		Creditor: Party{Name: "Ada Quill", Country: "US", BankCode: "021000021", AccountNumber: "00123"},
	}
}

func wantOne[T any](t *testing.T, got []T, err error, want T) {
	t.Helper()
	if err != nil || len(got) != 1 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTransferRoundTrip(t *testing.T) {
	for _, rail := range []string{"instant", "standard", "wire"} {
		sent := sampleTransfer()
		sent.Rail = rail
		var message bytes.Buffer
		must(t, WriteTransfer(&message, sent))
		for _, want := range []string{`<IntrBkSttlmAmt Ccy="USD">1234.50<`, "<Cd>USABA<", "<BICFI>TESTDEFF<", "<IntrBkSttlmDt>2030-01-31<"} {
			if !strings.Contains(message.String(), want) {
				t.Errorf("no %s in %s", want, &message)
			}
		}
		got, err := ReadTransfers(&message)
		wantOne(t, got, err, ReceivedTransfer{sent, RefsOf(transferID)})
	}
}

func TestProseIsCutToFit(t *testing.T) {
	sent := sampleTransfer()
	sent.Creditor.Name, sent.Reference = strings.Repeat("é", 200), "a\x00\nb"
	var message bytes.Buffer
	must(t, WriteTransfer(&message, sent))
	got, err := ReadTransfers(&message)
	sent.Creditor.Name, sent.Reference = strings.Repeat("é", 140), "a b"
	wantOne(t, got, err, ReceivedTransfer{sent, RefsOf(transferID)})
}

func TestWhatSteersMoneyIsNeverAltered(t *testing.T) {
	for name, spoil := range map[string]func(*Transfer){
		"long id":      func(t *Transfer) { t.ID += "1234567" },
		"long account": func(t *Transfer) { t.Creditor.AccountNumber = strings.Repeat("1", 35) },
		"no account":   func(t *Transfer) { t.Creditor.AccountNumber = "" },
		"control":      func(t *Transfer) { t.Creditor.BankCode = "1\x002" },
		"bad utf-8":    func(t *Transfer) { t.Creditor.AccountNumber = "1\xff2" },
		"iban":         func(t *Transfer) { t.Debtor.IBAN = "DE00" },
		"currency":     func(t *Transfer) { t.Currency = "usd" },
		"amount":       func(t *Transfer) { t.Amount = -1 },
	} {
		transfer := sampleTransfer()
		spoil(&transfer)
		var message bytes.Buffer
		if err := WriteTransfer(&message, transfer); err == nil || message.Len() > 0 {
			t.Errorf("%s: %v, %d bytes", name, err, message.Len())
		}
	}
}

func TestStatusAndReturnRoundTrip(t *testing.T) {
	for _, reason := range []string{"AC04", "R03", ""} {
		var message bytes.Buffer
		status := Status{Original: RefsOf(transferID), Code: StatusRejected, Reason: reason, Detail: "<closed>", Reference: "B-1"}
		must(t, WriteStatus(&message, "S-1", noon, status))
		statuses, err := ReadStatuses(&message)
		wantOne(t, statuses, err, status)

		back := Return{ID: "R-1", Original: RefsOf(transferID), Amount: 500, Currency: "JPY", Reason: reason, Detail: "closed"}
		must(t, WriteReturn(&message, noon, back))
		returns, err := ReadReturns(&message)
		wantOne(t, returns, err, back)
	}
}

func statusReport(body string) *strings.Reader {
	return strings.NewReader(`<Envelope><AppHdr/><p:Document xmlns:p="urn:iso:std:iso:20022:tech:xsd:pacs.002.001.14"><p:FIToFIPmtStsRpt>` +
		body + `</p:FIToFIPmtStsRpt></p:Document></Envelope>`)
}

func TestGroupStatusIsInherited(t *testing.T) {
	const group = `<OrgnlGrpInfAndSts><OrgnlMsgId>M</OrgnlMsgId><GrpSts>RJCT</GrpSts><StsRsnInf><Rsn><Cd>FF01</Cd></Rsn></StsRsnInf></OrgnlGrpInfAndSts>`
	got, err := ReadStatuses(statusReport(group))
	wantOne(t, got, err, Status{Original: Refs{MessageID: "M"}, Code: StatusRejected, Reason: "FF01"})
	got, err = ReadStatuses(statusReport(group + `<TxInfAndSts><OrgnlTxId>T</OrgnlTxId></TxInfAndSts>`))
	wantOne(t, got, err, Status{Original: Refs{MessageID: "M", TransactionID: "T"}, Code: StatusRejected, Reason: "FF01"})
	got, err = ReadStatuses(statusReport(group + `<TxInfAndSts><TxSts>ACSC</TxSts></TxInfAndSts>`))
	wantOne(t, got, err, Status{Original: Refs{MessageID: "M"}, Code: StatusSettled})
}

func TestUnclearStatusIsAnError(t *testing.T) {
	for _, body := range []string{"", "<TxInfAndSts/>", "<TxInfAndSts><TxSts>ACSC</TxSts><TxSts>RJCT</TxSts></TxInfAndSts>", "<TxInfAndSts>"} {
		_, err := ReadStatuses(statusReport(body))
		if _, ok := errors.AsType[*isoxml.Error](err); !ok {
			t.Errorf("%q: %v", body, err)
		}
	}
	_, err := ReadReturns(statusReport(""))
	if other, ok := errors.AsType[*isoxml.Error](err); !ok || other.OtherMessage != "FIToFIPmtStsRpt" {
		t.Errorf("a status read as a return: %v", err)
	}
}

func TestOnlyFinalCodesAreFinal(t *testing.T) {
	for code, want := range map[string][2]bool{"ACSC": {true}, "ACCC": {true}, "RJCT": {false, true}, "CANC": {false, true}, "ACSP": {}, "PART": {}} {
		if s := (Status{Code: code}); [2]bool{s.Settled(), s.Rejected()} != want {
			t.Errorf("%s: settled %t, rejected %t", code, s.Settled(), s.Rejected())
		}
	}
}

func TestRefsIdentifyOneTransfer(t *testing.T) {
	if !uetrShape.MatchString(UETR(transferID)) {
		t.Errorf("UETR %s", UETR(transferID))
	}
	for refs, want := range map[Refs]bool{
		{UETR: UETR(transferID)}: true, {EndToEndID: strings.ToUpper(transferID)}: true, {MessageID: transferID}: true,
		{}: false, RefsOf("tr_other"): false, {MessageID: transferID, EndToEndID: "tr_other"}: false,
	} {
		if refs.Identify(transferID) != want {
			t.Errorf("%+v: want %t", refs, want)
		}
	}
}

func FuzzTransferText(f *testing.F) {
	f.Add("Ada <Quill>", "00123")
	f.Add("\x00\xff\uffff", " 1")
	f.Fuzz(func(t *testing.T, text, account string) {
		sent := sampleTransfer()
		sent.Creditor.Name, sent.Reference, sent.Creditor.AccountNumber = text, text, account
		var message bytes.Buffer
		if err := WriteTransfer(&message, sent); err != nil {
			return
		}
		got, err := ReadTransfers(&message)
		if err != nil || len(got) != 1 || got[0].Amount != sent.Amount || got[0].Creditor.AccountNumber != account {
			t.Errorf("%+v, %v", got, err)
		}
	})
}

func FuzzReaders(f *testing.F) {
	f.Add(statementXML)
	f.Add(`<FIToFIPmtStsRpt><TxInfAndSts><TxSts>ACSC</TxSts></TxInfAndSts></FIToFIPmtStsRpt>`)
	f.Add(`<PmtRtr><TxInf><RtrdIntrBkSttlmAmt Ccy="EUR">1</RtrdIntrBkSttlmAmt></TxInf></PmtRtr>`)
	f.Fuzz(func(t *testing.T, message string) {
		_, transfers := ReadTransfers(strings.NewReader(message))
		_, statuses := ReadStatuses(strings.NewReader(message))
		_, returns := ReadReturns(strings.NewReader(message))
		_, statements := ReadStatements(strings.NewReader(message), func(Entry) error { return nil })
		for _, err := range []error{transfers, statuses, returns, statements} {
			if _, ok := errors.AsType[*isoxml.Error](err); err != nil && !ok {
				t.Errorf("not reported as a fault of the message: %v", err)
			}
		}
	})
}
