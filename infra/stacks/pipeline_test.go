package stacks_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestThePipelineProvesStagingBeforeProduction(t *testing.T) {
	var got []string
	for _, stage := range released().stacks["sluice-pipeline"].one(t, "CodePipeline::Pipeline").list("Stages") {
		line := stage.text("Name") + ":"
		for _, action := range stage.list("Actions") {
			line += " " + action.text("RunOrder") + "." + strings.TrimSuffix(strings.TrimPrefix(action.text("Name"), "sluice-"), ".Deploy")
			for stageName, account := range map[string]string{"staging": "111111111111", "production": "222222222222"} {
				if strings.HasPrefix(stage.text("Name"), stageName) {
					mentions(t, action.text("Name")+"'s role", action.text("RoleArn"), account)
				}
			}
			if stage.text("Name") == "Approval" {
				action.expect(t, map[string]any{"ActionTypeId/Category": "Approval", "ActionTypeId/Provider": "Manual"})
			}
		}
		got = append(got, line)
	}
	members := strings.TrimPrefix(memberStackOf(t, dev(), "initech"), "sluice-dev-")
	want := []string{
		"Source: 1.Source",
		"Build: 1.TestAndSynth",
		"UpdatePipeline: 1.SelfMutate",
		"Assets: 1.FileAssets",
		"staging: 1.staging-keys 2.staging-data 3.staging-service 4.staging-pool-medium 4.staging-smoke",
		"staging-tenants-1: 1.staging-" + members + " 1.staging-tenant-acme", // the live tenant is left out
		"Smoke: 1.SmokeTransfer",
		"Approval: 1.Approve",
		"production: 1.production-keys 2.production-standby 3.production-data 4.production-service 5.production-pool-medium",
		"production-tenants-1: 1.production-" + members + " 1.production-tenant-acme 1.production-tenant-bank",
	}
	if !slices.Equal(got, want) {
		t.Errorf("stages are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func commandsOf(t *testing.T, step string) (install, build []string) {
	t.Helper()
	for _, project := range released().stacks["sluice-pipeline"].all("CodeBuild::Project") {
		if strings.HasSuffix(project.text("Description"), "/"+step) {
			var spec struct {
				Phases map[string]struct{ Commands []string }
			}
			check(json.Unmarshal([]byte(project.text("Source/BuildSpec")), &spec))
			return spec.Phases["install"].Commands, spec.Phases["build"].Commands
		}
	}
	t.Fatalf("no project runs %s", step)
	return nil, nil
}

func TestThePipelinesCommands(t *testing.T) {
	install, build := commandsOf(t, "TestAndSynth")
	want := []string{"go vet ./...", "go test ./...", "go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...", "cdk synth -c pipeline=true"}
	if !slices.Equal(build, want) {
		t.Errorf("the build runs %q, want %q", build, want)
	}
	_, version, _ := strings.Cut(install[0], "aws-cdk@")
	mentions(t, "the tools that the tests use", string(must(os.ReadFile("../../scripts/tools/package.json"))), `"aws-cdk": "`+version+`"`)

	_, smoke := commandsOf(t, "SmokeTransfer")
	if last := smoke[len(smoke)-1]; last != "AWS_PROFILE=smoke AWS_REGION=us-east-1 ./sluice smoke --stage staging" {
		t.Errorf("the smoke test runs %q", last)
	}
	role := released().stacks["sluice-staging-smoke"].one(t, "IAM::Role", "RoleName", "sluice-staging-smoke")
	runner := released().stacks["sluice-pipeline"].one(t, "IAM::Role", "RoleName", "sluice-pipeline-smoke")
	role.expect(t, map[string]any{
		"AssumeRolePolicyDocument/Statement/0/Condition/ArnEquals/aws:PrincipalArn": "arn:aws:iam::333333333333:role/" + runner.text("RoleName"),
	})
	operator := released().stacks["sluice-staging-service"].one(t, "IAM::ManagedPolicy").text("ManagedPolicyName")
	mentions(t, "the smoke role's policies", role.text("ManagedPolicyArns"), ":policy/"+operator)
}

func TestSynthAsksAWSForNothing(t *testing.T) {
	if lookups := dev().lookups + released().lookups; lookups > 0 {
		t.Errorf("%d values need credentials to look up", lookups)
	}
}

func TestAwsSolutionsRulesPass(t *testing.T) {
	// The rules do not reach the stages inside a pipeline, so production is checked on its own.
	production := synthStage(roster(everyOption, "production", acme, initech), withNag)
	passed := 0
	for _, line := range slices.Concat(dev().nag, production.nag, released().nag) {
		switch {
		case strings.Contains(line, `"Compliant"`):
			passed++
		case line != "" && !strings.HasPrefix(line, "Rule ID") && !strings.Contains(line, `"Suppressed"`):
			t.Error(line)
		}
	}
	if passed == 0 {
		t.Error("cdk-nag checked nothing")
	}
}
