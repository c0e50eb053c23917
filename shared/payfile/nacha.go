package payfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/moov-io/ach"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"sluice/shared/sheet"
)

// maxAddenda is the most that one CTX entry can declare.
const maxAddenda = 9999

// nachaFile follows the order of records and checks the control totals. It uses
// package ach record by record: that package's Reader holds the whole file, and
// its Iterator skips the control records and international entries.
type nachaFile struct {
	tally      *tally
	records    nachaRecords
	begun      bool // between a file header and its control record
	batch      *nachaBatch
	entry      *nachaEntry // waiting for its addenda
	batches    int
	inBatch    nachaTotals
	inFile     nachaTotals
	seenHeader bool
}

type nachaTotals struct{ records, hash, debits, credits int }

func (n *nachaTotals) add(other nachaTotals) {
	const hashModulus = 10_000_000_000
	*n = nachaTotals{n.records + other.records, (n.hash + other.hash) % hashModulus, n.debits + other.debits, n.credits + other.credits}
}

func readNACHA(r io.Reader, t *tally) error {
	// An accent saved as a character of its own would shift the fields after it.
	text := transform.NewReader(sheet.NewTextReader(r), norm.NFC)
	f := &nachaFile{tally: t, records: nachaRecords{text: bufio.NewReader(text), line: 1}}
	for {
		rec, err := f.records.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := f.take(rec); err != nil {
			return err
		}
	}
	if err := f.flushEntry(); err != nil {
		return err
	}
	if f.begun {
		t.refusef(CodeFormat, f.records.where(), "the file is cut short: it has no file control record")
	}
	return nil
}

func (f *nachaFile) take(rec record) error {
	if rec[0] != '7' {
		if err := f.flushEntry(); err != nil {
			return err
		}
	}
	where := f.records.where()
	switch kind := rec[0]; {
	case kind == '1' && !f.begun:
		f.begun, f.seenHeader, f.batches, f.inFile = true, true, 0, nachaTotals{}
	case kind == '5' && f.batch == nil && (f.begun || !f.seenHeader):
		if !f.seenHeader {
			f.tally.refusef(CodeFormat, where, "the file header record is missing")
		}
		f.begun, f.seenHeader = true, true
		f.batch, f.inBatch = newNachaBatch(rec), nachaTotals{}
		if f.batch.class == ach.ADV {
			return &fatal{Problem{Code: CodeUnsupported, Where: where, Detail: "this batch holds accounting advices (ADV); " + onlyCredits}}
		}
	case kind == '6' && f.batch != nil:
		f.entry = f.batch.newEntry(rec, where)
		f.inBatch.add(f.entry.totals)
	case kind == '7' && f.entry != nil && f.entry.addenda < maxAddenda:
		f.entry.addAddenda(rec)
		f.inBatch.records++
	case kind == '8' && f.batch != nil:
		var c ach.BatchControl
		c.Parse(string(rec))
		f.compare("batch", nachaTotals{c.EntryAddendaCount, c.EntryHash, c.TotalDebitEntryDollarAmount, c.TotalCreditEntryDollarAmount}, f.inBatch)
		f.inFile.add(f.inBatch)
		f.batch = nil
		f.batches++
	case kind == '9' && f.begun && f.batch == nil:
		var c ach.FileControl
		c.Parse(string(rec))
		f.compare("file", nachaTotals{c.EntryAddendaCount, c.EntryHash, c.TotalDebitEntryDollarAmountInFile, c.TotalCreditEntryDollarAmountInFile}, f.inFile)
		if c.BatchCount != f.batches {
			f.tally.refusef(CodeCount, where, "the file control record declares %d batches, but there are %d", c.BatchCount, f.batches)
		}
		f.begun = false
	case !f.begun && (kind == '$' || strings.Trim(string(rec), "9 ") == ""):
		// A bank's routing line, or the filler of the last block.
	default:
		return &fatal{Problem{Code: CodeFormat, Where: where, Detail: fmt.Sprintf("a NACHA record of type %q cannot stand here; one may be missing above", kind)}}
	}
	return nil
}

func (f *nachaFile) flushEntry() error {
	if f.entry == nil {
		return nil
	}
	p := f.entry.payment()
	f.entry = nil
	return f.tally.add(p)
}

func (f *nachaFile) compare(scope string, declared, actual nachaTotals) {
	check := func(code, what string, declared, actual int) {
		if declared != actual {
			f.tally.refusef(code, f.records.where(), "the %s control record gives %s as %d, but it is %d", scope, what, declared, actual)
		}
	}
	check(CodeCount, "the count of entries and addenda", declared.records, actual.records)
	check(CodeSum, "the entry hash", declared.hash, actual.hash)
	check(CodeSum, "the debit total in cents", declared.debits, actual.debits)
	check(CodeSum, "the credit total in cents", declared.credits, actual.credits)
}

// record is exactly ach.RecordLength characters.
type record []rune

// field takes positions as the NACHA rules number them: from 1, inclusive.
func (r record) field(first, last int) string { return strings.TrimSpace(string(r[first-1 : last])) }

// nachaRecords cuts text into records, whether lines end after each, have lost
// their trailing spaces, or do not end at all.
type nachaRecords struct {
	text       *bufio.Reader
	buffer     record
	line       int
	afterCR    bool
	recordLine int
	onLine     int // records so far on recordLine
}

func (n *nachaRecords) where() string {
	if n.onLine > 1 {
		return fmt.Sprintf("line %d, record %d", n.recordLine, n.onLine)
	}
	return atLine(n.recordLine)
}

// next returns a record that is valid until the next call.
func (n *nachaRecords) next() (record, error) {
	for {
		line := n.line
		err := n.fill()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		// Blanks, NUL and Ctrl-Z pad the end of some files.
		if slices.ContainsFunc(n.buffer, func(r rune) bool { return r > ' ' }) {
			if line != n.recordLine {
				n.recordLine, n.onLine = line, 0
			}
			n.onLine++
			for len(n.buffer) < ach.RecordLength {
				n.buffer = append(n.buffer, ' ')
			}
			return n.buffer, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (n *nachaRecords) fill() error {
	for n.buffer = n.buffer[:0]; len(n.buffer) < ach.RecordLength; {
		r, _, err := n.text.ReadRune()
		if err != nil {
			return err
		}
		secondOfCRLF := r == '\n' && n.afterCR
		n.afterCR = r == '\r'
		if r == '\r' || r == '\n' {
			if !secondOfCRLF {
				n.line++
			}
			break
		}
		n.buffer = append(n.buffer, r)
	}
	return nil
}
