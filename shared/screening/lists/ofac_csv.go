package lists

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sluice/shared/screening"
)

// OFAC's CSV files have no header. They are told apart by their number of columns.
const (
	ofacEntryColumns   = 12
	ofacAddressColumns = 6
	ofacAliasColumns   = 5
	ofacCommentColumns = 2 // the rest of a remark too long for its entry

	ofacEmpty   = "-0-"
	ofacEndMark = "\x1a"
)

var (
	// ofacRow matches a first row that only OFAC would write. Under one of its file names, numberedRow is enough.
	ofacRow     = regexp.MustCompile(`^\d+,(?:.*,)?\s*"?(?:-0-|[afn]ka"?,)`)
	numberedRow = regexp.MustCompile(`^\d+,`)

	remarkBirth   = regexp.MustCompile(`\bDOB ([^;]+)`)
	remarkCountry = regexp.MustCompile(`\b(?:nationality|citizen|Nationality of Registration) ([^;]+)`)
	remarkAlias   = regexp.MustCompile(`\b[afn]\.k\.a\. '(.+?)'(?:;|\.?$)`)
)

type ofacFile struct {
	name string
	rows [][]string
}

func (f ofacFile) columns() int { return len(f.rows[0]) }

func readOFACFile(name string, text []byte) (ofacFile, error) {
	body := bytes.TrimRight(bytes.ReplaceAll(text, []byte(ofacEndMark), nil), " ")
	if !slices.ContainsFunc([]string{"\n", `"`, ofacEmpty}, func(end string) bool { return bytes.HasSuffix(body, []byte(end)) }) {
		return ofacFile{}, errCutRow
	}
	reader := csv.NewReader(bytes.NewReader(body))
	reader.LazyQuotes = true // OFAC does not double the quotes inside a field
	rows, err := reader.ReadAll()
	if err != nil {
		return ofacFile{}, fmt.Errorf("truncated or damaged: %w", err)
	}
	if !slices.Contains([]int{ofacEntryColumns, ofacAddressColumns, ofacAliasColumns, ofacCommentColumns}, len(rows[0])) {
		return ofacFile{}, fmt.Errorf("it has %d columns, which none of OFAC's files has", len(rows[0]))
	}
	for _, row := range rows {
		for i, cell := range row {
			if strings.TrimSpace(cell) == ofacEmpty {
				row[i] = ""
			}
		}
	}
	return ofacFile{name, rows}, nil
}

// ofacList tells apart the two lists, which share their layouts: most entries of the consolidated list are under
// programmes that the SDN list hardly uses.
func ofacList(entries []screening.Entry) string {
	nonSDN := 0
	for _, e := range entries {
		if slices.ContainsFunc(e.Programs, nonSDNProgram.MatchString) {
			nonSDN++
		}
	}
	if nonSDN*2 > len(entries) {
		return OFACConsolidated
	}
	return OFACSDN
}

var nonSDNProgram = regexp.MustCompile(`^(NS-|FSE-|CMIC|561|CAPTA|UKRAINE-EO13662)`)

func nameOFACList(entries []screening.Entry) []screening.Entry {
	list := ofacList(entries)
	for i := range entries {
		entries[i].List = list
	}
	return entries
}

// joinOFAC gives each entry the rows of the other files that bear its number.
func joinOFAC(files []ofacFile) ([]screening.Entry, error) {
	related, listed := map[string][][]string{}, map[string]bool{}
	for _, f := range files {
		for _, row := range f.rows {
			if len(row) == ofacEntryColumns {
				listed[row[0]] = true
			} else {
				related[row[0]] = append(related[row[0]], row)
			}
		}
	}
	var all []screening.Entry
	for _, f := range files {
		if f.columns() != ofacEntryColumns {
			if err := checkEntriesPresent(f, listed); err != nil {
				return nil, err
			}
			continue
		}
		entries := make([]screening.Entry, len(f.rows))
		for i, row := range f.rows {
			entries[i] = ofacEntry(row, related[row[0]])
		}
		all = append(all, nameOFACList(entries)...)
	}
	return all, nil
}

// checkEntriesPresent finds an entry file that is missing, or cut at the end of a row. Comments are exempt: OFAC
// keeps some for entries that it has removed.
func checkEntriesPresent(f ofacFile, listed map[string]bool) error {
	if last := f.rows[len(f.rows)-1][0]; f.columns() != ofacCommentColumns && !listed[last] {
		return fmt.Errorf("%s refers to entry %s, so the entry file (sdn.csv or cons_prim.csv) is missing, truncated or older",
			path.Base(f.name), last)
	}
	return nil
}

func ofacEntry(row []string, related [][]string) screening.Entry {
	e := screening.Entry{UID: row[0], Name: row[1], Kind: kindOf(row[2]), Programs: strings.Split(row[3], "] [")}
	remarks, continued := row[11], false
	for _, other := range related {
		switch len(other) {
		case ofacAliasColumns:
			e.Aliases = append(e.Aliases, other[3])
		case ofacAddressColumns:
			e.Countries = append(e.Countries, CountryCodes(other[4])...)
		case ofacCommentColumns:
			if !continued {
				remarks, continued = remarks+other[1], true
			}
		}
	}
	addFacts(&e, captures(remarkBirth, remarks), captures(remarkCountry, remarks))
	e.WeakAliases = captures(remarkAlias, remarks) // strong aliases have their own file; weak ones are remarks
	return e
}

func captures(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
