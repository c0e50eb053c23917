//go:build localstack

// Package aws_test runs the synthesized stacks and the real Lambda binaries on LocalStack.
// Its tests share one deployment, `stage`, and use accounts of their own.
package aws_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"sluice/localstack"
	"sluice/shared/access"
	"sluice/shared/platform/aws"
	"sluice/shared/platform/aws/deployment"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/tests/e2e"
)

// stage is the deployment that TestMain makes.
var stage struct {
	e2e.Target                      // its API; stage.Session(t, "acme") is a client
	localStack *localstack.Instance // its emulator
	deployment deployment.Deployment
	store      *store.Store // its ports, with an operator's access
	tenants    string       // a copy of tenants/, which a test may change before it calls deploy
	bank       *e2e.Bank    // the gateway, ledger and checks of one more tenant
}

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	// The tests mostly wait, so more run at once than there are cores. A flag on the command line still wins.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return err
	}
	flag.Parse()

	ctx := context.Background()
	if stage.localStack, err = localstack.Start(ctx); err != nil {
		return err
	}
	if stage.tenants, err = os.MkdirTemp("", "sluice-tenants-"); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			fmt.Fprintln(os.Stderr, stage.localStack.Logs())
		}
		err = errors.Join(err, stage.localStack.Stop(), os.RemoveAll(stage.tenants))
	}()
	if err := errors.Join(stage.localStack.Setenv(), os.CopyFS(stage.tenants, os.DirFS("../../tenants"))); err != nil {
		return err
	}
	stage.bank = e2e.NewBank("bank", tenant.ISO20022)
	defer stage.bank.Close()
	if err := os.WriteFile(filepath.Join(stage.tenants, "bank.yaml"), []byte(stage.bank.TenantFile()), 0o600); err != nil {
		return err
	}
	if err := deploy(ctx, nil); err != nil {
		return err
	}

	if m.Run() != 0 {
		err = errors.New("tests failed")
	}
	// Last, so that it covers the calls that any test caused.
	return errors.Join(err, checkPermissions(ctx))
}

// deploy deploys stage.tenants, and issues keys to any sandbox that has none. A test that calls it must not be parallel.
func deploy(ctx context.Context, synthesized func()) (err error) {
	if err := stage.localStack.Deploy(ctx, localstack.Release{Tenants: stage.tenants, Synthesized: synthesized}); err != nil {
		return err
	}
	if stage.deployment, err = aws.Find(ctx, localstack.Stage); err != nil {
		return err
	}
	if stage.URL, err = aws.APIURL(ctx, stage.deployment); err != nil {
		return err
	}
	stage.Emulated, stage.store = true, store.New(aws.Platform(stage.deployment))
	return access.Bootstrap(ctx, stage.store, &stage.Credentials)
}
