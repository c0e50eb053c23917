// Command planted shows that the simulation catches bugs. It compiles the simulation with one wrong edit at a time,
// laid over the source by go's -overlay, and fails unless the auditor objects. Run it from the repository's root:
//
//	go run ./tests/sim/planted [NAME...]
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	names, missed := os.Args[1:], false
	for _, name := range names {
		if !slices.ContainsFunc(bugs, func(b bug) bool { return b.name == name }) {
			fmt.Fprintf(os.Stderr, "no bug is named %q: see tests/sim/planted/bugs.go\n", name)
			os.Exit(2)
		}
	}
	for _, b := range bugs {
		if len(names) > 0 && !slices.Contains(names, b.name) {
			continue
		}
		finding, err := b.hunt()
		if err != nil {
			finding, missed = "NOT CAUGHT: "+err.Error(), true
		}
		fmt.Printf("%-30s %s\n", b.name, finding)
	}
	if missed {
		os.Exit(1)
	}
}

// planted returns the file with the bug in it.
func (b bug) planted(root string) ([]byte, error) {
	source, err := os.ReadFile(filepath.Join(root, b.file))
	if err != nil {
		return nil, err
	} else if n := strings.Count(string(source), b.right); n != 1 {
		return nil, fmt.Errorf("%s holds %q %d times, not once", b.file, b.right, n)
	}
	return []byte(strings.Replace(string(source), b.right, b.wrong, 1)), nil
}

// violation matches only the auditor's report, so neither a build error nor a panic counts as a catch.
var violation = regexp.MustCompile(`--- FAIL: TestSeeds/seed_(\d+) .*\n.*: at \S+: (.*)`)

func (b bug) hunt() (string, error) {
	source, err := b.planted(".")
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "planted")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is only litter
	file, overlay := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
	mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{b.file: file}})
	if err = errors.Join(err, os.WriteFile(file, source, 0o600), os.WriteFile(overlay, mapping, 0o600)); err != nil {
		return "", err
	}
	output, _ := exec.Command("go", "test", "./tests/sim", "-overlay", overlay, "-vet=off", "-failfast", "-run", "TestSeeds").CombinedOutput()
	found := violation.FindSubmatch(output)
	if found == nil {
		return "", fmt.Errorf("%.2000s", output)
	}
	return fmt.Sprintf("seed %s: %s", found[1], found[2]), nil
}
