// Command up starts LocalStack, deploys Sluice's real stacks to it, and prints the API's address and keys.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"sluice/localstack"
	"sluice/shared/access"
	"sluice/shared/platform/aws"
	"sluice/shared/store"
)

func main() {
	tenants := flag.String("tenants", "", "a `folder` of tenants' files, in place of the stage's own")
	verbose := flag.Bool("verbose", false, "show the CDK's output")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run ./localstack/cmd/up [flags]\nSet %s to deploy to a LocalStack that is already running.\n", localstack.EnvURL)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	release := localstack.Release{Tenants: *tenants}
	if *verbose {
		release.Progress = os.Stderr
	}
	if err := run(release); err != nil {
		fmt.Fprintln(os.Stderr, "up:", err)
		os.Exit(1)
	}
}

func run(release localstack.Release) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	instance, err := localstack.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, instance.Stop()) }()
	if err := instance.Setenv(); err != nil {
		return err
	}

	fmt.Fprintf(os.Stderr, "LocalStack is at %s. Deploying takes a minute, and a few more the first time.\n", instance.URL)
	if err := instance.Deploy(ctx, release); err != nil {
		return err
	}
	stage, err := aws.Find(ctx, localstack.Stage)
	if err != nil {
		return err
	}
	url, err := aws.APIURL(ctx, stage)
	if err != nil {
		return err
	}
	var keys access.Credentials
	if err := access.Bootstrap(ctx, store.New(aws.Platform(stage)), &keys); err != nil {
		return err
	}
	describe(os.Stdout, instance, url, keys)

	if instance.Dir != "" {
		fmt.Fprintf(os.Stderr, "\nLogs are in %s. Ctrl-C stops LocalStack and deletes its data.\n", instance.Dir)
		<-ctx.Done()
	}
	return nil
}

// describe prints what a shell can source.
func describe(out io.Writer, instance *localstack.Instance, url string, keys access.Credentials) {
	fmt.Fprintf(out, "\n# The API\nexport SLUICE_URL=%s\n", url)
	prefix := "export"
	for _, id := range slices.Sorted(maps.Keys(keys.Tenants)) {
		for person, key := range keys.Tenants[id] {
			fmt.Fprintf(out, "%s SLUICE_KEY=%s # %s, person %d\n", prefix, key, id, person+1)
			prefix = "# export"
		}
	}
	fmt.Fprintf(out, "%s SLUICE_KEY=%s # the operator\n", prefix, keys.Operator)

	fmt.Fprintf(out, "\n# For the AWS CLI, and for sluice's commands with --stage %s\n", localstack.Stage)
	fmt.Fprintf(out, "unset AWS_PROFILE AWS_SESSION_TOKEN\nexport %s=%s\n", localstack.EnvURL, instance.URL)
	for _, variable := range instance.Env() {
		fmt.Fprintln(out, "export", variable)
	}
}
