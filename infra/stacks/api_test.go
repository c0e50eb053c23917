package stacks_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
)

func pathOf(service *stack, n node, parent string) string {
	resource := service.target(n, parent)
	if resource["Type"] != "AWS::ApiGateway::Resource" {
		return ""
	}
	return pathOf(service, resource, "ParentId") + "/" + resource.text("PathPart")
}

func TestOnlyTheListedRoutesNeedNoKey(t *testing.T) {
	service := dev().stacks["sluice-dev-service"]
	throttles := map[string]string{}
	for _, setting := range service.one(t, "ApiGateway::Stage").list("MethodSettings") {
		path := strings.ReplaceAll(strings.TrimPrefix(setting.text("ResourcePath"), "/"), "~1", "/")
		throttles[setting.text("HttpMethod")+" "+path] = setting.text("ThrottlingRateLimit")
	}
	got := map[string]string{}
	for _, method := range service.all("ApiGateway::Method") {
		route := method.text("HttpMethod") + " " + pathOf(service, method, "ResourceId")
		got[route] = "open at " + throttles[route]
		if method.text("AuthorizationType") == "CUSTOM" && method.text("ApiKeyRequired") == "true" {
			got[route] = "guarded"
		}
		mentions(t, route, method.text("Integration"), "AWS_PROXY", "<apiFunction")
	}
	want := map[string]string{
		"ANY ": "guarded", "ANY /{proxy+}": "guarded",
		"GET /healthz": "open at 50", "GET /openapi.json": "open at 50", "GET /console": "open at 50", "GET /console/{proxy+}": "open at 50",
		"POST /callbacks/{proxy+}": "open at 200",
	}
	if !maps.Equal(got, want) {
		t.Errorf("routes are %v, want %v", got, want)
	}
}

func TestTheAuthorizerSelectsTheUsagePlan(t *testing.T) {
	service := dev().stacks["sluice-dev-service"]
	service.one(t, "ApiGateway::RestApi").expect(t, map[string]any{
		"ApiKeySourceType": "AUTHORIZER", "BinaryMediaTypes": `["*/*"]`, "EndpointConfiguration/Types": `["REGIONAL"]`,
	})
	authorizer := service.one(t, "ApiGateway::Authorizer", "IdentitySource", "method.request.header.Authorization")
	mentions(t, "the authorizer", authorizer.text("AuthorizerUri"), "authorizerFunction")
	service.one(t, "ApiGateway::ApiKey", "Value", names.Stage("dev").OperatorUsageKey(), "Enabled", "true")

	format := service.one(t, "ApiGateway::Stage").text("AccessLogSetting/Format")
	if !json.Valid([]byte(format)) || strings.Contains(format, "apiKey") {
		t.Errorf("access logs are written as %s", format)
	}
	service.one(t, "Logs::MetricFilter", "FilterPattern", `{ $.error = "THROTTLED" }`).expect(t, map[string]any{
		"MetricTransformations/0/MetricName": port.Throttled, "MetricTransformations/0/Dimensions": `[{"Key":"Stage","Value":"$.stage"}]`,
	})
	mentions(t, "the access log", format, `"error":"$context.error.responseType"`, `"stage":"$context.stage"`)
}

func TestTheGatewayRefusesWithProblems(t *testing.T) {
	service := dev().stacks["sluice-dev-service"]
	for kind, status := range map[string]int{"UNAUTHORIZED": 401, "ACCESS_DENIED": 403, "INVALID_API_KEY": 403, "THROTTLED": 429, "DEFAULT_5XX": 503} {
		response := service.one(t, "ApiGateway::GatewayResponse", "ResponseType", kind, "StatusCode", fmt.Sprint(status))
		response.expect(t, map[string]any{"ResponseParameters/gatewayresponse.header.Content-Type": "'application/problem+json'"})
		var problem struct {
			Title, Detail string
			Status        int
		}
		body := response.at("ResponseTemplates").(map[string]any)["application/json"].(string)
		if err := json.Unmarshal([]byte(body), &problem); err != nil || problem.Status != status || problem.Title == "" || problem.Detail == "" {
			t.Errorf("%s answers %s (%v)", kind, body, err)
		}
	}
	service.one(t, "ApiGateway::GatewayResponse", "ResponseType", "THROTTLED", "ResponseParameters/gatewayresponse.header.Retry-After", "'1'")
}

func TestFirewallAndDomainAreStageSettings(t *testing.T) {
	if text := dev().stacks["sluice-dev-service"].text; strings.Contains(text, "WAFv2") || strings.Contains(text, "DomainName") {
		t.Error("dev has a firewall or a domain")
	}
	service := released().stacks["sluice-production-service"]
	rules := service.target(service.one(t, "WAFv2::WebACLAssociation"), "WebACLArn").text("Rules")
	mentions(t, "the firewall", rules, `{"ActionToUse":{"Count":{}},"Name":"SizeRestrictions_BODY"}`)
	if strings.Contains(service.text, `"SampledRequestsEnabled": true`) {
		t.Error("the firewall samples requests, and so their keys")
	}
	service.one(t, "ApiGateway::DomainName", "DomainName", "pay.example.com", "SecurityPolicy", "TLS_1_2")
	service.one(t, "ApiGateway::BasePathMapping")
	service.one(t, "Route53::RecordSet", "Name", "pay.example.com")
	service.one(t, "SSM::Parameter", "Name", names.Stage("production").APIURLParameter(), "Value", "https://pay.example.com")
}
