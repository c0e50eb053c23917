// Package iban checks International Bank Account Numbers (ISO 13616).
package iban

import (
	"errors"
	"fmt"
	"unicode"
)

const (
	label     = "IBAN"
	maxLength = 34
)

// ErrInvalid is wrapped by every error of Parse. No error repeats the number,
// so they are safe to log.
var ErrInvalid = errors.New("invalid IBAN")

// Parse checks an IBAN's country, length, structure and check digits, and
// returns its electronic form. It accepts spaces, dashes, lower case and a
// leading "IBAN".
func Parse(typed string) (string, error) {
	var buffer [len(label) + maxLength]byte
	number := buffer[:0]
	for _, r := range typed {
		switch {
		case r >= 'a' && r <= 'z':
			r -= 'a' - 'A'
		case r >= 'A' && r <= 'Z', r >= '0' && r <= '9':
		case unicode.IsSpace(r), unicode.In(r, unicode.Pd, unicode.Cf), r == ':' && string(number) == label:
			continue
		default:
			return "", invalid("only letters and digits are allowed")
		}
		if len(number) == len(buffer) {
			return "", invalid("it is longer than %d characters", maxLength)
		}
		number = append(number, byte(r&0x7f))
	}
	if len(number) >= len(label) && string(number[:len(label)]) == label {
		number = number[len(label):]
	}
	if err := check(number); err != nil {
		return "", err
	}
	if string(number) == typed {
		return typed, nil
	}
	return string(number), nil
}

func check(number []byte) error {
	if len(number) == 0 {
		return invalid("it is empty")
	}
	if len(number) < 4 || isDigit(number[0]) || isDigit(number[1]) || !isDigit(number[2]) || !isDigit(number[3]) {
		return invalid("it must start with a country code and two check digits")
	}
	layout, ok := bbanLayouts[string(number[:2])]
	if !ok {
		return invalid("%s is not a country that issues IBANs", string(number[:2]))
	}
	bban := number[4:]
	if len(bban) != len(layout) {
		return invalid("it has %d characters, and those of %s have %d", len(number), string(number[:2]), len(layout)+4)
	}
	for i, c := range bban {
		if layout[i] == 'n' && !isDigit(c) {
			return invalid("character %d must be a digit", i+5)
		}
		if layout[i] == 'a' && isDigit(c) {
			return invalid("character %d must be a letter", i+5)
		}
	}
	// Computing the digits, rather than testing for remainder 1, also refuses
	// 00, 01 and 99, which are never issued.
	want := 98 - mod97(mod97(0, bban), number[:2])*100%97
	if int(number[2]-'0')*10+int(number[3]-'0') != want {
		return invalid("the check digits do not match; look for a typing mistake")
	}
	return nil
}

func mod97(remainder int, characters []byte) int {
	for _, c := range characters {
		if isDigit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	return remainder
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}
