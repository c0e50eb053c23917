package screening

import (
	"bytes"
	"strings"
)

// facts is what the party's birth date and country add to a match.
type facts struct {
	evidence, cost        float32
	sameBirth, otherBirth bool
}

// compareFacts never holds a country against a match: listed parties bank anywhere.
func (s *search) compareFacts(e *entryRow) (f facts) {
	if s.party.Country != "" {
		f.cost = costUnconfirmed
		for country := range bytes.FieldsSeq(rows(s.Text, e.Countries)) {
			if strings.EqualFold(string(country), s.party.Country) {
				f.evidence, f.cost = evidenceCountry, 0
			}
		}
	}
	born := s.party.BirthDate
	year, ok := birthYear(born)
	if !ok {
		return f
	}
	var best float32
	dated, near := false, false
	for listed := range bytes.FieldsSeq(rows(s.Text, e.BirthDates)) {
		listedYear, ok := birthYear(listed)
		dated, near = dated || ok, near || ok && max(year-listedYear, listedYear-year) <= 1
		switch yearOnly := min(len(born), len(listed)) == len("YYYY"); {
		case !yearOnly && born == string(listed):
			best = evidenceBirthDate
		case yearOnly && year == listedYear:
			best = max(best, evidenceBirthYear)
		}
	}
	f.evidence, f.sameBirth, f.otherBirth = f.evidence+best, best > 0, dated && !near
	if !f.sameBirth {
		f.cost += costUnconfirmed
	}
	return f
}

// birthYear reads the year of YYYY or YYYY-MM-DD. Anything else counts as no date.
func birthYear[T string | []byte](date T) (year int, ok bool) {
	if len(date) != len("YYYY") && (len(date) != len("YYYY-MM-DD") || date[4] != '-') {
		return 0, false
	}
	for i := range len("YYYY") {
		if !isDigit(date[i]) {
			return 0, false
		}
		year = year*10 + int(date[i]-'0')
	}
	return year, true
}
