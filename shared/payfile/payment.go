package payfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"sluice/shared/iban"
	"sluice/shared/money"
)

// Limits on a payment's text, in characters.
const (
	maxName          = 140
	maxReference     = 140
	maxID            = 140 // ISO 20022 allows 35, but UUIDs are common
	maxAccountNumber = 34
	maxBankCode      = 35
)

// The rails that a file can ask for.
const (
	RailInstant  = "instant"
	RailStandard = "standard"
	RailWire     = "wire"
)

// Payment is one transaction of a file. If it has Problems, its other fields
// are whatever could be read and it must not be paid.
type Payment struct {
	Index int    // from 0, in file order
	Where string // "line 7", or "EndToEndId INV-1 (line 40)"

	EndToEndID    string // the sender's; may be empty or repeat
	InstructionID string
	BlockID       string // PmtInfId, or the NACHA batch number

	// The paying account, if the file names one: an IBAN or another id.
	DebtorIBAN    string
	DebtorAccount string

	Amount   int64 // minor units
	Currency string

	Name string
	// Either IBAN, or BankCode and AccountNumber.
	IBAN          string
	BankCode      string
	AccountNumber string
	AccountType   string // NACHA only: checking, savings, ledger or loan
	Country       string // ISO 3166 alpha-2, if stated

	Reference string
	// Remittance is the whole text where its parts together pass maxReference.
	// Reference then holds the parts that fit.
	Remittance string

	ExecuteOn string // YYYY-MM-DD, perhaps past; empty for at once
	Rail      string // empty if not stated

	Problems []Problem
}

// Faultf adds a problem.
func (p *Payment) Faultf(code, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{Code: code, Where: p.Where, Detail: fmt.Sprintf(format, args...)})
}

func (p *Payment) setAmount(written, currency string, parse func(s, currency string) (int64, error)) {
	if _, ok := money.Digits(strings.ToUpper(currency)); !ok {
		p.Faultf(CodeCurrency, "currency %s: %v", quoted(currency), money.ErrCurrency)
		return
	}
	p.Currency = strings.ToUpper(currency)
	var err error
	if p.Amount, err = parse(written, p.Currency); err != nil {
		p.Faultf(CodeAmount, "amount %s: %v", quoted(written), err)
	} else if p.Amount == 0 {
		p.Faultf(CodeZeroAmount, "the amount is zero")
	}
}

func (p *Payment) setName(name string) {
	if p.Name = p.text("payee name", name, maxName); p.Name == "" {
		p.Faultf(CodePayeeName, "the payee has no name")
	}
}

func (p *Payment) setAccount(typedIBAN, bankCode, accountNumber string) {
	if typedIBAN != "" {
		var err error
		if p.IBAN, err = iban.Parse(typedIBAN); err != nil {
			p.Faultf(CodePayeeAccount, "payee account: %v", err)
		}
		return
	}
	if accountNumber == "" {
		p.Faultf(CodePayeeAccount, "the payee has neither an IBAN nor an account number")
		return
	}
	if p.IBAN = asIBAN(accountNumber); p.IBAN != "" {
		return
	}
	p.AccountNumber = p.text("account number", accountNumber, maxAccountNumber)
	if p.BankCode = p.text("bank code", bankCode, maxBankCode); p.BankCode == "" {
		p.Faultf(CodePayeeBank, "an account number that is not an IBAN needs a bank code")
	}
}

func (p *Payment) setDebtor(typedIBAN, otherID string) {
	if typedIBAN != "" {
		var err error
		if p.DebtorIBAN, err = iban.Parse(typedIBAN); err != nil {
			p.Faultf(CodeDebtorAccount, "debtor account: %v", err)
		}
	} else if p.DebtorIBAN = asIBAN(otherID); p.DebtorIBAN == "" {
		p.DebtorAccount = p.text("debtor account", otherID, maxID)
	}
}

// asIBAN recognises an IBAN in a field meant for any account number.
func asIBAN(account string) string {
	if account == "" || unicode.IsDigit(rune(account[0])) {
		return ""
	}
	electronic, _ := iban.Parse(account)
	return electronic
}

func (p *Payment) setCountry(code string) {
	if code == "" {
		return
	}
	region, err := language.ParseRegion(code)
	if region = region.Canonicalize(); err != nil || !region.IsCountry() {
		p.Faultf(CodeCountry, "country %s: use an ISO 3166 code, such as DE", quoted(code))
		return
	}
	p.Country = region.String()
}

// setReference joins the parts of the remittance information.
func (p *Payment) setReference(parts ...string) {
	for i, part := range parts {
		parts[i] = p.text("reference", part, maxReference)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	p.Reference = strings.Join(parts, " ")
	length := utf8.RuneCountInString(p.Reference)
	if length <= maxReference || len(parts) == 1 {
		return
	}
	for ; length > maxReference && len(parts) > 1; parts = parts[:len(parts)-1] {
		length -= 1 + utf8.RuneCountInString(parts[len(parts)-1])
	}
	p.Remittance, p.Reference = p.Reference, strings.Join(parts, " ")
}

// text returns a field as one tidy line, the same however it was saved.
func (p *Payment) text(field, value string, limit int) string {
	if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) || strings.Contains(value, "  ") {
		value = norm.NFC.String(strings.Join(strings.Fields(value), " "))
		if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }) {
			p.Faultf(CodeContent, "the %s holds a control character or a damaged one; save the file as UTF-8", field)
		}
	}
	value = strings.TrimSpace(value)
	if length := utf8.RuneCountInString(value); length > limit {
		p.Faultf(CodeContent, "the %s has %d characters; the most is %d", field, length, limit)
		return fmt.Sprintf("%.*s", limit, value)
	}
	return value
}
