// Command screening-eval measures the sanctions matcher on a labelled file of names.
//
//	go run ./tests/screening-eval -lists DIR -names FILE.csv [-half tuning] [-speed]
//
// The file has the columns query, expect (hit or clear), uid and kind.
package main

import (
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sluice/shared/screening"
	"sluice/shared/screening/lists"
	"sluice/shared/sheet"
)

const (
	tuning   = "tuning"
	heldBack = "held-back"
)

type sample struct{ query, expect, uid, kind string }

// half splits by listed party, so that no party's spellings fall on both sides.
func (s sample) half() string {
	key := s.uid
	if key == "" {
		key = s.query
	}
	if crc32.ChecksumIEEE([]byte(key))%2 == 0 {
		return tuning
	}
	return heldBack
}

func main() {
	log.SetFlags(0)
	listDir := flag.String("lists", "", "folder of sanctions lists")
	nameFile := flag.String("names", "", "labelled names, as CSV")
	only := flag.String("half", "", "report on this half alone (tuning or held-back), and print its mistakes")
	speed := flag.Bool("speed", false, "measure speed and memory instead, also at ten times the lists")
	flag.Parse()
	if *listDir == "" || *nameFile == "" || !slices.Contains([]string{"", tuning, heldBack}, *only) {
		flag.Usage()
		os.Exit(2)
	}
	entries, err := lists.LoadDir(*listDir)
	if err != nil {
		log.Fatal(err)
	}
	samples, err := readSamples(*nameFile)
	if err != nil {
		log.Fatalf("%s: %v", *nameFile, err)
	}
	if !*speed {
		reportAccuracy(screening.Build(entries), samples, *only)
	} else if err := reportSpeed(entries, samples); err != nil {
		log.Fatal(err)
	}
}

func readSamples(path string) (samples []sample, _ error) {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	reader, err := sheet.NewReader(file,
		sheet.Column{Name: "query"}, sheet.Column{Name: "expect"}, sheet.Column{Name: "uid"}, sheet.Column{Name: "kind"})
	if err != nil {
		return nil, err
	}
	for {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) && len(samples) > 0 {
			return samples, nil
		} else if err != nil {
			return nil, err
		}
		s := sample{row.Cells[0], row.Cells[1], row.Cells[2], row.Cells[3]}
		if s.expect != "hit" && s.expect != "clear" {
			return nil, fmt.Errorf("line %d: expect is %q, not hit or clear", row.Line, s.expect)
		}
		samples = append(samples, s)
	}
}

// tally counts, of some samples, the hits whose best match is the right entry, or the clears that alert.
type tally struct{ count, of int }

func (t tally) String() string {
	if t.of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d (%.1f%%)", t.count, t.of, 100*float64(t.count)/float64(t.of))
}

func reportAccuracy(ix *screening.Index, samples []sample, only string) {
	table := map[string]map[string]tally{}
	for _, s := range samples {
		if only != "" && s.half() != only {
			continue
		}
		best, _ := ix.Best(screening.Party{Name: s.query})
		counted := len(ix.Screen(screening.Party{Name: s.query})) > 0 && (s.expect == "clear" || best.UID == s.uid)
		if only != "" && counted == (s.expect == "clear") {
			fmt.Printf("%s %s %s: %q best %s %q %.3f\n", s.expect, s.kind, s.uid, s.query, best.UID, best.Alias, best.Score)
		}
		for _, row := range []string{s.expect + " " + s.kind, s.expect + " (all)"} {
			if table[row] == nil {
				table[row] = map[string]tally{}
			}
			for _, column := range []string{s.half(), "both"} {
				t := table[row][column]
				if t.of++; counted {
					t.count++
				}
				table[row][column] = t
			}
		}
	}
	fmt.Println("Entries:", ix.Counts(), "- hits found with the right uid, and clears that alert:")
	fmt.Printf("| Kind | %s | %s | both |\n|---|---|---|---|\n", tuning, heldBack)
	for _, row := range slices.Sorted(maps.Keys(table)) {
		fmt.Printf("| %s | %v | %v | %v |\n", row, table[row][tuning], table[row][heldBack], table[row]["both"])
	}
}
