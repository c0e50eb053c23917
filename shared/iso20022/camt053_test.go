package iso20022

import (
	"reflect"
	"strings"
	"testing"
)

const statementXML = `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><GrpHdr/><Stmt><Id>S-1</Id>
<Acct><Id><IBAN>DE89370400440532013000</IBAN></Id></Acct>
<Bal><Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">10</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2030-01-29</Dt></Dt></Bal>
<Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">15</Amt><CdtDbtInd>DBIT</CdtDbtInd><Dt><Dt>2030-01-31</Dt></Dt></Bal>
<Ntry><Amt Ccy="EUR">30</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts><BookgDt><DtTm>2030-01-30T23:30:00-05:00</DtTm></BookgDt>
<AcctSvcrRef>B-1</AcctSvcrRef><NtryDtls><Btch/>
<TxDtls><Refs><EndToEndId>E-1</EndToEndId><ClrSysRef>C-1</ClrSysRef></Refs><Amt Ccy="EUR">20</Amt><CdtDbtInd>DBIT</CdtDbtInd></TxDtls>
<TxDtls><Refs><EndToEndId>NOTPROVIDED</EndToEndId></Refs><Amt Ccy="SEK">99</Amt><AmtDtls><TxAmt><Amt Ccy="EUR">10</Amt></TxAmt></AmtDtls>
<RmtInf><Ustrd>Rent</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>
<Ntry><Amt Ccy="EUR">5</Amt><CdtDbtInd>CRDT</CdtDbtInd><RvslInd>true</RvslInd><Sts>BOOK</Sts>
<NtryDtls><TxDtls><RtrInf><Rsn><Cd>AC04</Cd></Rsn></RtrInf></TxDtls></NtryDtls></Ntry>
<Ntry><Amt Ccy="EUR">7</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>PDNG</Sts><ValDt><Dt>2030-02-01</Dt></ValDt></Ntry>
</Stmt></BkToCstmrStmt></Document>`

func readStatement(file string) (statements []Statement, entries []Entry, err error) {
	statements, err = ReadStatements(strings.NewReader(file), func(e Entry) error {
		entries = append(entries, e)
		return nil
	})
	return statements, entries, err
}

func TestReadStatements(t *testing.T) {
	const account = "DE89370400440532013000"
	statements, entries, err := readStatement(statementXML)
	wantOne(t, statements, err, Statement{
		ID: "S-1", Account: account, From: "2030-01-30", To: "2030-01-31", Opening: &Balance{1000, "EUR"}, Closing: &Balance{-1500, "EUR"}, Entries: 3,
	})
	want := []Entry{
		{Line: 5, Account: account, Amount: 3000, Currency: "EUR", Direction: Debit, Booked: true, Day: "2030-01-30", BankRefs: []string{"B-1"}, Details: []Detail{
			{Refs: Refs{EndToEndID: "E-1"}, BankRefs: []string{"C-1"}, Amount: 2000, Direction: Debit},
			{Remittance: []string{"Rent"}, Amount: 1000},
		}},
		{Line: 10, Account: account, Amount: 500, Currency: "EUR", Direction: Credit, Booked: true, Reversal: true, Day: "2030-01-31", Details: []Detail{
			{Returned: true, ReturnReason: "AC04"},
		}},
		{Line: 12, Account: account, Amount: 700, Currency: "EUR", Direction: Debit, Day: "2030-02-01"},
	}
	if !reflect.DeepEqual(entries, want) {
		t.Errorf(" got %+v\nwant %+v", entries, want)
	}
}

func TestBalancesExposeAMissingEntry(t *testing.T) {
	statements, _, err := readStatement(strings.Replace(statementXML, ">15<", ">16<", 1))
	if err != nil || statements[0].Unexplained != -100 {
		t.Errorf("%+v, %v", statements, err)
	}
}

func TestFaultyStatements(t *testing.T) {
	for want, edit := range map[string][2]string{
		"line 5: Ntry: Amt":     {">30<", ">3,0<"},
		"neither DBIT nor CRDT": {"<CdtDbtInd>CRDT</CdtDbtInd><RvslInd>", "<RvslInd>"},
		"booking date":          {"2030-01-30T", "30.01.2030T"},
		"TxDtls: Amt":           {">20<", ">20.001<"},
		"cut short":             {"</Document>", ""},
	} {
		if _, _, err := readStatement(strings.Replace(statementXML, edit[0], edit[1], 1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v; want %q", err, want)
		}
	}
}
