// Package sheet reads CSV as people and spreadsheets save it, and writes CSV
// that a spreadsheet will not run as formulas.
//
// The reader streams. It takes UTF-8, UTF-16 with a byte-order mark and
// Windows-1252; any line ending; comma, semicolon, tab or bar as separator, or
// a "sep=" line; title rows above the header; and blank rows anywhere.
package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// MaxRowBytes bounds memory when a quotation mark is never closed.
	MaxRowBytes = 64 << 10
	// MaxTitleLines is how far down the header may be.
	MaxTitleLines = 100
)

// Column is a wanted column. Names match whatever their case, spacing,
// accents and punctuation.
type Column struct {
	Name     string
	Aliases  []string // tried when no column has Name
	Optional bool
}

// Row is one row of data.
type Row struct {
	Line  int      // where it starts, from 1
	Cells []string // trimmed, in the order of the wanted columns; valid until the next row
	// Fault, unless empty, says why Cells cannot be trusted. Later rows can.
	Fault string
}

// Error is a fault in the file past which it cannot be read. Other errors
// come from the underlying reader.
type Error struct {
	Line   int
	Detail string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Detail) }

// Reader yields the wanted columns of each row.
type Reader struct {
	feed        *lineFeed
	csv         *csv.Reader
	header      header
	headerLine  int
	namedWidth  int // up to the last column that has a name
	wantedCells []string
}

// NewReader reads up to the header.
func NewReader(r io.Reader, columns ...Column) (*Reader, error) {
	feed := newLineFeed(r)
	h, err := findHeader(feed, columns)
	if err != nil {
		return nil, err
	}
	return &Reader{
		feed: feed, csv: newCSV(feed, h.separator), header: h, headerLine: feed.number,
		namedWidth: usedWidth(h.cells), wantedCells: make([]string, len(columns)),
	}, nil
}

// Has reports whether the file has the i-th wanted column.
func (r *Reader) Has(i int) bool { return r.header.position[i] >= 0 }

// Ignored lists the named columns that were not wanted.
func (r *Reader) Ignored() []string {
	var names []string
	for i, name := range r.header.cells {
		if name != "" && !slices.Contains(r.header.position, i) {
			names = append(names, name)
		}
	}
	return names
}

// Next returns the next row that holds data, or io.EOF.
func (r *Reader) Next() (Row, error) {
	for {
		cells, line, err := r.record()
		if err != nil {
			return Row{}, err
		}
		for i, cell := range cells {
			cells[i] = clean(cell)
		}
		if r.isDecoration(cells) {
			continue
		}
		for i, at := range r.header.position {
			r.wantedCells[i] = ""
			if at >= 0 && at < len(cells) {
				r.wantedCells[i] = cells[at]
			}
		}
		return Row{Line: line, Cells: r.wantedCells, Fault: r.misalignment(cells)}, nil
	}
}

// record reads strictly, and forgives stray quotation marks only within one
// line: the lazy mode of encoding/csv lets one swallow the rows below it.
func (r *Reader) record() (cells []string, line int, err error) {
	r.feed.rowBytes = 0
	cells, err = r.csv.Read()
	if err == nil {
		line, _ = r.csv.FieldPos(0)
		return cells, r.headerLine + line, nil
	}
	syntax, ok := errors.AsType[*csv.ParseError](err)
	if !ok {
		return nil, 0, err
	}
	line = r.headerLine + syntax.StartLine
	if line != r.feed.number || r.feed.ended {
		return nil, 0, &Error{line, "a quotation mark opens a cell and is not properly closed"}
	}
	return splitLeniently(string(r.feed.line), r.header.separator), line, nil
}

// isDecoration recognises blank rows, ruled lines, comments and the repeated
// header of files that were joined.
func (r *Reader) isDecoration(cells []string) bool {
	cells = cells[:usedWidth(cells)]
	switch {
	case len(cells) == 0:
		return true
	case r.namedWidth == 1:
		return false // every line of a plain list is a value
	case len(cells) == 1 && strings.HasPrefix(cells[0], "#"):
		return true
	}
	return slices.Equal(cells, r.header.cells[:r.namedWidth]) ||
		!slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-=_") != "" })
}

var splitNumber = regexp.MustCompile(`^[^.\pL]*\d,\d{1,3}(\.\d+)?$`)

// misalignment notices a separator inside an unquoted value, which moves every
// later cell one column along.
func (r *Reader) misalignment(cells []string) string {
	shifted := usedWidth(cells) > r.namedWidth
	if !shifted && len(cells) > len(r.header.cells) && r.header.separator == ',' {
		// The cell pushed out may have been empty, as in: 12,50,
		shifted = slices.ContainsFunc(r.header.position, func(at int) bool {
			return at >= 0 && splitNumber.MatchString(cells[at]+","+cells[at+1])
		})
	}
	if !shifted {
		return ""
	}
	return fmt.Sprintf("the row has %d cells and the header names %d; put quotation marks around values that contain %q",
		len(cells), r.namedWidth, r.header.separator)
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = !unicode.IsSpace(separator)
	return reader
}

// splitLeniently splits one line whose quoting may break the rules.
func splitLeniently(line string, separator rune) []string {
	reader := newCSV(strings.NewReader(line), separator)
	cells, err := reader.Read()
	if errors.Is(err, csv.ErrBareQuote) { // Jo "Jack" Doe
		reader = newCSV(strings.NewReader(line), separator)
		reader.LazyQuotes = true
		cells, err = reader.Read()
	}
	if err == nil {
		return cells
	}
	cells = strings.Split(line, string(separator)) // "Jack" Doe
	for i, cell := range cells {
		cells[i] = unwrap(strings.TrimSpace(cell), `"`)
	}
	return cells
}

// clean trims a cell, and undoes the ="007" with which exports keep zeros.
func clean(cell string) string {
	return unwrap(strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b'
	}), `="`)
}

func unwrap(cell, opening string) string {
	if inner, ok := strings.CutPrefix(cell, opening); ok && inner != "" && strings.IndexByte(inner, '"') == len(inner)-1 {
		return inner[:len(inner)-1]
	}
	return cell
}

func usedWidth(cells []string) int {
	width := len(cells)
	for width > 0 && cells[width-1] == "" {
		width--
	}
	return width
}
