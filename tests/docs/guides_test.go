// Package docs runs the guides as a reader would.
package docs

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice/tests/harness"
)

const root = "../.."

// blocks joins a page's code blocks of one language.
func blocks(page []byte, language string) string {
	var joined strings.Builder
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllSubmatch(page, -1) {
		joined.Write(block[1])
	}
	return joined.String()
}

// onFreePorts moves a script off its fixed ports, which something else may hold.
func onFreePorts(t *testing.T, script string) string {
	var pairs []string
	for _, port := range []string{":8080", ":9000", ":9443"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		harness.Must(t, err)
		defer listener.Close()
		pairs = append(pairs, port, ":"+strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return strings.NewReplacer(pairs...).Replace(script)
}

// inOrder checks that text has each line of want, in order and whatever the spacing. An ellipsis stands for anything.
func inOrder(t *testing.T, want, text string) {
	t.Helper()
	rest := strings.Join(strings.Fields(text), " ")
	for line := range strings.Lines(strings.ReplaceAll(want, "// ...", "")) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")), "…", `\S*`)
		found := regexp.MustCompile(pattern).FindStringIndex(rest)
		if found == nil {
			t.Fatalf("%q is missing from:\n%s", line, text)
		}
		rest = rest[found[1]:]
	}
}

// The sh blocks of each page must succeed as one script, and print its text blocks.
func TestTheGuidesRun(t *testing.T) {
	binary := harness.Build(t)
	for _, name := range []string{"quickstart.md", "go-live.md"} {
		t.Run(name, func(t *testing.T) {
			page, err := os.ReadFile(filepath.Join(root, "docs", name))
			harness.Must(t, err)
			script, expected := onFreePorts(t, blocks(page, "sh")), blocks(page, "text")
			if script == "" || expected == "" {
				t.Fatal("the page has no commands, or does not say what they print")
			}
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			defer cancel()
			// A file, since a server that a failed script leaves behind would hold a pipe open.
			output, err := os.Create(filepath.Join(t.TempDir(), "output"))
			harness.Must(t, err)
			defer output.Close()
			shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
			shell.Dir, shell.Stdout, shell.Stderr, shell.SysProcAttr = root, output, output, &syscall.SysProcAttr{Setpgid: true}
			shell.Env = append(os.Environ(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "TMPDIR="+t.TempDir(), "SLUICE_TENANT=", "NO_PROXY=127.0.0.1")
			harness.Must(t, shell.Start())
			failure := shell.Wait()
			if failure != nil {
				_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // the script's own servers, if any are left
			}
			printed, err := os.ReadFile(output.Name())
			if failure != nil || err != nil {
				t.Fatalf("%v %v\n%s", failure, err, printed)
			}
			inOrder(t, expected, string(printed))
		})
	}
}

func TestTheQuickstartQuotesTheExample(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(root, "docs/quickstart.md"))
	harness.Must(t, err)
	example, err := os.ReadFile(filepath.Join(root, "client/example/main.go"))
	harness.Must(t, err)
	inOrder(t, "func pay(\n"+blocks(page, "go"), string(example))
}
