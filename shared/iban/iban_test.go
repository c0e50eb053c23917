package iban

import (
	"errors"
	"strings"
	"testing"
)

const example = "DE89370400440532013000"

func TestParseAcceptsTypedForms(t *testing.T) {
	for _, typed := range []string{
		example, "de89 3704 0044 0532 0130 00", "IBAN: DE89-3704-0044-0532-0130-00",
		"iban\u00a0DE89\u00a03704\u202f0044 0532 0130 00\n", "\u200eDE89370400440532013000",
	} {
		if got, err := Parse(typed); got != example || err != nil {
			t.Errorf("Parse(%q) = %q, %v", typed, got, err)
		}
	}
}

func TestParseSaysWhatIsWrongWithoutTheNumber(t *testing.T) {
	for typed, want := range map[string]string{
		" ":                          "empty",
		"370400440532013000":         "country code",
		"US89370400440532013000":     "US is not a country",
		"DE8937040044053201300":      "21 characters",
		"DE8937040044O532013000":     "character 13 must be a digit",
		"GB29370460161331926819":     "character 5 must be a letter",
		"DE88370400440532013000":     "check digits do not match",
		"DE89370400440532013000;":    "only letters and digits",
		example + example + "370400": "longer than 34",
	} {
		_, err := Parse(typed)
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "3704") {
			t.Errorf("Parse(%q): %v; want %q", typed, err, want)
		}
	}
}

func TestEverySingleDigitMistakeIsCaught(t *testing.T) {
	for i := 2; i < len(example); i++ {
		for _, digit := range "0123456789" {
			typed := example[:i] + string(digit) + example[i+1:]
			if _, err := Parse(typed); (err == nil) != (typed == example) {
				t.Errorf("Parse(%s): %v", typed, err)
			}
		}
	}
}

func TestElectronicFormIsNotCopied(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { _, _ = Parse(example) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
