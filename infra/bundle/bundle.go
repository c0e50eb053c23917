// Package bundle compiles the Lambdas, without Docker, to the same bytes on any machine with the same Go.
package bundle

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/shared/topology"
)

// Target is the system that the binaries run on.
type Target struct {
	OS, Arch string
	// reproducible builds share no compiled packages with ordinary ones, which costs a minute when the cache is cold.
	reproducible bool
}

// Lambda is AWS's target. Host is LocalStack's, which runs functions as processes of this machine.
var (
	Lambda = Target{"linux", "arm64", true}
	Host   = Target{runtime.GOOS, runtime.GOARCH, false}
)

// Build compiles functions/NAME/lambda of the module at root, and returns the folder that holds each
// NAME/bootstrap. The folder outlives the call, so that Go links only what has changed.
func Build(root string, target Target, functions []topology.Function) (string, error) {
	out, err := filepath.Abs(filepath.Join(root, "dist", "lambda", target.OS+"-"+target.Arch))
	if err != nil {
		return "", err
	}
	mains := make([]string, len(functions))
	for i, f := range functions {
		mains[i] = "./functions/" + f.Name + "/lambda"
	}
	// One call compiles every package once. It cannot link them too, since each main's folder has the same name.
	if err := goBuild(root, target, append([]string{"-o", os.DevNull}, mains...)...); err != nil {
		return "", err
	}
	var links errgroup.Group
	links.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range functions {
		links.Go(func() error { return goBuild(root, target, "-o", filepath.Join(out, f.Name, "bootstrap"), mains[i]) })
	}
	return out, links.Wait()
}

var flags = []string{"build", "-buildvcs=false", "-tags=lambda.norpc", "-ldflags=-s -w"}

func goBuild(root string, target Target, args ...string) error {
	env := append(os.Environ(), "GOOS="+target.OS, "GOARCH="+target.Arch)
	if target.reproducible {
		args, env = append([]string{"-trimpath"}, args...), append(env, "CGO_ENABLED=0")
	}
	cmd := exec.Command("go", slices.Concat(flags, args)...) //nolint:gosec // the arguments come from the topology
	cmd.Dir, cmd.Env = root, env
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the Lambdas: %w\n%s", err, output)
	}
	return nil
}
