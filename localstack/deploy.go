package localstack

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// Stage is the entry of stages.yaml that Deploy deploys.
const Stage = "local"

// Release says what to deploy.
type Release struct {
	Tenants     string    // a folder of tenants' files; empty means the stage's own
	Progress    io.Writer // receives the CDK's output; if nil, that appears only in an error
	Synthesized func()    // if set, is called between building the release and deploying it
}

// Deploy runs the real `cdk synth`, `cdk bootstrap` and `cdk deploy --all`.
func (in *Instance) Deploy(ctx context.Context, release Release) error {
	tenants, progress := release.Tenants, cmp.Or(release.Progress, io.Discard)
	if err := in.project.installTools(ctx); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "sluice-cdk-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	assembly := filepath.Join(scratch, "cdk.out")
	synth := []string{"synth", "--quiet", "--output", assembly, "--context", "stage=" + Stage}
	if tenants != "" {
		if tenants, err = filepath.Abs(tenants); err != nil {
			return err
		}
		synth = append(synth, "--context", "tenants="+tenants)
	}

	prepare, prepareCtx := errgroup.WithContext(ctx)
	prepare.Go(func() error { return in.cdk(prepareCtx, in.project.root, progress, synth...) })
	if !in.bootstrapped {
		// Away from cdk.json, bootstrap does not run the app a second time.
		prepare.Go(func() error { return in.cdk(prepareCtx, scratch, io.Discard, "bootstrap", "aws://"+Account+"/"+Region) })
	}
	if err := prepare.Wait(); err != nil {
		return err
	}
	in.bootstrapped = true
	if release.Synthesized != nil {
		release.Synthesized()
	}
	return in.cdk(ctx, scratch, progress, "deploy", "--all", "--app", assembly, "--require-approval=never", "--concurrency=4")
}

func (in *Instance) cdk(ctx context.Context, dir string, progress io.Writer, args ...string) error {
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(in.project.tools, "bin/cdk"), append(args, "--no-notices")...) //nolint:gosec // the project's own tool
	cmd.Dir, cmd.Env = dir, append(in.Environ(), "JSII_SILENCE_WARNING_DEPRECATED_NODE_VERSION=true")
	cmd.Stdout = io.MultiWriter(&output, progress)
	cmd.Stderr = cmd.Stdout
	if err := cmd.Run(); err != nil {
		const tailBytes = 5000
		return fmt.Errorf("cdk %s: %w\n%s", args[0], err, output.Bytes()[max(0, output.Len()-tailBytes):])
	}
	return nil
}
