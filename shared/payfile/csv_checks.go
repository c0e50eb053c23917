package payfile

import (
	"regexp"
	"slices"
	"strings"

	"sluice/shared/money"
	"sluice/shared/sheet"
)

var (
	totalLabel          = regexp.MustCompile(`(?i)^((grand|sub).?)?(totals?|totaal|totale|sum|summe|gesamt):?$`)
	decimalComma        = regexp.MustCompile(`,(\d{1,2}|\d{3}0)\D*$|^\D*0,|\.\d{3},`)
	onePointThreeDigits = regexp.MustCompile(`^[^\d.]*[1-9]\d{0,2}\.\d{3}\D*$`)
)

// isTotalRow needs a label and no account, since a payee may be called Total.
func isTotalRow(row sheet.Row) bool {
	const digits = "0123456789"
	return row.Fault == "" && !strings.ContainsAny(row.Cells[colIBAN], digits) && !strings.ContainsAny(row.Cells[colAccountNumber], digits) &&
		slices.ContainsFunc(row.Cells, totalLabel.MatchString)
}

// sheetSums treats a total row as a control sum: of all rows above it, of those
// since the last total, or of those in its currency.
type sheetSums struct {
	all, section control
	finest       string // the currency with most decimals, in which a mixed total can be read
}

func (s *sheetSums) add(p *Payment) {
	if p.Currency != "" {
		amount := money.Decimal(p.Amount, p.Currency)
		s.all.add(amount)
		s.section.add(amount)
		if s.finest == "" || decimals(p.Currency) > decimals(s.finest) {
			s.finest = p.Currency
		}
	}
}

func (s *sheetSums) check(t *tally, row sheet.Row) {
	written, currency := row.Cells[colAmount], strings.ToUpper(row.Cells[colCurrency])
	if _, ok := money.Digits(currency); !ok {
		currency = s.finest
	}
	section := s.section
	s.section = control{}
	if written == "" || totalLabel.MatchString(written) {
		return
	}
	minor, err := money.ParseTyped(written, currency)
	amount := money.Decimal(minor, currency)
	switch {
	case err != nil:
		t.refusef(CodeSum, atLine(row.Line), "total %s: %v", quoted(written), err)
	case minor != t.summary.Totals[currency] && !s.all.sumIs(amount) && !section.sumIs(amount):
		t.refusef(CodeSum, atLine(row.Line), "the total row says %s, but the rows above add up to %s",
			quoted(written), money.Format(t.summary.Totals[currency], currency))
	}
}

func decimals(currency string) int {
	digits, _ := money.Digits(currency)
	return digits
}

// decimalMarks guards currencies with three decimals. "1.250" is their standard
// form, but in a file that writes decimal commas it may well mean 1250.
type decimalMarks struct{ comma, doubtful string } // where first seen

func (m *decimalMarks) add(p *Payment, written string) {
	if m.comma == "" && p.Amount > 0 && strings.Contains(written, ",") && decimalComma.MatchString(written) {
		m.comma = p.Where
	}
	if m.doubtful == "" && decimals(p.Currency) == 3 && onePointThreeDigits.MatchString(written) {
		m.doubtful = p.Where
	}
}

func (m *decimalMarks) check(t *tally) {
	if m.comma != "" && m.doubtful != "" {
		t.refusef(CodeAmount, m.doubtful, "ambiguous amount: its point could mark thousands, since %s has a decimal comma", m.comma)
	}
}
