package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// show prints value as JSON for scripts, or else the rows as a table for people.
func (t *terminal) show(value any, rows ...[]string) error {
	if t.json {
		encoder := json.NewEncoder(t.out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	return table.Flush()
}

// showList prints a list, with a row for each item under a heading of space-separated names.
func showList[T any](t *terminal, items []T, heading string, row func(T) []string) error {
	if len(items) == 0 {
		return t.show([]T{}, []string{"None."})
	}
	rows := [][]string{strings.Fields(heading)}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return t.show(items, rows...)
}

// filled keeps the rows of a label and a value that have the value.
func filled(rows [][]string) [][]string {
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}

// printable keeps users' text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

func when(moment time.Time) string { return moment.Local().Format(time.DateTime) }
