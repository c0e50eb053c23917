package stacks

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	apigw "github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/constructs-go/constructs/v10"

	"sluice/infra/stage"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/tenant"
)

const (
	// authorizerTTL is how long API Gateway remembers a key's tenant.
	authorizerTTL = time.Minute
	// pageRate bounds each keyless page, so that strangers cannot use up the API's concurrency.
	pageRate = 50

	// accessLogFormat leaves out query strings and bodies, which may hold personal data.
	accessLogFormat = `{"request":"$context.requestId","stage":"$context.stage","time":"$context.requestTime",` +
		`"ip":"$context.identity.sourceIp","caller":"$context.authorizer.principalId","method":"$context.httpMethod","route":"$context.resourcePath",` +
		`"status":"$context.status","ms":"$context.responseLatency","error":"$context.error.responseType"}`
)

var operatorThrottle = tenant.Throttle{Rate: 100, Burst: 200}

// keylessRoute needs no key, and so no usage plan limits it: it has a throttle of its own.
type keylessRoute struct {
	method, path string
	rate         int
}

func keylessRoutes(s stage.Settings) []keylessRoute {
	return []keylessRoute{
		{http.MethodGet, "/healthz", pageRate},
		{http.MethodGet, "/openapi.json", pageRate},
		{http.MethodGet, "/console", pageRate},
		{http.MethodGet, "/console/{proxy+}", pageRate},
		{http.MethodPost, "/callbacks/{proxy+}", s.CallbackRate},
	}
}

func apiName(s stage.Settings) string { return s.Name.Prefix() + "api" }

// apiIDParameter is how tenants' stacks find the API, without an export that would tie the stacks together.
func apiIDParameter(s stage.Settings) string { return "/sluice/" + string(s.Name) + "/api-id" }

func newAPI(stack constructs.Construct, s stage.Settings, handler, authorizer awslambda.IFunction) {
	throttles := map[string]*apigw.MethodDeploymentOptions{}
	for _, route := range keylessRoutes(s) {
		limit := s.WithinQuota(tenant.Throttle{Rate: route.rate, Burst: 2 * route.rate})
		throttles[route.path+"/"+route.method] = &apigw.MethodDeploymentOptions{
			ThrottlingRateLimit: num(limit.Rate), ThrottlingBurstLimit: num(limit.Burst),
		}
	}
	api := apigw.NewRestApi(stack, str("Api"), &apigw.RestApiProps{
		RestApiName:      str(apiName(s)),
		EndpointTypes:    &[]apigw.EndpointType{apigw.EndpointType_REGIONAL},
		ApiKeySourceType: apigw.ApiKeySourceType_AUTHORIZER,
		BinaryMediaTypes: strs("*/*"), // any other body would be read as UTF-8, and a payment file may not be
		DefaultIntegration: apigw.NewLambdaIntegration(handler, &apigw.LambdaIntegrationOptions{
			ScopePermissionToMethod: no,
		}),
		// The logging role is one setting for the whole account, so another stage may be using this one.
		CloudWatchRole:              yes,
		CloudWatchRoleRemovalPolicy: awscdk.RemovalPolicy_RETAIN,
		DeployOptions: &apigw.StageOptions{
			StageName:            str(string(s.Name)),
			AccessLogDestination: apigw.NewLogGroupLogDestination(newAccessLog(stack, s)),
			AccessLogFormat:      apigw.AccessLogFormat_Custom(str(accessLogFormat)),
			MethodOptions:        &throttles,
		},
	})
	addRoutes(api, s, authorizer)
	addProblemResponses(api)
	suppress(api, "APIG2", "The handler validates every request against its OpenAPI schema, and answers in RFC 9457 form.")
	suppress(api, "APIG6", "Access logs are on. Execution logs would write several lines for every request, and its usage key.")
	suppress(api, "COG4", "Callers are machines with API keys, which the Lambda authorizer checks.")
	suppress(api, "IAM4", "API Gateway requires its managed policy on the account's logging role.")

	operator := group(stack, "Operator")
	plan := newUsagePlan(operator, s, "_operator", api.RestApiId(), operatorThrottle)
	plan.Node().AddDependency(api.DeploymentStage())
	newUsageKey(operator, s, "_operator", s.Name.OperatorUsageKey(), plan.Ref())

	if s.WAF {
		newFirewall(stack, s, api.DeploymentStage())
	} else {
		suppress(api, "APIG3", "This stage's settings leave the firewall off.")
	}
	publishAddress(stack, s, api)
}

// newAccessLog also counts the requests that a usage plan refused, which no handler sees.
func newAccessLog(stack constructs.Construct, s stage.Settings) awslogs.LogGroup {
	logs := newLogGroup(group(stack, "Access"), "/sluice/"+string(s.Name)+"/access")
	logs.AddMetricFilter(str("Throttled"), &awslogs.MetricFilterOptions{
		FilterPattern:   awslogs.FilterPattern_StringValue(str("$.error"), str("="), str("THROTTLED")),
		MetricNamespace: str(names.MetricNamespace),
		MetricName:      str(string(port.Throttled)),
		Dimensions:      &map[string]*string{names.DimensionStage: str("$.stage")},
	})
	return logs
}

func addRoutes(api apigw.RestApi, s stage.Settings, authorizer awslambda.IFunction) {
	guarded := &apigw.MethodOptions{
		ApiKeyRequired: yes,
		Authorizer: apigw.NewTokenAuthorizer(api, str("Authorizer"), &apigw.TokenAuthorizerProps{
			Handler: authorizer, ResultsCacheTtl: duration(authorizerTTL),
		}),
	}
	api.Root().AddMethod(str("ANY"), nil, guarded)
	api.Root().AddResource(str("{proxy+}"), nil).AddMethod(str("ANY"), nil, guarded)
	for _, route := range keylessRoutes(s) {
		method := api.Root().ResourceForPath(&route.path).AddMethod(&route.method, nil, nil)
		suppress(method, "APIG4", "Health, the API's description and the console's files are public, and the handler checks a callback's signature.")
	}
}

// addProblemResponses makes API Gateway's own refusals look like the handler's.
func addProblemResponses(api apigw.RestApi) {
	const badKey = "Send a valid key in the header Authorization: Bearer KEY."
	for _, response := range []struct {
		kind          apigw.ResponseType
		status        int
		detail        string
		header, value string
	}{
		{apigw.ResponseType_UNAUTHORIZED(), http.StatusUnauthorized, badKey, "WWW-Authenticate", "Bearer"},
		{apigw.ResponseType_ACCESS_DENIED(), http.StatusForbidden, "This key may not use the API.", "", ""},
		{apigw.ResponseType_INVALID_API_KEY(), http.StatusForbidden, "This key's tenant is not deployed to this stage.", "", ""},
		{apigw.ResponseType_WAF_FILTERED(), http.StatusForbidden, "The firewall refused the request.", "", ""},
		{apigw.ResponseType_MISSING_AUTHENTICATION_TOKEN(), http.StatusNotFound, "There is no such route.", "", ""},
		{apigw.ResponseType_THROTTLED(), http.StatusTooManyRequests, "Over the request rate. Try again in a second.", "Retry-After", "1"},
		{apigw.ResponseType_DEFAULT_5XX(), http.StatusServiceUnavailable,
			"The request may or may not have taken effect. Send it again with the same Idempotency-Key.", "Retry-After", "1"},
	} {
		headers := map[string]*string{"Content-Type": str("'application/problem+json'")}
		if response.header != "" {
			headers[response.header] = str("'" + response.value + "'")
		}
		body := fmt.Sprintf(`{"title":%q,"status":%d,"detail":%q}`, http.StatusText(response.status), response.status, response.detail)
		api.AddGatewayResponse(response.kind.ResponseType(), &apigw.GatewayResponseOptions{
			Type:            response.kind,
			StatusCode:      str(strconv.Itoa(response.status)),
			ResponseHeaders: &headers,
			Templates:       &map[string]*string{"application/json": &body},
		})
	}
}

func publishAddress(stack constructs.Construct, s stage.Settings, api apigw.RestApi) {
	id := *api.RestApiId()
	url := "https://" + id + ".execute-api." + region() + "." + *awscdk.Aws_URL_SUFFIX() + "/" + string(s.Name)
	switch {
	case s.LocalStack:
		url = s.LocalStackURL + "/_aws/execute-api/" + id + "/" + string(s.Name)
	case s.Domain != nil:
		newDomain(stack, *s.Domain, api)
		url = "https://" + s.Domain.Name
	}
	api.Node().TryRemoveChild(str("Endpoint")) // the CDK's own output, which ApiUrl replaces
	output(stack, "ApiUrl", &url)
	output(stack, "ApiId", &id)
	newParameter(stack, "ApiUrlParameter", s.Name.APIURLParameter(), url)
	newParameter(stack, "ApiIdParameter", apiIDParameter(s), id)
}
