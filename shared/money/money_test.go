package money

import (
	"errors"
	"fmt"
	"math"
	"testing"
)

func TestDigitsAreISO4217(t *testing.T) {
	// CLDR displays IQD, RSD and ALL without decimals; payments do not.
	for code, want := range map[string]int{"EUR": 2, "JPY": 0, "KWD": 3, "IQD": 3, "RSD": 2, "ALL": 2, "CLF": 4} {
		if got, ok := Digits(code); !ok || got != want {
			t.Errorf("Digits(%s) = %d, %t; want %d", code, got, ok, want)
		}
	}
	for _, code := range []string{"", "eur", "XXX", "DEM"} {
		if _, ok := Digits(code); ok {
			t.Errorf("Digits(%q) accepted", code)
		}
	}
}

func TestFormat(t *testing.T) {
	for want, minor := range map[string]int64{
		"1,234.50 EUR": 123450, "0.05 EUR": 5, "-0.05 EUR": -5, "0.00 EUR": 0, "999.99 EUR": 99999,
		"123,450 JPY": 123450, "1.250 KWD": 1250, "-92,233,720,368,547,758.08 EUR": math.MinInt64,
	} {
		if got := Format(minor, want[len(want)-3:]); got != want {
			t.Errorf("Format(%d) = %s; want %s", minor, got, want)
		}
	}
}

func TestEveryCentUpToOneHundred(t *testing.T) {
	for cents := int64(1); cents <= 10000; cents++ {
		point := fmt.Sprintf("%d.%02d", cents/100, cents%100)
		comma := fmt.Sprintf("%d,%02d", cents/100, cents%100)
		strict, err1 := ParseDecimal(point, "EUR")
		typed, err2 := ParseTyped(point, "EUR")
		european, err3 := ParseTyped(comma, "EUR")
		if err := errors.Join(err1, err2, err3); err != nil || strict != cents || typed != cents || european != cents {
			t.Fatalf("%s read as %d, %d, %d: %v", point, strict, typed, european, err)
		}
		if got := Decimal(cents, "EUR"); got != point {
			t.Fatalf("Decimal(%d) = %s", cents, got)
		}
	}
}

type parseCase struct {
	text, currency string
	want           int64
	err            error
}

func checkParser(t *testing.T, parse func(s, currency string) (int64, error), cases []parseCase) {
	t.Helper()
	for _, c := range cases {
		if got, err := parse(c.text, c.currency); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%q %s = %d, %v; want %d, %v", c.text, c.currency, got, err, c.want, c.err)
		}
	}
}

func TestParseDecimal(t *testing.T) {
	checkParser(t, ParseDecimal, []parseCase{
		{"1.000", "EUR", 100, nil}, {" +.5\n", "EUR", 50, nil}, {"5.", "EUR", 500, nil}, {"007", "JPY", 7, nil},
		{"90071992547409.91", "EUR", MaxAmount, nil}, {"90071992547409.92", "EUR", 0, ErrTooLarge},
		{"99999999999999999999999", "JPY", 0, ErrTooLarge}, {"1.005", "EUR", 0, ErrPrecision},
		{"1.5", "JPY", 0, ErrPrecision}, {"-1", "EUR", 0, ErrNegative}, {"1", "EURO", 0, ErrCurrency},
		{"1,5", "EUR", 0, ErrSyntax}, {"1e3", "EUR", 0, ErrSyntax}, {".", "EUR", 0, ErrSyntax}, {"", "EUR", 0, ErrSyntax},
	})
}

func TestParseTyped(t *testing.T) {
	cases := []parseCase{
		{"1,234,567", "EUR", 123456700, nil}, {"1.234.567", "EUR", 123456700, nil}, {"1 000", "EUR", 100000, nil},
		{"12,34,567.80", "INR", 123456780, nil}, {"CHF 1'234.-", "CHF", 123400, nil}, {",5", "EUR", 50, nil},
		{"$5", "CAD", 500, nil}, {"5 zł", "PLN", 500, nil}, {"0,500", "EUR", 50, nil}, {"1234.500", "EUR", 123450, nil},
		{"1,000", "JPY", 1000, nil}, {"1.250", "KWD", 1250, nil},
		{"1,000", "EUR", 0, ErrAmbiguous}, {"1.234", "EUR", 0, ErrAmbiguous}, {"1,250", "KWD", 0, ErrAmbiguous},
		{"1.000", "JPY", 0, ErrAmbiguous}, {"EUR.50", "EUR", 0, ErrAmbiguous},
		{"-5", "EUR", 0, ErrNegative}, {"5-", "EUR", 0, ErrNegative}, {"(5.00)", "EUR", 0, ErrNegative},
		{"1,234.567", "EUR", 0, ErrPrecision}, {"5", "", 0, ErrCurrency},
	}
	for _, s := range []string{"1234.5", "1,234.50", "1.234,50", "1 234,50", "1\u202f234,50\u00a0€", "€1,234.50", "eur 1234,5", " +1’234.50 "} {
		cases = append(cases, parseCase{s, "EUR", 123450, nil})
	}
	for _, s := range []string{"", "$5", "5 USD", "5k", "5%", "1.2E+03", "1,23.45", "1.2.3", "12 34", "1,234,56", "1.234,567.89", "1,2345.00", "1.23.456", "1\xff234"} {
		cases = append(cases, parseCase{s, "EUR", 0, ErrSyntax})
	}
	checkParser(t, ParseTyped, cases)
}

func FuzzParseTyped(f *testing.F) {
	f.Add("1.234,50 €")
	f.Add("1,00,000")
	f.Fuzz(func(t *testing.T, s string) {
		for _, currency := range []string{"EUR", "JPY", "KWD"} {
			minor, err := ParseTyped(s, currency)
			if err != nil {
				continue
			}
			if again, err := ParseTyped(Format(minor, currency), currency); err != nil || again != minor {
				t.Fatalf("%q is %d, but its formatted form is %d, %v", s, minor, again, err)
			}
		}
	})
}
