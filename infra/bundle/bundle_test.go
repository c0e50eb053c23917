package bundle_test

import (
	"bytes"
	"debug/elf"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"sluice/infra/bundle"
	"sluice/shared/topology"
)

var functions = []topology.Function{{Name: "one"}, {Name: "two"}}

// module writes a module of two Lambdas to a new folder.
func module(t *testing.T, secondBody string) string {
	t.Helper()
	root := t.TempDir()
	main := func(body string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("//go:build lambda.norpc\n\npackage main\n\nfunc main() { " + body + " }\n")}
	}
	if err := os.CopyFS(root, fstest.MapFS{
		"go.mod":                       {Data: []byte("module example\n")},
		"functions/one/lambda/main.go": main(`println("I am one")`),
		"functions/two/lambda/main.go": main(secondBody),
	}); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestTwoCheckoutsBuildTheSameStaticBinaries(t *testing.T) {
	built := map[string][]byte{}
	for range 2 {
		out, err := bundle.Build(module(t, `println("I am two")`), bundle.Lambda, functions)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range functions {
			binary, err := os.ReadFile(filepath.Join(out, f.Name, "bootstrap"))
			if err != nil {
				t.Fatal(err)
			}
			if earlier, ok := built[f.Name]; ok && !bytes.Equal(binary, earlier) {
				t.Errorf("%s differs between checkouts", f.Name)
			}
			built[f.Name] = binary
		}
	}
	for name, binary := range built {
		file, err := elf.NewFile(bytes.NewReader(binary))
		if err != nil {
			t.Fatal(err)
		}
		if file.Machine != elf.EM_AARCH64 || file.Section(".interp") != nil || !bytes.Contains(binary, []byte("I am "+name)) {
			t.Errorf("%s is not its own static arm64 program", name)
		}
	}
}

func TestACompileErrorIsShown(t *testing.T) {
	if _, err := bundle.Build(module(t, "misspelt()"), bundle.Lambda, functions); err == nil || !strings.Contains(err.Error(), "undefined: misspelt") {
		t.Errorf("got %v", err)
	}
}
