package sheet

import (
	"errors"
	"regexp"
	"time"
)

var (
	// Some pairs of these read one text as two dates; that makes it ambiguous.
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2/1/2006", "1/2/2006", "2-1-2006", "1-2-2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
	}
	// Spreadsheets and databases add midnight to a date.
	midnight = regexp.MustCompile(`[T ](0?0:00(:00(\.0+)?)?Z?|12:00(:00)? AM)$`)

	errDate          = errors.New("not a date; write it like 2030-01-31")
	errAmbiguousDate = errors.New("either number could be the month; write it like 2030-01-31")
)

// ParseDate reads a date as people and spreadsheets write it. It returns YYYY-MM-DD, or "" for an empty cell.
func ParseDate(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	if _, err := time.Parse(time.DateOnly, typed); err == nil {
		return typed, nil
	}
	typed = midnight.ReplaceAllString(typed, "")
	day := ""
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, typed); err == nil {
			reading := date.Format(time.DateOnly)
			if day != "" && day != reading {
				return "", errAmbiguousDate
			}
			day = reading
		}
	}
	if day == "" {
		return "", errDate
	}
	return day, nil
}
