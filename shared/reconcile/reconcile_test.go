package reconcile

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/shared/iso20022"
	"sluice/shared/money"
)

type (
	entry  = iso20022.Entry
	detail = iso20022.Detail
)

const today, yesterday = "2030-01-31", "2030-01-30"

var period = Period{today, today}

func id(n int) string { return fmt.Sprintf("tr_%026d", n) }

func paid(n int, amount int64) Movement {
	return Movement{
		ID: id(n), Reference: "May rent", GatewayReference: fmt.Sprint("G-", n), Amount: amount, Currency: "EUR", Direction: iso20022.Debit, Day: today,
	}
}

func naming(n int, amount int64) detail {
	return detail{Refs: iso20022.Refs{EndToEndID: id(n)}, Amount: amount, Remittance: []string{"May rent"}}
}

func saying(text ...string) detail { return detail{Remittance: text} }

func debit(amount int64, details ...detail) entry {
	return entry{Amount: amount, Currency: "EUR", Direction: iso20022.Debit, Booked: true, Day: today, Details: details}
}

func reversal(amount int64, details ...detail) entry {
	e := debit(amount, details...)
	e.Direction, e.Reversal = iso20022.Credit, true
	return e
}

func with[T any](value T, change func(*T)) T {
	change(&value)
	return value
}

// outline writes "kind amount#movement" for everything in the report.
func outline(r Report) string {
	var parts []string
	for _, list := range []struct {
		kind  string
		pairs []Pair
	}{{"matched", r.Matched}, {"differs", r.AmountDiffers}, {"pending", r.Pending}} {
		for _, p := range list.pairs {
			part := fmt.Sprint(list.kind, " ", p.Bank.Amount)
			if p.Books != nil {
				part += "#" + strings.TrimLeft(p.Books.ID, "tr_0")
			}
			parts = append(parts, part)
		}
	}
	for _, line := range r.Reversed {
		parts = append(parts, fmt.Sprint("reversed ", line.Amount))
	}
	for _, line := range r.MissingFromBooks {
		parts = append(parts, fmt.Sprint("bank only ", line.Direction.Signed(line.Amount)))
	}
	for _, m := range r.MissingFromStatement {
		parts = append(parts, "books only #"+strings.TrimLeft(m.ID, "tr_0"))
	}
	return strings.Join(parts, ", ")
}

func TestMatch(t *testing.T) {
	one, two := []Movement{paid(1, 10)}, []Movement{paid(1, 10), paid(2, 20)}
	twins := []Movement{paid(1, 10), paid(2, 10)}
	old := func(m *Movement) { m.Day = yesterday }
	pending := with(debit(10, naming(1, 10)), func(e *entry) { e.Booked = false })
	for _, c := range []struct {
		name    string
		entries []entry
		books   []Movement
		want    string
	}{
		{"by id", []entry{debit(10, naming(2, 10))}, twins, "matched 10#2, books only #1"},
		{"by UETR", []entry{debit(10, detail{Refs: iso20022.Refs{UETR: iso20022.UETR(id(1))}})}, one, "matched 10#1"},
		{"by gateway reference", []entry{with(debit(10), func(e *entry) { e.BankRefs = []string{"G-1"} })}, one, "matched 10#1"},
		{"by mangled id in text", []entry{debit(10, saying("paid TR-"+id(1)[3:]))}, one, "matched 10#1"},
		{"by broken reference", []entry{debit(20, saying("MAY R", "ENT"))}, two, "matched 20#2, books only #1"},
		{"same day first", []entry{debit(10, saying("May rent"))}, []Movement{with(paid(1, 10), old), paid(2, 10)}, "matched 10#2"},
		{"never by amount alone", []entry{debit(10)}, one, "bank only -10, books only #1"},
		{"amount differs", []entry{debit(11, naming(1, 10))}, one, "differs 11#1"},
		{"currency differs", []entry{with(debit(10, naming(1, 10)), func(e *entry) { e.Currency = "USD" })}, one, "differs 10#1"},
		{"differs by sole reference", []entry{debit(11, saying("May rent"))}, one, "differs 11#1"},
		{"shared reference", []entry{debit(11, saying("May rent"))}, two, "bank only -11, books only #1, books only #2"},
		{"charge quoting the id", []entry{debit(1, naming(1, 1)), debit(10, naming(1, 10))}, one, "matched 10#1, bank only -1"},
		{"paid twice", []entry{debit(10, naming(1, 10)), debit(10, naming(1, 10))}, twins, "matched 10#1, bank only -10, books only #2"},
		{"unknown transfer", []entry{debit(10, naming(9, 10))}, one, "bank only -10, books only #1"},
		{"batch", []entry{debit(30, naming(2, 20), naming(1, 10))}, two, "matched 20#2, matched 10#1"},
		{"batch with a charge", []entry{debit(31, naming(1, 10), naming(2, 20))}, two, "matched 10#1, matched 20#2, bank only -1"},
		{"batch without amounts", []entry{debit(29, naming(1, 0), naming(2, 0))}, two, "matched 10#1, matched 20#2, bank only 1"},
		{"pending", []entry{pending}, one, "pending 10#1"},
		{"pending then booked", []entry{pending, debit(10, naming(1, 10))}, one, "matched 10#1, pending 10"},
		{"return we lack", []entry{debit(10, naming(1, 10)), reversal(10, naming(1, 10))}, one, "matched 10#1, bank only 10"},
		{
			"return we hold", []entry{reversal(10, naming(1, 10))},
			[]Movement{with(paid(1, 10), old), with(paid(1, 10), func(m *Movement) { m.Direction = iso20022.Credit })}, "matched 10#1",
		},
		{"booked and undone", []entry{debit(10, naming(9, 10)), reversal(10, naming(9, 10))}, nil, "reversed 10, reversed 10"},
		{"booked a day late", []entry{debit(10, naming(1, 10))}, []Movement{with(paid(1, 10), old), with(paid(2, 5), old)}, "matched 10#1"},
	} {
		report, err := Match(c.entries, c.books, period)
		clean := !strings.Contains(c.want, "only") && !strings.Contains(c.want, "differs")
		if got := outline(report); err != nil || got != c.want || report.Reconciled() != clean {
			t.Errorf("%s: %q, reconciled %t, %v; want %q", c.name, got, report.Reconciled(), err, c.want)
		}
	}
}

func TestDayTotals(t *testing.T) {
	report, err := Match(
		[]entry{debit(10, naming(1, 10)), reversal(3), with(debit(99), func(e *entry) { e.Booked = false })},
		[]Movement{with(paid(1, 10), func(m *Movement) { m.Day = yesterday }), with(paid(2, 7), func(m *Movement) { m.Currency = "CHF" })},
		PeriodOf([]iso20022.Statement{{From: today, To: today}, {}}))
	want := []DayTotal{
		{Day: yesterday, Currency: "EUR", BooksOut: 10, Difference: 10},
		{Day: today, Currency: "CHF", BooksOut: 7, Difference: 7},
		{Day: today, Currency: "EUR", BankIn: 3, BankOut: 10, Difference: -7},
	}
	if err != nil || !slices.Equal(report.Days, want) {
		t.Errorf("%+v, %v", report.Days, err)
	}
	if _, err := Match([]entry{debit(money.MaxAmount), debit(1)}, nil, period); !errors.Is(err, ErrTooLarge) {
		t.Errorf("overflow: %v", err)
	}
}

func TestNothingIsLostOrCountedTwice(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var entries []entry
		var books []Movement
		var net int64
		for n := range 12 {
			books = append(books, paid(n, 1+random.Int64N(3)))
			e := []func(int64, ...detail) entry{debit, debit, reversal}[random.IntN(3)](1 + random.Int64N(3))
			for range random.IntN(4) {
				e.Details = append(e.Details, []detail{naming(random.IntN(15), random.Int64N(3)), saying("May rent")}[random.IntN(2)])
			}
			entries, net = append(entries, e), net+e.Direction.Signed(e.Amount)
		}
		r, err := Match(entries, books, period)
		lines, movements := slices.Concat(r.MissingFromBooks, r.Reversed), r.MissingFromStatement
		for _, pair := range slices.Concat(r.Matched, r.AmountDiffers) {
			lines, movements = append(lines, pair.Bank), append(movements, pair.Books)
		}
		for _, line := range lines {
			net -= line.Direction.Signed(line.Amount)
		}
		distinct := map[*Movement]bool{}
		for _, movement := range movements {
			distinct[movement] = true
		}
		if err != nil || net != 0 || len(movements) != len(books) || len(distinct) != len(books) {
			t.Fatalf("seed %d: %d unaccounted for, %d movements, %v", seed, net, len(movements), err)
		}
	}
}

// BenchmarkMatch has half the lines match by id and half by one shared reference.
func BenchmarkMatch(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			entries, books := make([]entry, count), make([]Movement, count)
			for n := range count {
				books[n], entries[n] = paid(n, 10), debit(10, []detail{naming(n, 10), saying("May rent")}[n%2])
			}
			for b.Loop() {
				if r, err := Match(entries, books, period); err != nil || len(r.Matched) != count {
					b.Fatal(len(r.Matched), err)
				}
			}
		})
	}
}
