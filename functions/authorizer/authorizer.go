// Package authorizer lets a request with a valid key through API Gateway, under its tenant's usage plan.
// The answer is cached by key and reused for every route, so the API checks the key again, with its roles.
package authorizer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"sluice/shared/access"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/store"
)

// errUnauthorized is the only message that API Gateway turns into a 401. Any other is a 500.
var errUnauthorized = errors.New("Unauthorized")

// Handler answers a TOKEN authorizer, whose token is the Authorization header.
type Handler = func(context.Context, events.APIGatewayCustomAuthorizerRequest) (events.APIGatewayCustomAuthorizerResponse, error)

// New makes the handler.
func New(s *store.Store, stage names.Stage) Handler {
	return func(ctx context.Context, event events.APIGatewayCustomAuthorizerRequest) (answer events.APIGatewayCustomAuthorizerResponse, err error) {
		key, settings, err := access.Authenticate(ctx, s, port.Consistent, event.AuthorizationToken)
		if errors.Is(err, access.ErrUnauthorized) {
			return answer, errUnauthorized
		} else if err != nil {
			return answer, fmt.Errorf("look the key up: %w", err)
		}
		arn := strings.SplitN(event.MethodArn, "/", 3) // API, stage, and method with path
		if len(arn) < 3 {
			return answer, fmt.Errorf("%q is not a method's ARN", event.MethodArn)
		}

		answer.PrincipalID = key.Tenant + "/" + key.ID
		answer.PolicyDocument = events.APIGatewayCustomAuthorizerPolicy{Version: "2012-10-17", Statement: []events.IAMPolicyStatement{
			{Effect: "Allow", Action: []string{"execute-api:Invoke"}, Resource: []string{arn[0] + "/" + arn[1] + "/*"}},
		}}
		answer.UsageIdentifierKey = stage.OperatorUsageKey()
		if settings != nil {
			answer.UsageIdentifierKey = stage.UsageKey(settings.ID)
		}
		return answer, nil
	}
}
