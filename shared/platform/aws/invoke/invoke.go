// Package invoke runs a handler as a Lambda function. It links no service's client; a main names those it needs.
package invoke

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"sluice/shared/platform/aws/deployment"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/topology"
)

// margin is what is left of an invocation when its handler's context ends: time to say what was done.
const margin = 2 * time.Second

// Function is one Lambda process.
type Function struct {
	Platform port.Platform
	Stage    names.Stage

	entry   topology.Function
	metrics *metrics
}

// New makes the named function's platform from its environment, with no network call.
// It ends the process if the environment is incomplete, which fails the Lambda's initialisation.
func New(name string, adapters ...deployment.Adapter) *Function {
	f, err := fromEnvironment(name, os.Stdout, adapters)
	if err != nil {
		fmt.Fprintln(os.Stderr, name+":", err)
		os.Exit(1)
	}
	slog.SetDefault(f.Platform.Logger)
	return f
}

// fromEnvironment does without the SDK's config loader: Lambda puts the region, and credentials
// that last as long as the process, in variables.
func fromEnvironment(name string, out io.Writer, adapters []deployment.Adapter) (*Function, error) {
	var missing error
	required := func(variable string) string {
		value := os.Getenv(variable)
		if value == "" {
			missing = errors.Join(missing, fmt.Errorf("%s is not set", variable))
		}
		return value
	}
	credentials := aws.Credentials{
		AccessKeyID:     required("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: required("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    os.Getenv("AWS_SESSION_TOKEN"),
	}
	d := deployment.Deployment{
		Config: aws.Config{
			Region:      required("AWS_REGION"),
			Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil }),
			AppID:       "sluice-" + name, // in each request's User-Agent, and so in CloudTrail
		},
		Stage:   names.Stage(required(names.EnvStage)),
		Account: required(names.EnvAccount),
		DAX:     os.Getenv(names.EnvDAX),
	}
	if missing != nil {
		return nil, missing
	}
	if endpoint := os.Getenv("AWS_ENDPOINT_URL"); endpoint != "" {
		d.Config.BaseEndpoint = &endpoint
	}
	return In(d, name, out, adapters...), nil
}

// In makes the named function's process in a deployment, with its log and metrics going to out.
func In(d deployment.Deployment, name string, out io.Writer, adapters ...deployment.Adapter) *Function {
	d.Uses, d.Logger = topology.Named(name).Uses, slog.New(slog.NewJSONHandler(out, nil)).With("function", name)
	f := &Function{Platform: d.Platform(adapters...), Stage: d.Stage, entry: topology.Named(name), metrics: newMetrics(d.Stage, out)}
	f.Platform.Metrics = f.metrics
	return f
}

// Serve handles events until Lambda ends the process.
func Serve[Event, Response any](f *Function, handle func(context.Context, Event) (Response, error)) {
	lambda.StartHandlerFunc(Invocation(f, handle))
}

// Invocation gives handle a deadline ahead of Lambda's, and writes the metrics before the process is frozen.
func Invocation[Event, Response any](f *Function, handle func(context.Context, Event) (Response, error)) func(context.Context, Event) (Response, error) {
	return func(ctx context.Context, event Event) (Response, error) {
		defer f.metrics.flush()
		if deadline, ok := ctx.Deadline(); ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, deadline.Add(-margin))
			defer cancel()
		}
		return handle(ctx, event)
	}
}
