package sheet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	separators = ",;\t|"
	// noSeparator reads a one-column file, whose values may hold bare commas.
	noSeparator = '\x1f'
)

// header is one way to read one line as the header.
type header struct {
	separator rune
	cells     []string
	position  []int // of each wanted column, or -1
	found     int
	missing   []string
	repeated  string
}

// findHeader consumes lines up to the first that names every required column.
func findHeader(feed *lineFeed, columns []Column) (header, error) {
	candidates := separators
	closest, closestLine := matchHeader("", noSeparator, columns), 1
	for titleBytes := 0; feed.number < MaxTitleLines && titleBytes < 2*MaxRowBytes; titleBytes += len(feed.line) {
		feed.rowBytes = 0
		if err := feed.advance(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return header{}, err
		}
		line := strings.TrimSuffix(string(feed.line), "\n")
		if strings.Contains(line, "\x00") {
			return header{}, &Error{feed.number, "this is not CSV text; save the sheet as CSV UTF-8"}
		}
		if named, ok := strings.CutPrefix(strings.ToLower(strings.Trim(line, `"`)), "sep="); ok && named != "" {
			candidates = named[:1] + separators
			continue
		}
		best := bestHeader(line, candidates, columns)
		switch {
		case best.found > 0 && len(best.missing) == 0 && best.repeated != "":
			return header{}, &Error{feed.number, fmt.Sprintf("two columns could be %s; rename or remove one", best.repeated)}
		case best.found > 0 && len(best.missing) == 0:
			return best, nil
		case best.found > closest.found:
			closest, closestLine = best, feed.number
		}
	}
	if feed.number == 0 {
		return header{}, &Error{1, "the file is empty"}
	}
	if closest.found > 0 {
		return header{}, &Error{closestLine, "the header has no column " + strings.Join(closest.missing, ", ")}
	}
	return header{}, &Error{1, fmt.Sprintf("no line up to %d is a header that names %s", feed.number, strings.Join(closest.missing, ", "))}
}

func bestHeader(line, candidates string, columns []Column) header {
	if !strings.ContainsAny(line, candidates) {
		return matchHeader(line, noSeparator, columns)
	}
	best := matchHeader("", noSeparator, columns)
	for _, separator := range candidates {
		if h := matchHeader(line, separator, columns); len(h.cells) > 1 && h.found > best.found {
			best = h
		}
	}
	return best
}

func matchHeader(line string, separator rune, columns []Column) header {
	h := header{separator: separator, cells: splitLeniently(line, separator), position: make([]int, len(columns))}
	keys := make([]string, len(h.cells))
	for i, cell := range h.cells {
		h.cells[i] = clean(cell)
		keys[i] = key(cell)
	}
	for i, column := range columns {
		at := column.positions(keys)
		h.position[i] = -1
		if len(at) > 1 {
			h.repeated = column.Name
		}
		if len(at) > 0 {
			h.position[i] = at[0]
			h.found++
		} else if !column.Optional {
			h.missing = append(h.missing, column.Name)
		}
	}
	return h
}

// positions lists the cells that bear the column's name or, failing that, an alias.
func (c Column) positions(keys []string) []int {
	var at []int
	for _, names := range [][]string{{c.Name}, c.Aliases} {
		wanted := make([]string, len(names))
		for i, name := range names {
			wanted[i] = key(name)
		}
		for i, k := range keys {
			if slices.Contains(wanted, k) {
				at = append(at, i)
			}
		}
		if len(at) > 0 {
			break
		}
	}
	return at
}

// key makes "Payee Name", "payee_name" and "PAYEE-NAME:" equal.
func key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(name))
}
