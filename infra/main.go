// Command infra is the CDK app. The CDK's CLI runs it from the repository's root, with these context keys:
//
//	stage     the entry of the stages file to deploy (dev)
//	stages    the stages file (stages.yaml)
//	tenants   the folder of tenants' files (the stage's setting)
//	pipeline  true for the pipeline, which deploys staging and production
package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"sluice/infra/bundle"
	"sluice/infra/stacks"
	"sluice/infra/stage"
	"sluice/shared/topology"
	"sluice/tenants"
)

func main() {
	if err := synth(); err != nil {
		fmt.Fprintln(os.Stderr, "sluice:", err)
		os.Exit(1)
	}
}

func synth() error {
	defer jsii.Close()
	app := stacks.NewApp(awscdk.AppProps{})
	file, err := stage.Load(cmp.Or(option(app, "stages"), "stages.yaml"))
	if err != nil {
		return err
	}
	add := addStage
	if option(app, "pipeline") == "true" {
		add = addPipeline
	}
	if err := add(app, file); err != nil {
		return err
	}
	app.Synth(nil)
	return nil
}

func addStage(app awscdk.App, file *stage.File) error {
	roster, err := loadRoster(app, file, cmp.Or(option(app, "stage"), "dev"))
	if err != nil {
		return err
	}
	target := bundle.Lambda
	if roster.LocalStack {
		target = bundle.Host
		roster.LocalStackURL = cmp.Or(os.Getenv("AWS_ENDPOINT_URL"), "http://127.0.0.1:4566")
	}
	binaries, err := bundle.Build(".", target, topology.Functions)
	if err != nil {
		return err
	}
	stacks.AddStage(app, roster, binaries)
	return nil
}

func addPipeline(app awscdk.App, file *stage.File) error {
	settings, err := file.PipelineSettings()
	if err != nil {
		return err
	}
	staging, err := loadRoster(app, file, stage.Staging)
	if err != nil {
		return err
	}
	production, err := loadRoster(app, file, stage.Production)
	if err != nil {
		return err
	}
	binaries, err := bundle.Build(".", bundle.Lambda, topology.Functions)
	if err != nil {
		return err
	}
	stacks.AddPipeline(app, settings, staging, production, binaries)
	return nil
}

func loadRoster(app awscdk.App, file *stage.File, name string) (*stage.Roster, error) {
	settings, err := file.Stage(name)
	if err != nil {
		return nil, err
	}
	all, err := tenants.LoadDir(cmp.Or(option(app, "tenants"), settings.Tenants))
	if err != nil {
		return nil, err
	}
	return settings.Admit(all)
}

func option(app awscdk.App, key string) string {
	if value := app.Node().TryGetContext(&key); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}
