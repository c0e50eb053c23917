package stacks

import (
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscodebuild"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscodepipeline"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/pipelines"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
)

const (
	pipelineName = "sluice-pipeline"
	// smokeRunner is the role, in the pipeline's account, that runs the smoke test.
	smokeRunner = pipelineName + "-smoke"

	cdkVersion  = "2.1149.0"
	govulncheck = "golang.org/x/vuln/cmd/govulncheck@v1.11.0"

	// waveSize keeps a wave within the 15 control calls a second that Lambda allows an account.
	// Waves grow past it rather than outnumber maxWaves, since a pipeline holds 50 stages.
	waveSize = 10
	maxWaves = 20
)

// AddPipeline adds a pipeline that tests each commit, deploys it to staging, sends a transfer through it,
// and after approval deploys it to production.
func AddPipeline(app awscdk.App, settings stage.Pipeline, staging, production *stage.Roster, binaries string) {
	stack := awscdk.NewStack(app, str(pipelineName), &awscdk.StackProps{
		Description: str("Sluice: the release pipeline"),
		Env:         &awscdk.Environment{Account: &settings.Account, Region: &settings.Region},
		// With many tenants, indentation alone would pass CloudFormation's 1 MB.
		SuppressTemplateIndentation: yes,
	})
	source := pipelines.CodePipelineSource_Connection(&settings.Repository, &settings.Branch,
		&pipelines.ConnectionSourceOptions{ConnectionArn: &settings.ConnectionARN, ActionName: str("Source")})

	line := pipelines.NewCodePipeline(stack, str("Pipeline"), &pipelines.CodePipelineProps{
		PipelineName:            str(pipelineName),
		PipelineType:            awscodepipeline.PipelineType_V2,
		Synth:                   testAndSynth(source),
		CliVersion:              str(cdkVersion),
		CrossAccountKeys:        yes,
		EnableKeyRotation:       yes,
		PublishAssetsInParallel: no, // one project, rather than one for each Lambda
		UseChangeSets:           no, // one action a stack, rather than two
		CodeBuildDefaults: &pipelines.CodeBuildOptions{
			BuildEnvironment: &awscodebuild.BuildEnvironment{
				BuildImage: awscodebuild.LinuxBuildImage_STANDARD_7_0(), ComputeType: awscodebuild.ComputeType_MEDIUM,
			},
			Timeout: duration(time.Hour),
			PartialBuildSpec: awscodebuild.BuildSpec_FromObject(&map[string]any{
				// The image's Go fetches the version that go.mod names.
				"env":    map[string]any{"variables": map[string]any{"GOTOOLCHAIN": "auto"}},
				"phases": map[string]any{"install": map[string]any{"runtime-versions": map[string]any{"nodejs": 22}}},
			}),
		},
	})

	shared := newRelease(stack, staging, "")
	after(newSmokeRole(shared, staging.Settings, settings.Account), addPlatform(shared, staging, binaries))
	line.AddStage(shared, nil)
	addWaves(line, stack, staging)
	line.AddWave(str("Smoke"), &pipelines.WaveOptions{Post: &[]pipelines.Step{smokeTest(stack, source, staging.Settings)}})

	line.AddWave(str("Approval"), &pipelines.WaveOptions{Post: &[]pipelines.Step{
		pipelines.NewManualApprovalStep(str("Approve"), &pipelines.ManualApprovalStepProps{
			Comment: str("Staging has settled a smoke transfer. Release to production?"),
		}),
	}})
	shared = newRelease(stack, production, "")
	addPlatform(shared, production, binaries)
	line.AddStage(shared, nil)
	addWaves(line, stack, production)

	line.BuildPipeline()
	suppressLint(stack, repeatedDependency, joinedRoleARN)
	suppress(stack, "IAM5", "CDK Pipelines generates these policies: they cover its own artifacts and logs, and the bootstrap roles.")
	// The pipeline's dependencies are the stacks that the CDK adds to hold its artifacts in other regions.
	for _, holder := range append(*stack.Dependencies(), stack) {
		suppress(holder, "S1", "The artifact bucket holds only build output, which the pipeline alone can read.")
	}
}

func testAndSynth(source pipelines.IFileSetProducer) pipelines.ShellStep {
	return pipelines.NewShellStep(str("TestAndSynth"), &pipelines.ShellStepProps{
		Input:           source,
		InstallCommands: strs("npm install --global aws-cdk@" + cdkVersion),
		Commands:        strs("go vet ./...", "go test ./...", "go run "+govulncheck+" ./...", "cdk synth -c pipeline=true"),
	})
}

func newRelease(scope constructs.Construct, roster *stage.Roster, suffix string) awscdk.Stage {
	return awscdk.NewStage(scope, str(string(roster.Name)+suffix), &awscdk.StageProps{Env: environment(roster.Settings)})
}

// addPlatform adds all that tenants' stacks rely on, and returns the service stack.
func addPlatform(scope constructs.Construct, roster *stage.Roster, binaries string) awscdk.Stack {
	service := addShared(scope, roster.Settings, binaries)
	addPools(scope, roster, service)
	return service
}

func addWaves(line pipelines.CodePipeline, scope constructs.Construct, roster *stage.Roster) {
	all := tenantStacks(roster)
	number := 0
	for stacks := range slices.Chunk(all, max(waveSize, (len(all)+maxWaves-1)/maxWaves)) {
		number++
		wave := newRelease(scope, roster, fmt.Sprint("-tenants-", number))
		for _, add := range stacks {
			add(wave)
		}
		line.AddStage(wave, nil)
	}
}

func smokeRoleName(s stage.Settings) string { return s.Name.Prefix() + "smoke" }

// newSmokeRole lets the pipeline's smoke test, and nothing else in its account, act as the stage's operator.
func newSmokeRole(scope constructs.Construct, s stage.Settings, pipelineAccount string) awscdk.Stack {
	stack := newStack(scope, s, "smoke", "the role of the pipeline's smoke test", false)
	runner := "arn:" + partition() + ":iam::" + pipelineAccount + ":role/" + smokeRunner
	awsiam.NewRole(stack, str("Role"), &awsiam.RoleProps{
		RoleName: str(smokeRoleName(s)),
		AssumedBy: awsiam.NewAccountPrincipal(pipelineAccount).
			WithConditions(&map[string]any{"ArnEquals": map[string]any{"aws:PrincipalArn": runner}}),
		ManagedPolicies: &[]awsiam.IManagedPolicy{
			awsiam.ManagedPolicy_FromManagedPolicyName(stack, str("Operator"), str(operatorPolicyName(s))),
		},
	})
	return stack
}

func smokeTest(scope constructs.Construct, source pipelines.IFileSetProducer, s stage.Settings) pipelines.Step {
	role := "arn:" + partition() + ":iam::" + s.Account + ":role/" + smokeRoleName(s)
	return pipelines.NewCodeBuildStep(str("SmokeTransfer"), &pipelines.CodeBuildStepProps{
		Input: source,
		Env:   &map[string]*string{"SMOKE_ROLE": &role},
		Commands: strs(
			"go build -o sluice ./cmd/sluice",
			`aws configure set profile.smoke.role_arn "$SMOKE_ROLE"`,
			"aws configure set profile.smoke.credential_source EcsContainer",
			fmt.Sprintf("AWS_PROFILE=smoke AWS_REGION=%s ./sluice smoke --stage %s", s.Region, s.Name),
		),
		Role:                 awsiam.NewRole(scope, str("SmokeRunner"), &awsiam.RoleProps{RoleName: str(smokeRunner), AssumedBy: servicePrincipal("codebuild")}),
		RolePolicyStatements: statements([]grant{allow(role, "sts:AssumeRole")}),
	})
}
