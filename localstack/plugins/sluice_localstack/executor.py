"""Runs each Lambda environment as a warm process on this machine, in place of a container."""

import json
import os
import queue
import subprocess
import threading
import time
from pathlib import Path

from localstack.runtime import hooks
from localstack.services.edge import ROUTER
from localstack.services.lambda_.invocation.lambda_models import FunctionVersion, InvocationResult
from localstack.services.lambda_.invocation.plugins import RuntimeExecutorPlugin
from localstack.services.lambda_.invocation.runtime_executor import RuntimeExecutor

from . import calls
from .runtime_api import Answer, Event, RuntimeAPI


def _log_folder(function: str) -> Path:
    return Path(os.environ["SLUICE_FUNCTION_LOGS"], function)


@hooks.on_infra_start()
def serve_logs() -> None:
    """GET /_sluice/logs/FUNCTION answers all that the function has printed."""

    def read(_request: object, function: str) -> bytes:
        return b"".join(log.read_bytes() for log in sorted(_log_folder(function).glob("*.log"), key=os.path.getmtime))

    ROUTER.add("/_sluice/logs/<regex('[\\w-]+'):function>", read)


def _failure(kind: str, message: str) -> Answer:
    body = json.dumps({"errorType": kind, "errorMessage": message}).encode()
    return Answer(body, is_error=True, process_ended=True)


class _Process:
    """One run of a function's bootstrap."""

    def __init__(self, code: Path, env: dict[str, str], log: Path) -> None:
        self.api = RuntimeAPI()
        env = env | {"AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{self.api.server_port}", "LAMBDA_TASK_ROOT": str(code)}
        with log.open("ab") as output:
            self._child = subprocess.Popen(  # noqa: S603 - running the deployed code is the purpose
                [code / "bootstrap"], cwd=code, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        threading.Thread(target=self._report_exit, name="lambda-exit", daemon=True).start()

    def _report_exit(self) -> None:
        self.api.answers.put(_failure("Runtime.ExitError", f"exit status {self._child.wait()}"))
        self.api.close()

    def running(self) -> bool:
        return self._child.returncode is None

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()


class ProcessExecutor(RuntimeExecutor):
    """Output goes to logs/FUNCTION/ENVIRONMENT.log, and from there to CloudWatch Logs after each invocation."""

    def start(self, env_vars: dict[str, object]) -> None:
        name = self.function_version.id.function_name
        self._env = {key: str(value) for key, value in env_vars.items()} | {"AWS_EC2_METADATA_DISABLED": "true"}
        calls.attribute(self._env["AWS_ACCESS_KEY_ID"], name)
        self._log = _log_folder(name) / f"{self.id}.log"
        self._log.parent.mkdir(parents=True, exist_ok=True)
        self._forwarded = 0
        self._launch()

    def _launch(self) -> None:
        code = self.function_version.config.code.get_unzipped_code_location()
        self._process = _Process(code, self._env, self._log)

    def invoke(self, payload: dict[str, str]) -> InvocationResult:
        if not self._process.running():
            self._launch()
        timeout = self.function_version.config.timeout
        headers = {
            "Lambda-Runtime-Aws-Request-Id": payload["invoke-id"],
            "Lambda-Runtime-Invoked-Function-Arn": payload["invoked-function-arn"],
            "Lambda-Runtime-Deadline-Ms": str(int((time.time() + timeout) * 1000)),
        }
        self._process.api.events.put(Event(headers, payload["payload"].encode()))
        try:
            answer = self._process.api.answers.get(timeout=timeout)
        except queue.Empty:
            answer = _failure("Sandbox.Timedout", f"Task timed out after {timeout} seconds")
        if answer.process_ended:
            self._process.kill()
        if answer.is_error:
            with self._log.open("ab") as log:
                log.write(b"invocation failed: " + answer.body + b"\n")
        return InvocationResult(payload["invoke-id"], answer.body, answer.is_error, self._new_output())

    def _new_output(self) -> str:
        with self._log.open("rb") as log:
            log.seek(self._forwarded)
            output = log.read()
        self._forwarded += len(output)
        return output.decode(errors="replace")

    def stop(self) -> None:
        self._process.kill()

    def get_logs(self) -> str:
        """Asked for only to explain a failure, which the function's log file does already."""
        return ""

    def get_address(self) -> str:
        return "127.0.0.1"

    def get_endpoint_from_executor(self) -> str:
        return "127.0.0.1"

    def get_runtime_endpoint(self) -> str:
        """Only LocalStack's own init program, which runs in containers, calls back."""
        return ""

    @classmethod
    def prepare_version(cls, function_version: FunctionVersion) -> None:
        function_version.config.code.prepare_for_execution()

    @classmethod
    def cleanup_version(cls, function_version: FunctionVersion) -> None:
        """LocalStack removes the unzipped code itself."""


class ProcessExecutorPlugin(RuntimeExecutorPlugin):
    name = "process"

    def load(self) -> type[ProcessExecutor]:
        return ProcessExecutor
