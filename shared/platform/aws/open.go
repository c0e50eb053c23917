// Package aws opens a deployed stage from outside it, for the operator's commands.
// Its subpackages are the adapters, one for each service.
package aws

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"sluice/shared/platform/aws/bucket"
	"sluice/shared/platform/aws/calls"
	"sluice/shared/platform/aws/deployment"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/masterkey"
	"sluice/shared/platform/aws/names"
	"sluice/shared/platform/aws/queue"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/platform/aws/stream"
	"sluice/shared/port"
)

// Open returns every port of a stage, using the caller's own AWS profile or environment.
// Its reads are never cached: DAX is reachable only from the stage's network.
func Open(ctx context.Context, stage string) (port.Platform, error) {
	d, err := Find(ctx, stage)
	if err != nil {
		return port.Platform{}, err
	}
	return Platform(d), nil
}

// Platform returns every port of a deployment.
func Platform(d deployment.Deployment) port.Platform {
	return d.Platform(dynamo.Attach, stream.Attach, queue.Attach, bucket.Attach, masterkey.Attach, settings.Attach)
}

// Find looks for a stage in the caller's account and region.
func Find(ctx context.Context, stage string) (deployment.Deployment, error) {
	d := deployment.Deployment{Uses: deployment.Everything, Logger: slog.Default()}
	var err error
	if d.Stage, err = names.ParseStage(stage); err != nil {
		return d, err
	}
	if d.Config, err = config.LoadDefaultConfig(ctx); err != nil {
		return d, fmt.Errorf("read the AWS configuration: %w", err)
	}
	if d.Config.Region == "" {
		return d, errors.New("no AWS region is set: set AWS_REGION, or AWS_PROFILE to a profile that has one")
	}
	d.Config = calls.Tuned(d.Config)
	caller, err := sts.NewFromConfig(d.Config).GetCallerIdentity(ctx, nil)
	if err != nil {
		return d, fmt.Errorf("sign in to AWS (set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY): %w", err)
	}
	d.Account = *caller.Account

	_, err = d.Platform(dynamo.Attach).Table.Get(ctx, port.Consistent, port.Key{Partition: "any", Sort: "any"})
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		err = fmt.Errorf("stage %s is not deployed in account %s, region %s", stage, d.Account, d.Config.Region)
	}
	return d, err
}

// APIURL returns the base URL of a deployment's API.
func APIURL(ctx context.Context, d deployment.Deployment) (string, error) {
	out, err := ssm.NewFromConfig(d.Config).GetParameter(ctx, &ssm.GetParameterInput{Name: new(d.Stage.APIURLParameter())})
	if err != nil {
		return "", fmt.Errorf("find the API of stage %s: %w", d.Stage, err)
	}
	return *out.Parameter.Value, nil
}
