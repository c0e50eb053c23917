//go:build localstack

package aws_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/kms"

	"sluice/localstack"
	"sluice/shared/saga"
	"sluice/shared/topology"
	"sluice/tests/e2e"
)

// checkPermissions holds every call that a function has made against that function's deployed policy.
func checkPermissions(ctx context.Context) error {
	usage, err := usageOfFunctions(ctx)
	wholeSuite := flag.Lookup("test.run").Value.String()+flag.Lookup("test.skip").Value.String() == ""
	for function, used := range usage {
		if wholeSuite && len(used.Calls) == 0 {
			err = errors.Join(err, fmt.Errorf("no test makes the %s function call AWS, so its policy is unchecked", function))
		}
		for _, call := range used.Denied() {
			err = errors.Join(err, fmt.Errorf("AWS would refuse the %s function %+v: see Uses in shared/topology", function, call))
		}
	}
	return err
}

// keyUses are the calls that a service makes to the storage key in its caller's name.
var keyUses = map[string]string{
	"dynamodb:":    "kms:Decrypt",
	"kinesis:Put":  "kms:GenerateDataKey",
	"kinesis:Get":  "kms:Decrypt",
	"s3:PutObject": "kms:GenerateDataKey",
	"s3:GetObject": "kms:Decrypt",
}

// usageOfFunctions adds those to the calls that LocalStack saw, by the functions' names in the topology.
func usageOfFunctions(ctx context.Context) (map[string]localstack.Usage, error) {
	recorded, err := stage.localStack.Usage(ctx)
	if err != nil {
		return nil, err
	}
	alias := "alias/" + stage.deployment.Stage.Prefix() + "storage"
	key, err := kms.NewFromConfig(stage.deployment.Config).DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &alias})
	if err != nil {
		return nil, err
	}
	usage := map[string]localstack.Usage{}
	for _, f := range topology.Functions {
		used := recorded[stage.deployment.Stage.Function(f.Name)]
		for _, call := range used.Calls {
			service, _, _ := strings.Cut(call.Action, ":")
			for prefix, action := range keyUses {
				implied := localstack.Call{Action: action, Resource: *key.KeyMetadata.Arn, Via: service + "." + localstack.Region + ".amazonaws.com"}
				if strings.HasPrefix(call.Action, prefix) && !slices.Contains(used.Calls, implied) {
					used.Calls = append(used.Calls, implied)
				}
			}
		}
		usage[f.Name] = used
	}
	return usage, nil
}

// No test can wait for these schedules.
func TestInfrequentJobsRun(t *testing.T) {
	t.Parallel()
	for _, f := range topology.With(topology.OnSchedule) {
		if f.Every > time.Minute {
			if err := stage.localStack.Invoke(t.Context(), stage.deployment.Stage.Function(f.Name)); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestThePermissionCheckCanFail(t *testing.T) {
	t.Parallel()
	s := stage.Session(t, "acme")
	s.Ends(e2e.Request(s.Account(100), 100), saga.Settled, "")
	var usage map[string]localstack.Usage
	s.Eventually("the archiver, which comes last, has made a call", func() bool {
		var err error
		usage, err = usageOfFunctions(t.Context())
		s.Must(err)
		return len(usage[topology.Archiver].Calls) > 0
	})

	// Each function's real calls, under a real policy that is not enough for them.
	for _, c := range []struct{ calls, policy, refused string }{
		{topology.Balance, topology.Limits, "dynamodb:PutItem"},
		{topology.Orchestrator, topology.Balance, "sqs:SendMessage"},
		{topology.Gateway, topology.Orchestrator, "kms:Decrypt"},
		{topology.Archiver, topology.Statistics, "s3:PutObject"}, // the same action, on another bucket
	} {
		denied := localstack.Usage{Calls: usage[c.calls].Calls, Statements: usage[c.policy].Statements}.Denied()
		if !slices.ContainsFunc(denied, func(call localstack.Call) bool { return call.Action == c.refused }) {
			t.Errorf("under the policy of %s, %s should be refused %s; got %v", c.policy, c.calls, c.refused, denied)
		}
	}
}
