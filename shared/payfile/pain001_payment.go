package payfile

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"sluice/shared/iban"
	"sluice/shared/iso20022"
	"sluice/shared/iso20022/isoxml"
	"sluice/shared/money"
)

const noConversion = "currency conversion is not offered"

// block holds what the transactions of a PmtInf inherit, its faults included.
type block struct {
	template        Payment
	accountCurrency string
}

func newBlock(terms map[string]*isoxml.Element) *block {
	var p Payment
	p.BlockID = p.text("PmtInfId", terms["PmtInfId"].Value(), maxID)
	p.Rail = iso20022.Rail(terms["PmtTpInf"])
	switch method := terms["PmtMtd"].Value(); strings.ToUpper(method) {
	case "TRF", "TRA":
	case "CHK":
		p.Faultf(CodeUnsupported, "this is a cheque (PmtMtd CHK); %s", onlyCredits)
	case "DD":
		p.Faultf(CodeUnsupported, "this is a direct debit (PmtMtd DD); %s", onlyCredits)
	default:
		p.Faultf(CodeUnsupported, "PmtMtd %s is not TRF or TRA; %s", quoted(method), onlyCredits)
	}
	if date := terms["ReqdExctnDt"]; date != nil {
		if _, err := time.Parse(time.DateOnly, date.Day()); err != nil {
			p.Faultf(CodeDate, "ReqdExctnDt %s is not a date such as 2030-01-31", quoted(date.Day()))
		} else {
			p.ExecuteOn = date.Day()
		}
	}
	account := terms["DbtrAcct"]
	p.setDebtor(account.Value("Id", "IBAN"), account.Value("Id", "Othr", "Id"))
	if charges := terms["ChrgsAcct"].Value("Id", "IBAN"); charges != "" {
		if _, err := iban.Parse(charges); err != nil {
			p.Faultf(CodeDebtorAccount, "charges account: %v", err)
		}
	}
	return &block{template: p, accountCurrency: account.Value("Ccy")}
}

// singular are the paths at which a second element would leave it open whom
// to pay, or how much.
var singular = [][]string{
	{"Amt", "InstdAmt"}, {"Amt", "EqvtAmt", "Amt"}, {"Cdtr", "Nm"}, {"CdtrAcct", "Id", "IBAN"}, {"CdtrAcct", "Id", "Othr", "Id"},
}

func (b *block) payment(tx *isoxml.Element) Payment {
	p := b.template
	p.Where, p.Problems = atLine(tx.Line), nil
	if id := p.text("EndToEndId", tx.Value("PmtId", "EndToEndId"), maxID); id != "" && id != "NOTPROVIDED" {
		p.EndToEndID, p.Where = id, "EndToEndId "+id+" ("+p.Where+")"
	}
	for _, inherited := range b.template.Problems {
		p.Faultf(inherited.Code, "%s", inherited.Detail)
	}
	for _, path := range singular {
		if tx.Repeats(path...) {
			p.Faultf(CodeContent, "%s is given more than once", strings.Join(path, "/"))
		}
	}
	p.InstructionID = p.text("InstrId", tx.Value("PmtId", "InstrId"), maxID)
	p.Rail = cmp.Or(iso20022.Rail(tx.Find("PmtTpInf")), p.Rail)
	b.readAmount(&p, tx)

	payee := iso20022.ReadParty(tx, "Cdtr")
	p.setName(payee.Name)
	p.setCountry(payee.Country)
	p.setAccount(payee.IBAN, payee.BankCode, payee.AccountNumber)
	p.setReference(iso20022.Remittance(tx.Find("RmtInf"))...)
	return p
}

func instructedAmount(tx *isoxml.Element) *isoxml.Element {
	return cmp.Or(tx.Find("Amt", "InstdAmt"), tx.Find("Amt", "EqvtAmt", "Amt"))
}

func (b *block) readAmount(p *Payment, tx *isoxml.Element) {
	amount := instructedAmount(tx)
	if amount == nil {
		p.Faultf(CodeAmount, "there is no InstdAmt")
		return
	}
	p.setAmount(amount.Text, amount.Currency, money.ParseDecimal)
	if p.Currency == "" {
		return
	}
	var conversion string
	if target := tx.Value("Amt", "EqvtAmt", "CcyOfTrf"); target != "" && !strings.EqualFold(target, p.Currency) {
		conversion = fmt.Sprintf("%s is to be sent as %s (EqvtAmt)", p.Currency, quoted(target))
	} else if b.accountCurrency != "" && !strings.EqualFold(b.accountCurrency, p.Currency) {
		conversion = fmt.Sprintf("%s is to be paid from an account in %s", p.Currency, quoted(b.accountCurrency))
	}
	if conversion != "" {
		p.Faultf(CodeUnsupported, "%s; %s", conversion, noConversion)
	}
}
