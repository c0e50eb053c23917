"""Turns off what would only cost time or bury real warnings."""

import logging

from localstack.runtime import hooks
from localstack.services.lambda_.invocation import version_manager

_EXPECTED = (
    "Advanced Lambda Logging Configuration",
    "Given alarm configuration not yet supported",
    "Received no logs",  # nothing adds Lambda's START and END lines, so an invocation may be silent
    "client error fetching parameter",  # an update looks up each SSM parameter's old value as a name
)


@hooks.on_infra_start()
def quieten() -> None:
    for handler in logging.getLogger().handlers:
        handler.addFilter(lambda record: not str(record.msg).startswith(_EXPECTED))
    # The Invocations metric costs a thread and a database write each time, and no alarm here is evaluated.
    version_manager.record_cw_metric_invocation = lambda **_function: None
