// Package money converts between amounts in minor units and their written
// forms. It never uses floating point.
package money

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	iso4217 "github.com/bojanz/currency"
)

// MaxAmount is the largest amount, in minor units, that every JSON client
// reads exactly.
const MaxAmount = 1<<53 - 1

// The parsers' errors wrap one of these. None repeats the amount.
var (
	ErrCurrency  = errors.New("not an ISO 4217 currency code")
	ErrSyntax    = errors.New("not an amount")
	ErrNegative  = errors.New("negative amount")
	ErrPrecision = errors.New("too many decimal places")
	ErrTooLarge  = errors.New("amount too large")
	ErrAmbiguous = errors.New("ambiguous amount")
)

// Digits returns a currency's ISO 4217 minor digits, and whether the
// upper-case code is a current currency.
func Digits(currency string) (int, bool) {
	digits, ok := iso4217.GetDigits(currency)
	return int(digits), ok
}

// AllDigits returns the minor digits of every current currency.
func AllDigits() map[string]int {
	all := map[string]int{}
	for _, code := range iso4217.GetCurrencyCodes() {
		all[code], _ = Digits(code)
	}
	return all
}

// Decimal writes an amount for machines: "1234.50". An unknown currency is
// written in minor units.
func Decimal(minor int64, currency string) string {
	sign, whole, fraction := split(minor, currency)
	return sign + whole + fraction
}

// Format writes an amount for people: "1,234.50 EUR".
func Format(minor int64, currency string) string {
	sign, whole, fraction := split(minor, currency)
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	return sign + whole + fraction + " " + currency
}

// split returns the written parts of an amount; fraction includes its point.
func split(minor int64, currency string) (sign, whole, fraction string) {
	whole, negative := strings.CutPrefix(strconv.FormatInt(minor, 10), "-")
	if negative {
		sign = "-"
	}
	digits, _ := Digits(currency)
	if digits == 0 {
		return sign, whole, ""
	}
	whole = strings.Repeat("0", max(0, digits+1-len(whole))) + whole
	point := len(whole) - digits
	return sign, whole[:point], "." + whole[point:]
}

// ParseDecimal reads an xs:decimal in major units and returns 0..MaxAmount
// minor units. It never rounds: only zeros may follow the currency's digits.
func ParseDecimal(s, currency string) (int64, error) {
	s, negative := strings.CutPrefix(strings.Trim(s, " \t\r\n"), "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	whole, fraction, _ := strings.Cut(s, ".")
	minor, err := toMinor(whole, fraction, currency)
	if err == nil && negative && minor != 0 {
		return 0, ErrNegative
	}
	return minor, err
}

func toMinor(whole, fraction, currency string) (int64, error) {
	digits, ok := Digits(currency)
	if !ok {
		return 0, ErrCurrency
	}
	if whole == "" && fraction == "" || !allDigits(whole) || !allDigits(fraction) {
		return 0, fmt.Errorf("%w: write it like %s", ErrSyntax, Decimal(123450, currency))
	}
	if len(strings.TrimRight(fraction, "0")) > digits {
		return 0, fmt.Errorf("%w: %s has %d", ErrPrecision, currency, digits)
	}
	var minor int64
	for i := range len(whole) + digits {
		minor *= 10
		if i < len(whole) {
			minor += int64(whole[i] - '0')
		} else if f := i - len(whole); f < len(fraction) {
			minor += int64(fraction[f] - '0')
		}
		if minor > MaxAmount {
			return 0, fmt.Errorf("%w: the most is %s", ErrTooLarge, Format(MaxAmount, currency))
		}
	}
	return minor, nil
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return true
}
