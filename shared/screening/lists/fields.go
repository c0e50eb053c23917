package lists

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/shared/screening"
)

// merge adds to an entry what another record of it holds.
func merge(e *screening.Entry, other screening.Entry) {
	if e.Name == "" {
		e.Name = other.Name
	}
	e.Aliases = append(append(e.Aliases, other.Name), other.Aliases...)
	e.WeakAliases = append(e.WeakAliases, other.WeakAliases...)
	e.BirthDates = append(e.BirthDates, other.BirthDates...)
	e.Countries = append(e.Countries, other.Countries...)
	e.Programs = append(e.Programs, other.Programs...)
}

// tidy drops blanks and repeats, and gives an entry that has only aliases the first as its name.
func tidy(e *screening.Entry) error {
	e.UID, e.Name = strings.Clone(e.UID), strings.Clone(words(e.Name)) // or they keep their whole row in memory
	for _, alias := range slices.Concat(e.Aliases, e.WeakAliases) {
		if e.Name == "" {
			e.Name = words(alias)
		}
	}
	if e.Name == "" {
		return fmt.Errorf("%s entry %s has no name", e.List, e.UID)
	}
	for _, set := range []*[]string{&e.Aliases, &e.WeakAliases, &e.BirthDates, &e.Countries, &e.Programs} {
		var values []string
		for _, value := range *set {
			if value = words(value); value != "" && value != e.Name {
				values = append(values, strings.Clone(value))
			}
		}
		slices.Sort(values)
		*set = slices.Compact(values)
	}
	return nil
}

func addAlias(e *screening.Entry, name string, weak bool) {
	if weak {
		e.WeakAliases = append(e.WeakAliases, name)
	} else {
		e.Aliases = append(e.Aliases, name)
	}
}

// words joins its arguments with single spaces.
func words(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// familyFirst writes a name as the matcher reads it best: "Family, Given".
func familyFirst(family string, given ...string) string {
	family, rest := words(family), words(given...)
	if family == "" || rest == "" {
		return family + rest
	}
	return family + ", " + rest
}

func kindOf(label string) screening.Kind {
	switch strings.ToLower(strings.TrimSpace(label)) {
	case "individual", "person", "p":
		return screening.Person
	case "vessel", "aircraft", "ship":
		return screening.Craft
	}
	return screening.Organisation
}

var yearPattern = regexp.MustCompile(`\b(19|20)\d\d\b`)

// birthDates reads a date of birth as the lists write it. A partial date gives its year, a range every year in it,
// and "circa" the years on either side too.
func birthDates(text string) []string {
	text = strings.TrimRight(strings.TrimSpace(text), ".")
	for _, layout := range []string{time.DateOnly, "2 Jan 2006", "2/1/2006"} {
		if date, err := time.Parse(layout, text); err == nil {
			return []string{date.Format(time.DateOnly)}
		}
	}
	found := yearPattern.FindAllString(text, -1)
	if len(found) == 0 {
		return nil
	}
	first, _ := strconv.Atoi(slices.Min(found)) // the pattern admits only digits
	last, _ := strconv.Atoi(slices.Max(found))
	if strings.Contains(text, "circa") {
		first, last = first-1, last+1
	}
	var years []string
	for year := first; year <= last; year++ {
		years = append(years, strconv.Itoa(year))
	}
	return years
}

// addFacts adds dates of birth and countries in the publisher's words.
func addFacts(e *screening.Entry, born []string, countries ...[]string) {
	for _, text := range born {
		e.BirthDates = append(e.BirthDates, birthDates(text)...)
	}
	for _, text := range slices.Concat(countries...) {
		e.Countries = append(e.Countries, CountryCodes(text)...)
	}
}
