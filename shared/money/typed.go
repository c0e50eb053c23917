package money

import (
	"fmt"
	"strings"
	"unicode"

	iso4217 "github.com/bojanz/currency"
	cldr "golang.org/x/text/currency"
)

// ParseTyped reads an amount in major units as a person or a spreadsheet
// writes it, and returns 0..MaxAmount minor units: "1234.5", "1.234,50",
// "1 234,50 €", "CHF 1'234.-", "1,00,000.00".
//
// A lone comma or point before three digits could mark thousands or decimals,
// so "1,000" is ErrAmbiguous. The exceptions are the currency's own standard
// form: "1,000" where it has no decimals, and "1.000" where it has three.
func ParseTyped(s, currency string) (int64, error) {
	digits, ok := Digits(currency)
	if !ok {
		return 0, ErrCurrency
	}
	number, err := bareNumber(s, currency)
	if err != nil {
		return 0, err
	}
	if strings.ContainsAny(number, "eE") {
		return 0, fmt.Errorf("%w: scientific notation may have lost digits; write it in full", ErrSyntax)
	}
	whole, fraction := number, ""
	if at := strings.LastIndexAny(number, ".,"); at >= 0 && strings.IndexByte(number, number[at]) == at {
		whole, fraction = number[:at], number[at+1:]
		if len(fraction) == 3 && couldLeadGroups(whole) {
			switch mark := number[at]; {
			case mark == ',' && digits == 0:
				whole, fraction = number, ""
			case mark != '.' || digits != 3:
				return 0, fmt.Errorf("%w: %q could mark thousands or decimals; leave it out, or write the decimals too", ErrAmbiguous, mark)
			}
		}
	}
	if !allDigits(whole) {
		if whole, ok = ungroup(whole); !ok {
			return 0, fmt.Errorf("%w: write it like %s", ErrSyntax, Decimal(123450, currency))
		}
	}
	return toMinor(whole, fraction, currency)
}

// bareNumber removes what may surround the digits: space, a plus sign, the
// currency's code or symbol, and the dash of "12,-".
func bareNumber(s, currency string) (string, error) {
	first, last := strings.IndexAny(s, "0123456789"), strings.LastIndexAny(s, "0123456789")
	if first < 0 {
		return "", fmt.Errorf("%w: it has no digits", ErrSyntax)
	}
	// The point of ".50" is part of the number; that of "Fr.50" is not.
	if lead := s[:first]; strings.HasSuffix(lead, ".") || strings.HasSuffix(lead, ",") {
		if strings.IndexFunc(lead, unicode.IsLetter) >= 0 {
			return "", fmt.Errorf("%w: the mark before the first digit could be a decimal point", ErrAmbiguous)
		}
		first--
	}
	before, after := s[:first], s[last+1:]
	for _, noCents := range []string{".--", ",--", ".-", ",-", ".–", ",–"} {
		after = strings.TrimPrefix(after, noCents)
	}
	for _, affix := range []string{before, after} {
		if strings.ContainsAny(affix, "-−–(") {
			return "", ErrNegative
		}
		affix = strings.TrimSpace(strings.Replace(affix, "+", "", 1))
		if affix != "" && !namesCurrency(affix, currency) {
			return "", fmt.Errorf("%w in %s: only that currency's code or symbol may stand beside the digits", ErrSyntax, currency)
		}
	}
	return s[first : last+1], nil
}

func namesCurrency(affix, currency string) bool {
	if symbol, _ := iso4217.GetSymbol(currency, iso4217.Locale{Language: "en"}); affix == symbol || strings.EqualFold(affix, currency) {
		return true
	}
	unit, err := cldr.ParseISO(currency)
	return err == nil && affix == fmt.Sprint(cldr.NarrowSymbol(unit))
}

func couldLeadGroups(s string) bool {
	return len(s) >= 1 && len(s) <= 3 && s[0] != '0' && allDigits(s)
}

// ungroup removes one kind of thousands separator, provided it stands where
// Western (1,000,000) or Indian (10,00,000) grouping puts it.
func ungroup(s string) (string, bool) {
	separator := []rune(strings.TrimLeft(s, "0123456789"))[0]
	if !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", separator) {
		return "", false
	}
	groups := strings.Split(s, string(separator))
	if !couldLeadGroups(groups[0]) || len(groups[len(groups)-1]) != 3 {
		return "", false
	}
	middle := groups[1 : len(groups)-1]
	for _, group := range middle {
		indian := len(group) == 2 && len(groups[0]) <= 2 && separator == ','
		if len(group) != len(middle[0]) || len(group) != 3 && !indian {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}
