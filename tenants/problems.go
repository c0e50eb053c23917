package tenants

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml/ast"

	"sluice/shared/tenant"
)

// maxReported keeps the error for a file of another kind altogether to one screen.
const maxReported = 30

// file is one tenant's file as it is read. A path names a value in it, as in limits[0].daily.
type file struct {
	name     string
	settings tenant.Settings
	lines    map[string]int        // of every path that the file has
	aliases  map[ast.Node]ast.Node // what each alias stands for
	faulty   map[string]bool       // paths already reported, of which more would be noise
	problems []problem
}

type problem struct {
	line int // 0 for the file as a whole
	text string
}

func newFile(name string) *file {
	return &file{name: name, lines: map[string]int{}, aliases: map[ast.Node]ast.Node{}, faulty: map[string]bool{}}
}

func (f *file) has(path string) bool { return f.lines[path] != 0 }

// report notes a problem on the path's line or, for a missing key, on the line of what should contain it.
func (f *file) report(path, format string, args ...any) {
	line := 0
	for outer := path; ; outer = outer[:max(0, strings.LastIndexAny(outer, ".["))] {
		if f.faulty[outer] {
			return
		}
		line = cmp.Or(line, f.lines[outer])
		if outer == "" {
			break
		}
	}
	f.faulty[path] = true
	f.reportLine(line, "%s: %s", cmp.Or(path, "the file"), fmt.Sprintf(format, args...))
}

func (f *file) reportLine(line int, format string, args ...any) {
	f.problems = append(f.problems, problem{line, fmt.Sprintf(format, args...)})
}

func (f *file) result() (*tenant.Settings, error) {
	if len(f.problems) == 0 {
		settings := f.settings // a copy, so that the syntax tree can be collected
		if err := settings.Complete(); err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
		return &settings, nil
	}
	slices.SortStableFunc(f.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var failures []error
	for _, p := range f.problems[:min(len(f.problems), maxReported)] {
		where := f.name
		if p.line > 0 {
			where = fmt.Sprintf("%s:%d", f.name, p.line)
		}
		failures = append(failures, fmt.Errorf("%s: %s", where, p.text))
	}
	if len(f.problems) > maxReported {
		failures = append(failures, fmt.Errorf("%s: more problems follow: fix these first", f.name))
	}
	return nil, errors.Join(failures...)
}

// suggest gives the fix for a word that is not among the known ones.
func suggest(word string, known []string) string {
	fix := "use one of " + strings.Join(known, ", ")
	closest, distance := "", min(3, len(word)/3+1)+1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), candidate); d < distance {
			closest, distance = candidate, d
		}
	}
	if closest == "" {
		return fix
	}
	return fmt.Sprintf("did you mean %q? Otherwise %s", closest, fix)
}
