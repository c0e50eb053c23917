"""DynamoDB from moto, because LocalStack's default, DynamoDB Local, is not open source."""

import copy
import threading
from collections import defaultdict

from localstack.aws.api import RequestContext, ServiceRequest, ServiceResponse
from localstack.aws.api.dynamodb import DynamodbApi
from localstack.aws.forwarder import ForwardingFallbackDispatcher
from localstack.services.moto import call_moto
from localstack.services.plugins import Service, aws_provider
from moto.dynamodb.models.table import Table

# moto checks a condition and then writes, so without the lock concurrent transactions lose updates.
_lock = threading.Lock()


def _one_at_a_time(context: RequestContext, _request: ServiceRequest) -> ServiceResponse:
    with _lock:
        if _only_replaces_items(context):
            Table.__deepcopy__ = _snapshot
        try:
            return call_moto(context)
        finally:
            Table.__deepcopy__ = None


def _only_replaces_items(context: RequestContext) -> bool:
    return context.operation.name == "TransactWriteItems" and not any(
        "Update" in action for action in context.service_request["TransactItems"]
    )


def _snapshot(table: Table, _memo: object) -> Table:
    """moto copies every item of the table before each transaction, for rolling back. Sharing them is far quicker."""
    snapshot = copy.copy(table)
    snapshot.items = defaultdict(dict, {key: copy.copy(items) for key, items in table.items.items()})
    return snapshot


@aws_provider(api="dynamodb", name="locked")
def locked() -> Service:
    return Service.for_provider(
        DynamodbApi(), dispatch_table_factory=lambda api: ForwardingFallbackDispatcher(api, _one_at_a_time)
    )
