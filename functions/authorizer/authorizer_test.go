package authorizer_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"sluice/functions/authorizer"
	"sluice/shared/access"
	"sluice/shared/platform/aws/names"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const (
	stage    = names.Stage("prod")
	stageARN = "arn:aws:execute-api:eu-west-1:000000000000:abc123/prod"
)

func bootstrap(t *testing.T) (*store.Store, access.Credentials) {
	t.Helper()
	tenants := []*tenant.Settings{{ID: "acme", Mode: tenant.Sandbox}, {ID: "globex", Mode: tenant.Sandbox}}
	if err := errors.Join(tenants[0].Complete(), tenants[1].Complete()); err != nil {
		t.Fatal(err)
	}
	engine, err := embedded.Open(embedded.Options{Dir: t.TempDir(), Tenants: tenants})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	s := store.New(engine.Platform)
	var keys access.Credentials
	if err := access.Bootstrap(t.Context(), s, &keys); err != nil {
		t.Fatal(err)
	}
	return s, keys
}

func ask(t *testing.T, s *store.Store, header string) (events.APIGatewayCustomAuthorizerResponse, error) {
	return authorizer.New(s, stage)(t.Context(), events.APIGatewayCustomAuthorizerRequest{
		AuthorizationToken: header, MethodArn: stageARN + "/GET/v1/transfers/t1",
	})
}

func TestAKeyOpensItsStageUnderItsOwnUsagePlan(t *testing.T) {
	s, keys := bootstrap(t)
	for token, usageKey := range map[string]string{
		keys.Tenants["acme"][0]:   stage.UsageKey("acme"),
		keys.Tenants["globex"][1]: stage.UsageKey("globex"),
		keys.Operator:             stage.OperatorUsageKey(),
	} {
		got, err := ask(t, s, "Bearer "+token)
		if err != nil || got.UsageIdentifierKey != usageKey || got.PrincipalID == "" || strings.Contains(fmt.Sprint(got), token) {
			t.Errorf("got %+v, %v; want usage key %s, and a principal that is not the secret", got, err, usageKey)
		}
		if policy := fmt.Sprint(got.PolicyDocument.Statement); policy != "[{[execute-api:Invoke] Allow ["+stageARN+"/*]}]" {
			t.Errorf("the policy is %s", policy)
		}
	}
}

func TestAWrongKeyGetsTheMessageThatMeans401(t *testing.T) {
	s, keys := bootstrap(t)
	token := keys.Tenants["acme"][0]
	for _, header := range []string{
		"", token, "Bearer " + token + "x",
		"Bearer " + strings.Replace(token, "acme", "globex", 1), "Bearer " + strings.Replace(token, "acme", "nobody", 1),
		"Bearer " + strings.Replace(token, "test", "live", 1), "Bearer " + strings.Replace(token, "test_acme", "op", 1),
		"Bearer " + strings.TrimPrefix(token, "sk_test_acme_"), "Bearer " + strings.Replace(keys.Operator, "op", "test__platform", 1),
	} {
		if got, err := ask(t, s, header); err == nil || err.Error() != "Unauthorized" || len(got.PolicyDocument.Statement) > 0 {
			t.Errorf("%q gave %+v, %v", header, got, err)
		}
	}
}

type unreachable struct{ port.Table }

var errOutage = errors.New("outage")

func (unreachable) Get(context.Context, port.Freshness, ...port.Key) ([]port.Item, error) {
	return nil, errOutage
}

func TestAnOutageIsNotAWrongKey(t *testing.T) {
	s, keys := bootstrap(t)
	s.Table = unreachable{}
	if _, err := ask(t, s, "Bearer "+keys.Operator); !errors.Is(err, errOutage) {
		t.Errorf("got %v", err)
	}
}
