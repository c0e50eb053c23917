"""Lambda token authorizers for REST APIs, which LocalStack's open-source edition neither creates nor runs."""

import json
import time
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from localstack.aws.connect import connect_to
from localstack.runtime import hooks
from localstack.services.apigateway.next_gen.execute_api import handlers
from localstack.services.apigateway.next_gen.execute_api.context import RestApiInvocationContext
from localstack.services.apigateway.next_gen.execute_api.gateway_response import (
    AccessDeniedError,
    AuthorizerFailureError,
    UnauthorizedError,
)
from localstack.services.apigateway.resource_providers.aws_apigateway_restapi import ApiGatewayRestApiProvider
from localstack.services.cloudformation.resource_provider import (
    CloudFormationResourceProviderPlugin,
    OperationStatus,
    ProgressEvent,
    ResourceProvider,
    ResourceRequest,
)
from localstack.utils.patch import patch

type Json = dict[str, Any]

# As on AWS, an answer is kept by authorizer and identity, and serves every route until it expires.
_answers: dict[tuple[str, str], tuple[float, Json]] = {}


@hooks.on_infra_start()
def run_authorizers() -> None:
    handlers.preprocess_request.append(_authorize)
    patch(ApiGatewayRestApiProvider.create)(_keep_key_source)


def _keep_key_source(create: Any, provider: ResourceProvider, request: ResourceRequest) -> ProgressEvent:  # noqa: ANN401
    """The stock provider reads ApiKeySourceType under the wrong name."""
    if source := request.desired_state.get("ApiKeySourceType"):
        request.desired_state["ApiKeySource"] = source
    return create(provider, request)


def _authorize(_chain: object, context: RestApiInvocationContext, _response: object) -> None:
    authorizer_id = context.resource_method.get("authorizerId")
    if not authorizer_id:
        return
    request = context.invocation_request
    method_arn = (
        f"arn:aws:execute-api:{context.region}:{context.account_id}:"
        f"{context.api_id}/{context.stage}/{request['http_method']}{request['path']}"
    )
    authorizer = context.deployment.rest_api.authorizers[authorizer_id]
    identity = request["headers"].get(authorizer["identitySource"].removeprefix("method.request.header."))
    if not identity:
        raise UnauthorizedError("Unauthorized", status_code=401)
    expires, answer = _answers.get((authorizer_id, identity), (0.0, {}))
    if time.monotonic() >= expires:
        answer = _ask(authorizer, context, identity, method_arn)
        _answers[authorizer_id, identity] = (time.monotonic() + authorizer["authorizerResultTtlInSeconds"], answer)
    if not _allows(answer["policyDocument"], method_arn):
        raise AccessDeniedError("User is not authorized to access this resource", status_code=403)
    context.context_variables["authorizer"] = (answer.get("context") or {}) | {"principalId": answer["principalId"]}
    context.context_variables["identity"]["apiKey"] = answer.get("usageIdentifierKey")


def _ask(authorizer: Json, context: RestApiInvocationContext, identity: str, method_arn: str) -> Json:
    event = {"type": "TOKEN", "methodArn": method_arn, "authorizationToken": identity}
    function = authorizer["authorizerUri"].split("/functions/")[1].removesuffix("/invocations")
    reply = connect_to(region_name=context.region).lambda_.invoke(FunctionName=function, Payload=json.dumps(event))
    answer: Json = json.load(reply["Payload"])
    if not reply.get("FunctionError"):
        return answer
    # On AWS only this exact message means 401.
    if answer.get("errorMessage") == "Unauthorized":
        raise UnauthorizedError("Unauthorized", status_code=401)
    raise AuthorizerFailureError("Authorizer failed", status_code=500)


def _allows(policy: Json, method_arn: str) -> bool:
    effects = set()
    for statement in policy["Statement"]:
        resources = statement["Resource"]
        if any(fnmatchcase(method_arn, r) for r in ([resources] if isinstance(resources, str) else resources)):
            effects.add(statement["Effect"])
    return effects == {"Allow"}


class AuthorizerResource(ResourceProvider):
    TYPE = "AWS::ApiGateway::Authorizer"
    SCHEMA: ClassVar[Json] = {
        "typeName": TYPE,
        "primaryIdentifier": ["/properties/AuthorizerId"],
        "properties": {"AuthorizerId": {"type": "string"}},
    }

    def create(self, request: ResourceRequest) -> ProgressEvent:
        model = request.desired_state
        model["AuthorizerId"] = request.aws_client_factory.apigateway.create_authorizer(
            restApiId=model["RestApiId"],
            name=model["Name"],
            type=model["Type"],
            authorizerUri=model["AuthorizerUri"],
            identitySource=model["IdentitySource"],
            authorizerResultTtlInSeconds=int(model.get("AuthorizerResultTtlInSeconds", 300)),
        )["id"]
        return ProgressEvent(status=OperationStatus.SUCCESS, resource_model=model)

    def delete(self, request: ResourceRequest) -> ProgressEvent:
        model = request.desired_state
        request.aws_client_factory.apigateway.delete_authorizer(
            restApiId=model["RestApiId"], authorizerId=model["AuthorizerId"]
        )
        return ProgressEvent(status=OperationStatus.SUCCESS, resource_model=model)


class AuthorizerResourcePlugin(CloudFormationResourceProviderPlugin):
    name = AuthorizerResource.TYPE

    def load(self) -> None:
        self.factory = AuthorizerResource
