// Package payfile reads payment files (CSV, ISO 20022 pain.001 and NACHA) as a
// stream, in flat memory, and says what is wrong with them.
//
// Payments are handed over as they are read, before the counts and sums at the
// end of the file are known. Move no money until Read has returned and
// Summary.Refusal allows it.
package payfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"sluice/shared/iso20022/isoxml"
	"sluice/shared/sheet"
)

// A million payments of indented pain.001 take about 1 GB.
const (
	MaxBytes    = 2 << 30
	maxPayments = 2_000_000
)

// Format is a kind of payment file.
type Format string

// The formats that Read recognises.
const (
	CSV     Format = "csv"
	Pain001 Format = "pain.001"
	NACHA   Format = "nacha"
)

// Options say how large a file is and may be.
type Options struct {
	MaxBytes int64 // zero means the package's
	// Size is the file's length if known, so that too large a file is refused unread.
	Size int64
}

// Read recognises the format by content and calls each, which may be nil, for
// every transaction in order, faulty or not. It may add faults of its own.
//
// Whatever is wrong with the file is in the Summary. The error is that of r or
// of each, and then the Summary is empty.
func Read(r io.Reader, opts Options, each func(*Payment) error) (Summary, error) {
	opts.MaxBytes = cmp.Or(opts.MaxBytes, MaxBytes)
	t := &tally{each: each, summary: Summary{Totals: map[string]int64{}}}

	var err error = tooLarge(opts.MaxBytes)
	if opts.Size <= opts.MaxBytes {
		err = t.read(&cappedReader{r: r, limit: opts.MaxBytes})
	}
	if err != nil {
		problem, ok := asProblem(err)
		if !ok || t.eachFailed {
			return Summary{}, err
		}
		t.refuse(problem)
	}
	return t.finish(), nil
}

var (
	xmlStart = regexp.MustCompile(`^\s*<`)
	// A file header or, where that is missing, a batch header; some banks ask for a $$ line above.
	nachaStart = regexp.MustCompile(`^\s*(\$\$.*\s+)?(1\d\d[ \d]{10}[^,;\t\n]{10}\d{6}|52[028][05].{46}[A-Z]{3}.{16}[ \d]{6})`)
)

func (t *tally) read(r io.Reader) error {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if head, err = io.ReadAll(sheet.NewTextReader(bytes.NewReader(head))); err != nil {
		return err
	}
	switch {
	case xmlStart.Match(head):
		t.summary.Format = Pain001
		return readPain001(buffered, t)
	case nachaStart.Match(head):
		t.summary.Format = NACHA
		return readNACHA(buffered, t)
	}
	t.summary.Format = CSV
	return readCSV(buffered, t)
}

// fatal is a problem that ends the reading.
type fatal struct{ Problem }

func (f *fatal) Error() string { return f.String() }

func asProblem(err error) (Problem, bool) {
	if f, ok := errors.AsType[*fatal](err); ok {
		return f.Problem, true
	}
	if e, ok := errors.AsType[*sheet.Error](err); ok {
		return Problem{Code: CodeFormat, Where: atLine(e.Line), Detail: e.Detail}, true
	}
	e, ok := errors.AsType[*isoxml.Error](err)
	if !ok {
		return Problem{}, false
	}
	if e.OtherMessage == "CstmrDrctDbtInitn" {
		return Problem{Code: CodeUnsupported, Where: wholeFile, Detail: "this is a direct debit file (pain.008); " + onlyCredits}, true
	}
	return Problem{Code: CodeFormat, Where: atLine(e.Line), Detail: e.Detail}, true
}

func tooLarge(limit int64) *fatal {
	return &fatal{Problem{Code: CodeFormat, Where: wholeFile, Detail: fmt.Sprintf("the file is larger than %d bytes; split it", limit)}}
}

// cappedReader fails past the limit, where io.LimitReader would feign an end.
type cappedReader struct {
	r           io.Reader
	limit, read int64
}

func (c *cappedReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.read += int64(n); c.read > c.limit {
		return 0, tooLarge(c.limit)
	}
	return n, err
}
