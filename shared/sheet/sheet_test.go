package sheet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

var nameAndAmount = []Column{{Name: "payee_name", Aliases: []string{"name", "payee"}}, {Name: "amount"}, {Name: "note", Optional: true}}

// readAll returns each row as "cell|cell", or "fault", and the rows' lines.
func readAll(r io.Reader, columns ...Column) (rows []string, lines []int, err error) {
	reader, err := NewReader(r, columns...)
	for err == nil {
		var row Row
		if row, err = reader.Next(); errors.Is(err, io.EOF) {
			return rows, lines, nil
		} else if err == nil {
			text := strings.Join(row.Cells, "|")
			if row.Fault != "" {
				text = "fault"
			}
			rows, lines = append(rows, text), append(lines, row.Line)
		}
	}
	return rows, lines, err
}

func encode(t *testing.T, e encoding.Encoding, s string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(s)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestSavedFormsReadAlike(t *testing.T) {
	const plain = "payee_name,amount\n\"Doe, Zoë\",5\nJosé,7\n"
	for name, file := range map[string]string{
		"plain":        plain,
		"bom":          "\ufeff" + plain,
		"utf-16le":     encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), plain),
		"utf-16be":     encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), plain),
		"windows-1252": encode(t, charmap.Windows1252, plain),
		"crlf":         strings.ReplaceAll(plain, "\n", "\r\n"),
		"cr":           strings.ReplaceAll(plain, "\n", "\r"),
		"semicolons":   "Payee Name;AMOUNT;\nDoe, Zoë;5;\n;;\nJosé;7;",
		"tabs":         "x\tname\tamount\n\tDoe, Zoë\t5\n\tJosé\t7\n",
		"bars":         "amount | payee \n-----|---\n5 | \"Doe, Zoë\"\n7 | José\n",
		"sep line":     "sep=^\npayee_name^amount\nDoe, Zoë^5\nJosé^=\"7\"\n",
		"titles":       "Wages, \"May\n\namount,12\n" + plain + "\n  \n# end\n",
		"joined":       "payee_name,amount\n\"Doe, Zoë\",5\npayee_name,amount\nJosé,7,\n",
	} {
		rows, _, err := readAll(iotest.OneByteReader(strings.NewReader(file)), nameAndAmount...)
		if want := []string{"Doe, Zoë|5|", "José|7|"}; err != nil || !slices.Equal(rows, want) {
			t.Errorf("%s: %q, %v", name, rows, err)
		}
	}
}

func TestFirstAccentFarDownTheFile(t *testing.T) {
	for _, last := range []string{"José", "é <meta charset=koi8-r>"} {
		file := "query\n" + strings.Repeat("Plain Name\n", 20000) + last
		for _, saved := range []string{file, encode(t, charmap.Windows1252, file)} {
			rows, _, err := readAll(strings.NewReader(saved), Column{Name: "query"})
			if err != nil || rows[len(rows)-1] != last {
				t.Errorf("read %q, %v", rows[len(rows)-1], err)
			}
		}
	}
}

func TestOneColumnKeepsSeparatorsAndQuotes(t *testing.T) {
	rows, lines, err := readAll(strings.NewReader("Query\nDoe, Jo; Jr\n\n\"Roe,\nAl\"\nJo \"Jack\" Doe\n\"Jack\" Doe\n#1 Ltd\n"), Column{Name: "query"})
	want := []string{"Doe, Jo; Jr", "Roe,\nAl", `Jo "Jack" Doe`, `"Jack" Doe`, "#1 Ltd"}
	if err != nil || !slices.Equal(rows, want) || !slices.Equal(lines, []int{2, 4, 6, 7, 8}) {
		t.Errorf("%q on lines %v, %v", rows, lines, err)
	}
}

func TestShiftedRowsAreFaults(t *testing.T) {
	rows, _, err := readAll(strings.NewReader("name,amount,note\nDoe, Jo,5,x\nAl,12,50,\nAl,12,May,\n"), nameAndAmount...)
	if want := []string{"fault", "fault", "Al|12|May"}; err != nil || !slices.Equal(rows, want) {
		t.Errorf("%q, %v", rows, err)
	}
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	const top = "name,amount,note\n"
	for _, c := range [][2]string{
		{"", "empty"},
		{"a,b\n1,2\n", "header that names payee_name, amount"},
		{"\nname,sum\n", "line 2: the header has no column amount"},
		{"name,payee,amount\n", "two columns could be payee_name"},
		{"PK\x03\x04\x00\x00", "not CSV text"},
		{top + "Al,1,\"open\nBo,2,x\n", "line 2: a quotation mark"},
		{top + "Al,1,\"open\nBo,2,\"x\"\n", "line 2: a quotation mark"},
		{top + "Al,1,\"cut", "line 2: a quotation mark"},
		{top + strings.Repeat("x", MaxRowBytes+1), "longer than 64 KiB"},
		{top + `"` + strings.Repeat("\n", 2*MaxRowBytes), "longer than 64 KiB"},
		{top + strings.Repeat("Zoë,1\n", 500) + "Zo\xeb,1\n", "line 502: the file mixes"},
	} {
		_, _, err := readAll(strings.NewReader(c[0]), nameAndAmount...)
		if fault, ok := errors.AsType[*Error](err); !ok || !strings.Contains(fault.Error(), c[1]) {
			t.Errorf("%.40q: %v; want %q", c[0], err, c[1])
		}
	}
}

func TestFailedReadIsNotAnEndOfFile(t *testing.T) {
	file := io.MultiReader(strings.NewReader("name,amount\n"+strings.Repeat("Al,125\n", 999)+"Al,12"), iotest.ErrReader(io.ErrClosedPipe))
	if rows, _, err := readAll(file, nameAndAmount...); !errors.Is(err, io.ErrClosedPipe) || slices.Contains(rows, "Al|12|") {
		t.Errorf("%d rows, %v", len(rows), err)
	}
}

func TestWriterKeepsFormulasAsText(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	if err := errors.Join(w.Write("=1+1", "+x", "-2+3", "@a", "\t=b", "-12.50", "a=b", "Doe, Jo"), w.Flush()); err != nil {
		t.Fatal(err)
	}
	if want := "'=1+1,'+x,'-2+3,'@a,'\t=b,-12.50,a=b,\"Doe, Jo\"\n"; out.String() != want {
		t.Errorf("wrote %q", out.String())
	}
}

func FuzzReader(f *testing.F) {
	f.Add("sep=;\nname;amount\n\"a\"\"b\";1\r\n")
	f.Add("name,amount\nAl \"x\",1,2,\n")
	f.Fuzz(func(t *testing.T, file string) {
		rows, lines, err := readAll(strings.NewReader(file), nameAndAmount...)
		again, _, errAgain := readAll(iotest.OneByteReader(strings.NewReader(file)), nameAndAmount...)
		if !slices.IsSorted(lines) || !slices.Equal(rows, again) || fmt.Sprint(err) != fmt.Sprint(errAgain) {
			t.Errorf("%q on %v, %v; byte by byte %q, %v", rows, lines, err, again, errAgain)
		}
	})
}
