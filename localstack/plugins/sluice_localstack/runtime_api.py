"""Lambda's runtime API, served to one process."""

import queue
import threading
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Event:
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class Answer:
    body: bytes
    is_error: bool
    process_ended: bool = False


class RuntimeAPI(ThreadingHTTPServer):
    """Hands the process each of `events`, and puts what it says in `answers`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.events: queue.Queue[Event | None] = queue.Queue()
        self.answers: queue.Queue[Answer] = queue.Queue()
        threading.Thread(target=self.serve_forever, name="lambda-runtime-api", daemon=True).start()

    def close(self) -> None:
        self.events.put(None)
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: RuntimeAPI
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        """invocation/next"""
        event = self.server.events.get()
        if event is None:
            self.close_connection = True
            return
        self._reply(HTTPStatus.OK, event.headers, event.body)

    def do_POST(self) -> None:
        """invocation/{id}/response, invocation/{id}/error and init/error"""
        if self.headers["Transfer-Encoding"] == "chunked":
            body = self._read_chunks()
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._reply(HTTPStatus.ACCEPTED, {}, b"")
        self.server.answers.put(Answer(body, is_error=self.path.endswith("/error")))

    def _read_chunks(self) -> bytes:
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        while self.rfile.readline().strip():  # trailers
            pass
        return b"".join(chunks)

    def _reply(self, status: HTTPStatus, headers: dict[str, str], body: bytes) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Two lines for every invocation would bury LocalStack's log."""
