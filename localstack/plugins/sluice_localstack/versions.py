"""Replaces a function's code as AWS does: invocations of the old code run to their end."""

import threading
from collections.abc import Callable

from localstack.runtime import hooks
from localstack.services.lambda_.invocation import lambda_service, version_manager
from localstack.utils.patch import patch

# The longest that an invocation can last.
_DRAIN_SECONDS = 900


@hooks.on_infra_start()
def drain_old_versions() -> None:
    patch(version_manager.LambdaVersionManager.stop)(_later)
    patch(lambda_service.destroy_code_if_not_used)(_later)


def _later(action: Callable[..., None], *args: object, **named: object) -> None:
    timer = threading.Timer(_DRAIN_SECONDS, action, args, named)
    timer.daemon = True
    timer.start()
