package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/shared/screening"
	"sluice/shared/screening/lists"
	"sluice/shared/sheet"
)

type screenCommand struct {
	Sanctions string   `required:"" placeholder:"DIR" help:"A folder tree of sanctions lists as published."`
	File      *os.File `arg:"" help:"A CSV file with the column query, and optionally birth_date and country; - for standard input."`
}

func (c *screenCommand) Run(t *terminal) error {
	defer c.File.Close()
	entries, err := lists.LoadDir(c.Sanctions)
	if err != nil {
		return err
	}
	index := screening.Build(entries)
	if t.watched() { // a file that was not recognised shows as a missing list
		fmt.Fprintln(t.err, "Screening against", strings.Join(slices.Sorted(maps.Keys(index.Counts())), ", "))
	}
	if err := screenCSV(index, c.File, t.out); err != nil {
		return fmt.Errorf("%s: %w", c.File.Name(), err)
	}
	return nil
}

// screenCSV writes a row for each input, in order, with the best match whether it alerts or not.
func screenCSV(ix *screening.Index, in io.Reader, out io.Writer) error {
	reader, err := sheet.NewReader(in, sheet.Column{Name: "query"},
		sheet.Column{Name: "birth_date", Aliases: []string{"date of birth", "dob"}, Optional: true}, sheet.Column{Name: "country", Optional: true})
	if err != nil {
		return err
	}
	writer := sheet.NewWriter(out)
	err = writer.Write("query", "result", "list", "uid", "score")
	for err == nil {
		var row sheet.Row
		if row, err = reader.Next(); err == nil {
			err = screenRow(ix, row, writer)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, writer.Flush())
}

func screenRow(ix *screening.Index, row sheet.Row, writer *sheet.Writer) error {
	if row.Fault != "" {
		return &sheet.Error{Line: row.Line, Detail: row.Fault}
	}
	born, err := birthDate(row.Cells[1])
	if err != nil {
		return &sheet.Error{Line: row.Line, Detail: fmt.Sprintf("the birth date %q: %v", row.Cells[1], err)}
	}
	party := screening.Party{Name: row.Cells[0], BirthDate: born}
	if codes := lists.CountryCodes(row.Cells[2]); len(codes) > 0 {
		party.Country = codes[0]
	}
	best, _ := ix.Best(party)
	result := "clear"
	if best.Score >= screening.DefaultThreshold {
		result = "hit"
	}
	return writer.Write(party.Name, result, best.List, best.UID, strconv.FormatFloat(best.Score, 'f', 3, 64))
}

// birthDate reads a year or a date.
func birthDate(typed string) (string, error) {
	if _, err := time.Parse("2006", typed); err == nil {
		return typed, nil
	}
	date, err := sheet.ParseDate(typed)
	if year, _, _ := strings.Cut(date, "-"); !strings.Contains(typed, year) {
		return "", errors.New("write the year with four digits")
	}
	return date, err
}
