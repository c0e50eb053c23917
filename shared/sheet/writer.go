package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"unicode"
)

// Writer writes comma-separated UTF-8 in which text stays text.
type Writer struct {
	csv *csv.Writer
	row []string
}

// NewWriter returns a buffered Writer; call Flush at the end.
func NewWriter(w io.Writer) *Writer { return &Writer{csv: csv.NewWriter(w)} }

// Write writes one row, with an apostrophe before each cell that a
// spreadsheet would otherwise run as a formula.
func (w *Writer) Write(cells ...string) error {
	w.row = w.row[:0]
	for _, cell := range cells {
		if isFormula(cell) {
			cell = "'" + cell
		}
		w.row = append(w.row, cell)
	}
	return w.csv.Write(w.row)
}

// Flush writes what is buffered and returns the first error of any write.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

func isFormula(cell string) bool {
	for _, r := range cell {
		if !unicode.IsSpace(r) && !unicode.IsControl(r) {
			return strings.ContainsRune("=+-@＝＋－＠", r) && !negativeNumber.MatchString(cell)
		}
	}
	return false
}
