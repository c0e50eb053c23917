"""Keeps LocalStack on loopback, and alive no longer than whoever started it."""

import contextlib
import os
import sys
import threading

import psutil
from localstack.config import HostAndPort
from localstack.runtime import hooks
from localstack.runtime.server.core import RuntimeServerPlugin
from localstack.runtime.server.twisted import TwistedRuntimeServer
from rolo.gateway import Gateway
from rolo.serving.twisted import TwistedGateway
from twisted.internet import reactor


class LoopbackServer(TwistedRuntimeServer):
    """The stock server listens on every interface, and whoever reaches this port can run code."""

    def register(self, gateway: Gateway, listen: list[HostAndPort], ssl_creds: tuple[str, str] | None = None) -> None:
        for address in listen:
            reactor.listenTCP(address.port, TwistedGateway(gateway), backlog=1024, interface="127.0.0.1")


class LoopbackServerPlugin(RuntimeServerPlugin):
    name = "loopback"

    def load(self) -> LoopbackServer:
        return LoopbackServer()


@hooks.on_infra_start()
def end_with_parent() -> None:
    """Standard input is a pipe from the parent, so it closes however the parent ends."""

    def watch() -> None:
        sys.stdin.buffer.read()
        children = psutil.Process().children(recursive=True)
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        os._exit(0)

    threading.Thread(target=watch, name="end-with-parent", daemon=True).start()
