package payfile

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/width"

	"sluice/shared/money"
	"sluice/shared/sheet"
)

const (
	colName = iota
	colIBAN
	colAmount
	colCurrency
	colReference
	colBankCode
	colAccountNumber
	colCountry
	colExecuteOn
	colRail
	colEndToEndID
	colDebtor
	colDirection
)

var columns = []sheet.Column{
	colName: {Name: "payee_name", Aliases: []string{
		"payee", "name", "beneficiary", "beneficiary_name", "creditor", "creditor_name", "recipient", "recipient_name",
	}},
	colIBAN:          optional("iban", "payee_iban", "beneficiary_iban", "creditor_iban", "recipient_iban"),
	colAmount:        {Name: "amount", Aliases: []string{"payment_amount"}},
	colCurrency:      {Name: "currency", Aliases: []string{"ccy", "currency_code"}},
	colReference:     optional("reference", "ref", "payment_reference", "remittance", "remittance_information"),
	colBankCode:      optional("bank_code", "routing_number", "sort_code", "bic", "swift"),
	colAccountNumber: optional("account_number", "payee_account", "account_no"),
	colCountry:       optional("country", "payee_country"),
	colExecuteOn: optional("execute_on",
		"execution_date", "requested_execution_date", "payment_date", "pay_date", "value_date", "effective_date"),
	colRail:       optional("rail"),
	colEndToEndID: optional("end_to_end_id"),
	colDebtor:     optional("account", "from_account", "debtor_account", "debtor_iban"),
	// Read only so that a row marked as a debit is not paid as a credit.
	colDirection: optional("direction", "type", "transaction_type", "payment_type", "debit_credit", "credit_debit", "dr_cr"),
}

func optional(name string, aliases ...string) sheet.Column {
	return sheet.Column{Name: name, Aliases: aliases, Optional: true}
}

var (
	notACredit = regexp.MustCompile(`(?i)^(d|dd|dr|dbit|(direct.?|ach.?)?debit|cheque|check|chk)$`)
	// What a spreadsheet leaves of a long account number: 1.23457E+11.
	scientific = regexp.MustCompile(`^\d[.,]\d+[eE]\+\d+$`)
)

func readCSV(r io.Reader, t *tally) error {
	rows, err := sheet.NewReader(r, columns...)
	if err != nil {
		return err
	}
	if !rows.Has(colIBAN) && !rows.Has(colAccountNumber) {
		t.refusef(CodeFormat, "header", "the header has no column iban, nor bank_code and account_number")
	}
	t.summary.IgnoredColumns = rows.Ignored()
	var sums sheetSums
	var marks decimalMarks
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			marks.check(t)
			return nil
		} else if err != nil {
			return err
		}
		if isTotalRow(row) {
			sums.check(t, row)
			continue
		}
		p := csvPayment(row)
		sums.add(&p)
		marks.add(&p, row.Cells[colAmount])
		if err := t.add(&p); err != nil {
			return err
		}
	}
}

func csvPayment(row sheet.Row) Payment {
	p := Payment{Where: atLine(row.Line)}
	if row.Fault != "" {
		p.Faultf(CodeFormat, "%s", row.Fault)
		return p
	}
	cell := row.Cells
	if cell[colDirection] != "" && notACredit.MatchString(cell[colDirection]) {
		p.Faultf(CodeUnsupported, "the row is marked %s, a debit or cheque; %s", quoted(cell[colDirection]), onlyCredits)
	}
	p.setName(cell[colName])
	p.setAccount(cell[colIBAN], cell[colBankCode], cell[colAccountNumber])
	if p.AccountNumber != "" && (scientific.MatchString(p.AccountNumber) || scientific.MatchString(p.BankCode)) {
		p.Faultf(CodePayeeAccount, "a spreadsheet has rounded the account number or bank code; format the column as text and enter it again")
	}
	p.setAmount(width.Fold.String(cell[colAmount]), width.Fold.String(cell[colCurrency]), money.ParseTyped)
	p.setReference(cell[colReference])
	p.setCountry(cell[colCountry])
	p.setDebtor("", cell[colDebtor])
	p.EndToEndID = p.text("end_to_end_id", cell[colEndToEndID], maxID)
	var err error
	if p.ExecuteOn, err = sheet.ParseDate(cell[colExecuteOn]); err != nil {
		p.Faultf(CodeDate, "execute_on %s: %v", quoted(cell[colExecuteOn]), err)
	}
	switch rail := strings.ToLower(cell[colRail]); rail {
	case "", RailInstant, RailStandard, RailWire:
		p.Rail = rail
	default:
		p.Faultf(CodeContent, "rail %s is not instant, standard or wire", quoted(rail))
	}
	return p
}
