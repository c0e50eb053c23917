"""Makes event source mappings prompt yet cheap when idle, and lets them name an enhanced fan-out consumer."""

import time
from collections import Counter
from collections.abc import Callable

from localstack.aws import handlers
from localstack.aws.api import RequestContext
from localstack.runtime import hooks
from localstack.services.lambda_.event_source_mapping.pollers.kinesis_poller import KinesisPoller
from localstack.services.lambda_.event_source_mapping.pollers.sqs_poller import SqsPoller
from localstack.services.lambda_.provider import LambdaProvider
from localstack.utils.patch import patch

_LONG_POLL_SECONDS = 20
# A quiet shard is still read this often, which is also what closes a batching window.
_QUIET_SHARD_SECONDS = 2

_appends_to_shard: Counter[str] = Counter()


@hooks.on_infra_start()
def tune_mappings() -> None:
    handlers.run_custom_response_handlers.append(_count_appends)
    patch(SqsPoller.__init__)(_long_poll)
    patch(KinesisPoller.__init__)(_poll_consumers_stream)
    patch(LambdaProvider.check_service_resource_exists)(_check_consumers_stream)
    KinesisPoller.poll_events_from_shard = _read_shard_when_due


def _long_poll(init: Callable[..., None], poller: SqsPoller, **settings: object) -> None:
    init(poller, **settings)
    # The poller passes this as WaitTimeSeconds, so a message still arrives at once.
    poller.maximum_batching_window = _LONG_POLL_SECONDS


def _stream_of(arn: str) -> str:
    return arn.partition("/consumer/")[0]


def _poll_consumers_stream(init: Callable[..., None], poller: KinesisPoller, source_arn: str, **rest: object) -> None:
    init(poller, source_arn=_stream_of(source_arn), **rest)
    poller.last_reads = {}


def _check_consumers_stream(
    check: Callable[..., None], provider: LambdaProvider, service: str, arn: str, *rest: str
) -> None:
    check(provider, service, _stream_of(arn), *rest)


def _count_appends(_chain: object, context: RequestContext, _response: object) -> None:
    if context.operation and context.operation.name in ("PutRecord", "PutRecords"):
        reply = context.service_response or {}
        _appends_to_shard.update(record.get("ShardId", "") for record in reply.get("Records", [reply]))


def _read_shard_when_due(poller: KinesisPoller, shard: str, iterator: str) -> None:
    appends, now = _appends_to_shard[shard], time.monotonic()
    appends_then, then = poller.last_reads.get(shard, (0, 0.0))
    has_window = poller.stream_parameters["MaximumBatchingWindowInSeconds"] > 0
    if now - then >= _QUIET_SHARD_SECONDS or (appends != appends_then and not has_window):
        poller.last_reads[shard] = (appends, now)
        super(KinesisPoller, poller).poll_events_from_shard(shard, iterator)
