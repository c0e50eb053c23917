package payfile

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/moov-io/ach"

	"sluice/shared/money"
)

const nachaCurrency = "USD"

// nachaBatch holds what a batch's entries inherit, its faults included.
type nachaBatch struct {
	class       string // Standard Entry Class
	description string
	template    Payment
}

// newNachaBatch reads the fields that domestic and international headers keep
// at the same positions.
func newNachaBatch(rec record) *nachaBatch {
	var header ach.BatchHeader
	header.Parse(string(rec))
	b := &nachaBatch{class: strings.ToUpper(header.StandardEntryClassCode), description: header.CompanyEntryDescription}
	p := &b.template
	p.BlockID, p.Rail = strconv.Itoa(header.BatchNumber), RailStandard
	// A blank or incomplete date means "at once" in ACH. Package ach would
	// blank a complete but impossible one too, such as a day-first date.
	if written := rec.field(70, 75); len(written) == 6 && written != "000000" {
		if date, err := time.Parse("060102", written); err != nil {
			p.Faultf(CodeDate, "the effective entry date %s is not a date in the form YYMMDD", quoted(written))
		} else {
			p.ExecuteOn = date.Format(time.DateOnly)
		}
	}
	if header.ServiceClassCode == ach.DebitsOnly {
		p.Faultf(CodeUnsupported, "the batch is for debits only (service class 225); %s", onlyCredits)
	}
	if b.class == ach.IAT {
		var international ach.IATBatchHeader
		international.Parse(string(rec))
		if from, to := international.ISOOriginatingCurrencyCode, international.ISODestinationCurrencyCode; from != nachaCurrency || to != nachaCurrency {
			p.Faultf(CodeUnsupported, "the batch is from %s to %s; %s", quoted(from), quoted(to), noConversion)
		}
	}
	return b
}

// nachaEntry gathers an entry detail record and the addenda after it.
type nachaEntry struct {
	Payment
	totals  nachaTotals
	addenda int

	name, bankCode, account string
	remittance              []string
	defaultReference        string
}

var accountTypes = map[int]string{
	ach.CheckingCredit: "checking", ach.SavingsCredit: "savings", ach.GLCredit: "ledger", ach.LoanCredit: "loan",
}

func (b *nachaBatch) newEntry(rec record, where string) *nachaEntry {
	var detail ach.EntryDetail
	detail.Parse(string(rec))
	e := &nachaEntry{Payment: b.template, bankCode: rec.field(4, 12)}
	e.Where, e.Problems = where, nil
	for _, inherited := range b.template.Problems {
		e.Faultf(inherited.Code, "%s", inherited.Detail)
	}
	e.EndToEndID = e.text("trace number", detail.TraceNumber, maxID)
	// Package ach reads a damaged amount as zero, so the field is read here.
	e.setAmount(rec.field(30, 39), nachaCurrency, parseCents)
	if err := ach.CheckRoutingNumber(e.bankCode); err != nil {
		e.Faultf(CodePayeeBank, "routing number %s: wrong length or check digit", quoted(e.bankCode))
	}

	e.totals.records = 1
	e.totals.hash, _ = strconv.Atoi(detail.RDFIIdentification) // a bad one is reported above
	debit := detail.CreditOrDebit() == "D"
	if debit {
		e.totals.debits = int(e.Amount)
	} else {
		e.totals.credits = int(e.Amount)
	}
	switch e.AccountType = accountTypes[detail.TransactionCode]; {
	case debit:
		e.Faultf(CodeUnsupported, "this is a debit (transaction code %d); %s", detail.TransactionCode, onlyCredits)
	case e.AccountType == "":
		e.Faultf(CodeUnsupported, "transaction code %s is a prenote, a return, a notice or unknown; %s", quoted(rec.field(2, 3)), onlyCredits)
	}

	e.name, e.account = detail.IndividualName, detail.DFIAccountNumber
	e.defaultReference = b.description + " " + detail.IdentificationNumber
	switch b.class {
	case ach.CTX:
		e.name = rec.field(59, 74)
	case ach.CIE, ach.MTE: // name and identification change places
		e.name, e.defaultReference = rec.field(40, 54), b.description+" "+rec.field(55, 76)
	case ach.IAT: // the name follows in an addenda record
		var international ach.IATEntryDetail
		international.Parse(string(rec))
		e.name, e.account, e.defaultReference = "", international.DFIAccountNumber, b.description
	}
	return e
}

func parseCents(written, _ string) (int64, error) {
	cents, err := strconv.ParseUint(written, 10, 40)
	if err != nil {
		return 0, money.ErrSyntax
	}
	return int64(cents), nil
}

func (e *nachaEntry) addAddenda(rec record) {
	e.addenda++
	switch rec.field(2, 3) {
	case "05", "17":
		e.remittance = append(e.remittance, rec.field(4, 83))
	case "10":
		var a ach.Addenda10
		a.Parse(string(rec))
		e.name = a.Name
	case "14":
		var a ach.Addenda14
		a.Parse(string(rec))
		e.bankCode = cmp.Or(a.RDFIIdentification, e.bankCode)
	case "16":
		var a ach.Addenda16
		a.Parse(string(rec))
		country, _, _ := strings.Cut(a.ReceiverCountryPostalCode, "*")
		e.setCountry(strings.TrimRight(country, `\ `))
	case "98", "99":
		e.Faultf(CodeUnsupported, "this is a return or a notification of change; %s", onlyCredits)
	}
}

func (e *nachaEntry) payment() *Payment {
	e.setName(e.name)
	e.setAccount("", e.bankCode, strings.TrimSpace(e.account))
	if len(e.remittance) == 0 {
		e.remittance = []string{e.defaultReference}
	}
	e.setReference(e.remittance...)
	return &e.Payment
}
