package localstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// project locates the checkout and the folder that scripts/install-tools fills.
type project struct{ root, tools string }

func findProject(ctx context.Context) (project, error) {
	goMod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return project{}, fmt.Errorf("go env GOMOD: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	if _, err := os.Stat(filepath.Join(root, "localstack/plugins")); err != nil {
		return project{}, errors.New("run this inside a checkout of Sluice")
	}
	tools := cmp.Or(os.Getenv("SLUICE_TOOLS"), ".tools")
	if !filepath.IsAbs(tools) {
		tools = filepath.Join(root, tools)
	}
	return project{root: root, tools: tools}, nil
}

func (p project) installTools(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "scripts/install-tools", "localstack")
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.root, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("scripts/install-tools: %w", err)
	}
	return nil
}
