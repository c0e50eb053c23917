package sheet

import (
	"errors"
	"testing"
)

func TestTypedDates(t *testing.T) {
	for _, typed := range []string{"2030-01-31", "2030/1/31", "31.01.2030", "1/31/2030", "31-Jan-30", "JAN 31, 2030", "2030-01-31 00:00:00", "20300131"} {
		if got, err := ParseDate(typed); got != "2030-01-31" {
			t.Errorf("%q = %q, %v", typed, got, err)
		}
	}
	for typed, want := range map[string]error{"1/2/2030": errAmbiguousDate, "2030-02-30": errDate, "47514": errDate, "1/2/30": errDate, "2/2/2030": nil} {
		if _, err := ParseDate(typed); !errors.Is(err, want) {
			t.Errorf("%q: %v", typed, err)
		}
	}
}
