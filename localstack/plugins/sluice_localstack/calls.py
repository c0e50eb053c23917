"""Records the permissions that each function's AWS calls need. LocalStack enforces none, so a test does.

GET /_sluice/calls answers, for each function that has run, those permissions and its role's policy statements.
"""

import threading
from collections.abc import Iterator
from typing import Any

from localstack.aws import handlers
from localstack.aws.api import RequestContext
from localstack.aws.connect import connect_to
from localstack.runtime import hooks
from localstack.services.edge import ROUTER
from localstack.utils.aws.request_context import extract_access_key_id_from_auth_header

from .permissions import Permission, needed_by

type Json = dict[str, Any]

_lock = threading.Lock()
_function_of_key: dict[str, str] = {}
_needed: dict[str, set[Permission]] = {}


def attribute(access_key: str, function: str) -> None:
    """Counts the calls signed with this key as the function's."""
    with _lock:
        _function_of_key[access_key] = function
        _needed.setdefault(function, set())


@hooks.on_infra_start()
def record_calls() -> None:
    handlers.serve_custom_service_request_handlers.append(_record)
    ROUTER.add("/_sluice/calls", _report)


def _record(_chain: object, context: RequestContext, _response: object) -> None:
    function = _function_of_key.get(extract_access_key_id_from_auth_header(context.request.headers))
    if function and context.operation:
        permissions = set(needed_by(context))
        with _lock:
            _needed[function] |= permissions


def _report(_request: object) -> Json:
    with _lock:
        needed = {function: sorted(permissions) for function, permissions in _needed.items()}
    return {
        function: {"calls": [p._asdict() for p in permissions], "statements": list(_statements(function))}
        for function, permissions in needed.items()
    }


def _statements(function: str) -> Iterator[Json]:
    aws = connect_to()
    role = aws.lambda_.get_function_configuration(FunctionName=function)["Role"].rpartition("/")[2]
    for name in aws.iam.list_role_policies(RoleName=role)["PolicyNames"]:
        yield from aws.iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"]["Statement"]
    for attached in aws.iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]:
        arn = attached["PolicyArn"]
        version = aws.iam.get_policy(PolicyArn=arn)["Policy"]["DefaultVersionId"]
        yield from aws.iam.get_policy_version(PolicyArn=arn, VersionId=version)["PolicyVersion"]["Document"][
            "Statement"
        ]
