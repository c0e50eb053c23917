// Package reconcile matches a bank statement against the books. It does no I/O
// and takes time in proportion to its input.
package reconcile

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"sluice/shared/iso20022"
	"sluice/shared/money"
)

// Movement is money that the books say entered or left the bank account. A
// returned transfer is two movements with one ID: a debit and a credit.
type Movement struct {
	ID               string             `json:"id"`
	Reference        string             `json:"reference,omitempty"` // the tenant's
	GatewayReference string             `json:"gateway_reference,omitempty"`
	Amount           int64              `json:"amount"`
	Currency         string             `json:"currency"`
	Direction        iso20022.Direction `json:"direction"`
	Day              string             `json:"day"`
}

// Period is the days, inclusive, on which every movement must be on the statement.
type Period struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// PeriodOf spans the statements.
func PeriodOf(statements []iso20022.Statement) Period {
	var p Period
	for _, s := range statements {
		if s.From != "" {
			p = Period{min(cmp.Or(p.From, s.From), s.From), max(p.To, s.To)}
		}
	}
	return p
}

func (p Period) contains(day string) bool { return p.From <= day && day <= p.To }

// Pair is a statement line and the movement that it stands for.
type Pair struct {
	Bank  *Line     `json:"bank"`
	Books *Movement `json:"books,omitempty"`
}

// Report lists every statement line once, and every movement that is on the
// statement or belongs to the period.
type Report struct {
	Period               Period      `json:"period"`
	Matched              []Pair      `json:"matched"`
	AmountDiffers        []Pair      `json:"amount_differs"` // or the currency does
	MissingFromBooks     []*Line     `json:"missing_from_books"`
	MissingFromStatement []*Movement `json:"missing_from_statement"`
	// Pending lines are not booked by the bank yet, and are in no bank total.
	Pending []Pair `json:"pending"`
	// Reversed lines were booked and undone by the bank, unknown to the books.
	Reversed []*Line    `json:"reversed"`
	Days     []DayTotal `json:"days"`
}

// Reconciled reports that nothing needs a person's attention.
func (r Report) Reconciled() bool {
	return len(r.AmountDiffers)+len(r.MissingFromBooks)+len(r.MissingFromStatement) == 0
}

// DayTotal sums one day in one currency, each side by its own booking day.
type DayTotal struct {
	Day        string `json:"day"`
	Currency   string `json:"currency"`
	BankIn     int64  `json:"bank_in"`
	BankOut    int64  `json:"bank_out"`
	BooksIn    int64  `json:"books_in"`
	BooksOut   int64  `json:"books_out"`
	Difference int64  `json:"difference"` // the bank's net less the books'
}

// ErrTooLarge means that a total cannot be stated exactly.
var ErrTooLarge = errors.New("a total of the statement or the books is too large")

// Match reconciles entries with books. Banks book a day or two late, so books
// should reach a few days either side of period: movements outside it may
// match, but are never reported missing. The Report points into books.
func Match(entries []iso20022.Entry, books []Movement, period Period) (Report, error) {
	m := newMatcher(splitEntries(entries), books)
	m.run()
	lines, err := withRemainders(m.lines, entries)
	if err != nil {
		return Report{}, err
	}
	r := Report{
		Period: period, Matched: []Pair{}, AmountDiffers: []Pair{}, Pending: []Pair{},
		MissingFromBooks: []*Line{}, MissingFromStatement: []*Movement{}, Reversed: []*Line{},
	}
	totals := dayTotals{}
	for _, line := range lines {
		r.place(line)
		if line.booked {
			day := totals.of(line.Day, line.Currency)
			err = cmp.Or(err, add(&day.BankIn, &day.BankOut, line.Direction, line.Amount))
		}
	}
	for i := range books {
		movement := &books[i]
		if !m.taken[i] {
			if !period.contains(movement.Day) {
				continue
			}
			r.MissingFromStatement = append(r.MissingFromStatement, movement)
		}
		day := totals.of(movement.Day, movement.Currency)
		err = cmp.Or(err, add(&day.BooksIn, &day.BooksOut, movement.Direction, movement.Amount))
	}
	if err != nil {
		return Report{}, err
	}
	r.Days = totals.sorted()
	return r, nil
}

func (r *Report) place(line *Line) {
	pair := Pair{line, line.movement}
	switch {
	case !line.booked:
		r.Pending = append(r.Pending, pair)
	case line.undone:
		r.Reversed = append(r.Reversed, line)
	case line.movement == nil:
		r.MissingFromBooks = append(r.MissingFromBooks, line)
	case line.Amount != line.movement.Amount || line.Currency != line.movement.Currency:
		r.AmountDiffers = append(r.AmountDiffers, pair)
	default:
		r.Matched = append(r.Matched, pair)
	}
}

func add(in, out *int64, direction iso20022.Direction, amount int64) error {
	total := in
	if direction == iso20022.Debit {
		total = out
	}
	if *total > money.MaxAmount-amount {
		return ErrTooLarge
	}
	*total += amount
	return nil
}

type dayTotals map[[2]string]*DayTotal

func (d dayTotals) of(day, currency string) *DayTotal {
	key := [2]string{day, currency}
	if d[key] == nil {
		d[key] = &DayTotal{Day: day, Currency: currency}
	}
	return d[key]
}

func (d dayTotals) sorted() []DayTotal {
	days := make([]DayTotal, 0, len(d))
	for _, key := range slices.SortedFunc(maps.Keys(d), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		day := *d[key]
		day.Difference = day.BankIn - day.BankOut - (day.BooksIn - day.BooksOut)
		days = append(days, day)
	}
	return days
}
