"""The IAM actions and resources that a request needs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from localstack.aws.api import RequestContext
from localstack.aws.connect import connect_to

type Json = dict[str, Any]


class Permission(NamedTuple):
    action: str
    resource: str


# IAM's name for an operation, where it is not the operation's own.
_ACTIONS = {
    "sqs:ChangeMessageVisibilityBatch": "sqs:ChangeMessageVisibility",
    "sqs:SendMessageBatch": "sqs:SendMessage",
    "s3:ListObjectsV2": "s3:ListBucket",
}


def needed_by(context: RequestContext) -> Iterator[Permission]:
    service, request = context.service.service_name, context.service_request
    prefix = f"arn:{context.partition}:{service}:{context.region}:{context.account_id}:"
    if "TransactItems" in request:
        # IAM judges a transaction by the actions in it.
        for item in request["TransactItems"]:
            for kind, action in item.items():
                yield Permission(f"dynamodb:{kind}Item", f"{prefix}table/{action['TableName']}")
        return
    operation = f"{service}:{context.operation.name}"
    for resource in _resources(service, request, prefix):
        yield Permission(_ACTIONS.get(operation, operation), resource)


def _resources(service: str, request: Json, prefix: str) -> list[str]:
    match service, request:
        case "dynamodb", {"RequestItems": tables}:
            return [f"{prefix}table/{table}" for table in tables]
        case "dynamodb", {"TableName": table, "IndexName": index}:
            return [f"{prefix}table/{table}/index/{index}"]
        case "dynamodb", {"TableName": table}:
            return [f"{prefix}table/{table}"]
        case "kinesis", {"StreamARN": arn}:
            return [arn]
        case "kinesis", {"StreamName": stream}:
            return [f"{prefix}stream/{stream}"]
        case "sqs", {"QueueUrl": queue} | {"QueueName": queue}:
            return [prefix + queue.rpartition("/")[2]]
        case "s3", {"Bucket": bucket, "Key": key}:
            return [f"arn:aws:s3:::{bucket}/{key}"]
        case "s3", {"Bucket": bucket}:
            return [f"arn:aws:s3:::{bucket}"]
        case "ssm", {"Name": name} | {"Path": name}:
            return [f"{prefix}parameter{name}"]
        case "kms", {"KeyId": key}:
            return [_key_arn(key)]
    # Only a wildcard grant allows this, so a kind of call that is missing above fails the check.
    return ["*"]


def _key_arn(key_or_alias: str) -> str:
    """IAM judges the key, never the alias that a call names it by."""
    return str(connect_to().kms.describe_key(KeyId=key_or_alias)["KeyMetadata"]["Arn"])
