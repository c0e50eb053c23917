package screening

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"sluice/shared/sheet"
)

// ScreenCSV screens the column "query" of a CSV file, with "birth_date" and "country" if it has them. It writes
// query,result,list,uid,score: a row for each input, in order, with the best match whether it alerts or not.
func ScreenCSV(ix *Index, in io.Reader, out io.Writer) error {
	reader, err := sheet.NewReader(in, sheet.Column{Name: "query"},
		sheet.Column{Name: "birth_date", Optional: true}, sheet.Column{Name: "country", Optional: true})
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

func screenRow(ix *Index, row sheet.Row, writer *sheet.Writer) error {
	party := Party{Name: row.Cells[0], BirthDate: row.Cells[1], Country: row.Cells[2]}
	if row.Fault != "" {
		return &sheet.Error{Line: row.Line, Detail: row.Fault}
	}
	if err := party.checkBirthDate(); err != nil {
		return &sheet.Error{Line: row.Line, Detail: err.Error()}
	}
	best, _ := ix.Best(party)
	result := "clear"
	if best.Score >= DefaultThreshold {
		result = "hit"
	}
	return writer.Write(party.Name, result, best.List, best.UID, strconv.FormatFloat(best.Score, 'f', 3, 64))
}

func (p Party) checkBirthDate() error {
	layout := "2006"
	if strings.Contains(p.BirthDate, "-") {
		layout = time.DateOnly
	}
	if _, err := time.Parse(layout, p.BirthDate); err != nil && p.BirthDate != "" {
		return fmt.Errorf("write the birth date %q as YYYY-MM-DD or YYYY", p.BirthDate)
	}
	return nil
}
