package lists

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"sluice/shared/screening"
	"sluice/shared/sheet"
)

const (
	ukID = iota
	ukFamily
	ukGiven // and the four after it
	_
	_
	_
	_
	ukKind
	ukNameType
	ukStrength
	ukOtherScript
	ukRegime
	ukBorn
	ukNationality
	ukCountry
	ukGroupID
)

// ukColumns has the headings of the UK Sanctions List, with those of the Treasury's older ConList as aliases.
var ukColumns = []sheet.Column{
	{Name: "Unique ID", Aliases: []string{"Group ID"}},
	{Name: "Name 6"}, {Name: "Name 1"}, {Name: "Name 2"}, {Name: "Name 3"}, {Name: "Name 4"}, {Name: "Name 5"},
	{Name: "Designation Type", Aliases: []string{"Group Type"}},
	{Name: "Name type", Aliases: []string{"Alias Type"}},
	{Name: "Alias strength", Aliases: []string{"Alias Quality"}, Optional: true},
	{Name: "Name non-latin script", Optional: true},
	{Name: "Regime Name", Aliases: []string{"Regime"}, Optional: true},
	{Name: "DOB", Optional: true},
	{Name: "Nationality(/ies)", Aliases: []string{"Nationality"}, Optional: true},
	{Name: "Address Country", Aliases: []string{"Country"}, Optional: true},
	{Name: "OFSI Group ID", Optional: true},
}

// readUK returns an entry for each row. A party has a row for each name, date and address, merged later by id.
func (c *collection) readUK(data []byte) ([]screening.Entry, error) {
	if _, err := sheet.NewReader(bytes.NewReader(data), ukColumns[ukFamily]); err != nil {
		return nil, errNotAList
	}
	reader, err := sheet.NewReader(bytes.NewReader(data), ukColumns...)
	if err != nil {
		return nil, err
	}
	if lastRowCut(data) {
		return nil, errCutRow
	}
	var entries []screening.Entry
	for {
		row, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return nil, fmt.Errorf("truncated or damaged: %w", err)
		case row.Fault != "":
			return nil, fmt.Errorf("line %d: %s", row.Line, row.Fault)
		}
		if group := row.Cells[ukGroupID]; group != "" {
			c.ukIDs[group] = row.Cells[ukID]
		}
		entries = append(entries, ukEntry(row.Cells))
	}
}

// lastRowCut reports a file that ends, with no line end, in a row shorter than the one before.
func lastRowCut(data []byte) bool {
	if bytes.HasSuffix(data, []byte("\n")) {
		return false
	}
	reader := csv.NewReader(bytes.NewReader(data))
	reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = -1, true, true
	var previous, last int
	for row, err := reader.Read(); err == nil; row, err = reader.Read() {
		previous, last = last, len(row)
	}
	return last < previous
}

func ukEntry(row []string) screening.Entry {
	e := screening.Entry{List: UK, UID: row[ukID], Kind: kindOf(row[ukKind]), Programs: []string{row[ukRegime]}}
	given := words(row[ukGiven:ukKind]...)
	name := words(given, row[ukFamily])
	if e.Kind == screening.Person {
		name = familyFirst(row[ukFamily], given)
	}
	strength := strings.ToLower(row[ukStrength])
	weak := strings.HasPrefix(strength, "low") || strings.HasPrefix(strength, "weak")
	switch strings.ToLower(row[ukNameType]) {
	case "primary name", "prime alias":
		e.Name, weak = name, false
	default:
		addAlias(&e, name, weak)
	}
	addAlias(&e, row[ukOtherScript], weak)
	addFacts(&e, []string{row[ukBorn]}, []string{row[ukNationality], row[ukCountry]})
	return e
}
