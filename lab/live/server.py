"""Serves one live run to pages on this machine. As a program, it is started by `watching`."""

import os
import secrets
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import msgspec

from hubbub.base.bad_input import BadInput
from hubbub.broker.transport.children import die_when_told
from hubbub.broker.transport.linux import die_with_parent
from hubbub.live.feed import Feed, Held
from hubbub.live.steering import Status
from hubbub.live.watching import TOKEN_VARIABLE
from hubbub.reports.replay.page import live_page
from hubbub.reports.writing import report

_OWN_NAMES = "127.0.0.1", "localhost"
_MOST_BODY_BYTES = 4096
_MOST_CONNECTIONS = 64
_SILENT_S = 10  # after which a connection is dropped
_LINGER_S = 1.0  # after the run, for a page to come back for its replay
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_ENDED = b'{"ended": true}'

Answer = tuple[HTTPStatus, str, bytes]  # with the content's type


class Run:
    """The run, as its server knows it."""

    def __init__(self, pipe: Connection, folder: Path) -> None:
        self.has_ended = threading.Event()
        self._pipe, self._folder, self._feed = pipe, folder, Feed(folder)
        self._answers: SimpleQueue[bytes | None] = SimpleQueue()
        self._asking, self._reading = threading.Lock(), threading.Lock()
        self._replay: bytes | None = None
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with suppress(EOFError, ConnectionError):
            while True:
                self._answers.put(self._pipe.recv_bytes())
        self.has_ended.set()
        self._answers.put(None)

    def ask(self, command: bytes) -> Status | None:
        """None once the run has ended."""
        with self._asking, suppress(ConnectionError):
            if not self.has_ended.is_set():
                self._pipe.send_bytes(command)
                if answer := self._answers.get():
                    return msgspec.json.decode(answer, type=Status)
        return None

    def page(self) -> bytes:
        with self._reading:
            if not self.has_ended.is_set():
                return live_page(self._feed.trace, self._folder)
            self._replay = self._replay or report(self._folder).read_bytes()
            return self._replay

    def news(self, held: Held) -> bytes:
        asked_at, status = time.monotonic(), self.ask(b"{}")
        if not status:
            return _ENDED
        with self._reading:
            news = self._feed.news(status.trace_bytes, status.clock_s, status.fates, held)
        return msgspec.json.encode(news | {"status": status, "ageS": time.monotonic() - asked_at})


class Server(ThreadingHTTPServer):
    def __init__(self, door: socket.socket, run: Run, token: str) -> None:
        super().__init__(door.getsockname(), Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.run, self.token = door, run, token
        self.busy, self.visited_at = 0, 0.0  # of those who have the token
        self._counting, self._places = threading.Lock(), threading.Semaphore(_MOST_CONNECTIONS)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._places.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):  # a page may go at any time
            super().handle_error(request, client_address)

    @contextmanager
    def visit(self) -> Iterator[None]:
        with self._counting:
            self.busy += 1
        try:
            yield
        finally:
            with self._counting:
                self.busy, self.visited_at = self.busy - 1, time.monotonic()


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = _SILENT_S

    def do_GET(self) -> None:
        try:
            address = urlsplit(self.path)
            is_allowed = self._is_allowed(dict(parse_qsl(address.query)).get("token", ""))
        except ValueError:
            is_allowed = False
        if not is_allowed:
            return self._send(*_refusal(HTTPStatus.FORBIDDEN, "open the whole address that the run printed."))
        with self.server.visit():
            try:
                answer = self._answer(address.path)
            except (BadInput, msgspec.DecodeError, ValueError, RecursionError) as error:
                answer = _refusal(HTTPStatus.BAD_REQUEST, f"{error!s:.300}")
            self._send(*answer)

    do_POST = do_GET

    def _is_allowed(self, token: str) -> bool:
        """Another site's name may lead to this address, and its page may have been shown the token."""
        host = self.headers.get("Host", "")
        is_own = urlsplit(f"//{host}").hostname in _OWN_NAMES
        is_from_itself = self.headers.get("Origin", f"http://{host}") == f"http://{host}"
        return (
            secrets.compare_digest(token.encode(), self.server.token.encode()) and is_own and is_from_itself
        )

    def _answer(self, path: str) -> Answer:
        run = self.server.run
        if (self.command, path) == ("GET", "/"):
            return HTTPStatus.OK, "text/html; charset=utf-8", run.page()
        if self.command != "POST" or path not in ("/news", "/steer"):
            return _refusal(HTTPStatus.NOT_FOUND, "there is no such page.")
        if not 0 < (size := int(self.headers.get("Content-Length", 0))) <= _MOST_BODY_BYTES:
            return _refusal(HTTPStatus.BAD_REQUEST, f"a request must have 1 to {_MOST_BODY_BYTES:,} bytes.")
        body = self.rfile.read(size)
        if path == "/news":
            return HTTPStatus.OK, "application/json", run.news(msgspec.json.decode(body, type=Held))
        if not (status := run.ask(body)):
            return _refusal(HTTPStatus.CONFLICT, "the run has ended.")
        if status.error:
            return _refusal(HTTPStatus.BAD_REQUEST, status.error)
        return HTTPStatus.OK, "application/json", msgspec.json.encode({"status": status, "ageS": 0})

    def _send(self, code: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(code)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A request's line holds the token."""


def _refusal(code: HTTPStatus, why: str) -> Answer:
    return code, "application/json", msgspec.json.encode({"error": why.encode(errors="replace").decode()})


def _serve(parent_pid: int, pipe: Connection, door: socket.socket, folder: Path) -> None:
    die_when_told()
    die_with_parent(parent_pid)
    os.nice(5)  # the run comes first
    server = Server(door, Run(pipe, folder), os.environ[TOKEN_VARIABLE])
    threading.Thread(target=server.serve_forever, daemon=True).start()
    server.run.has_ended.wait()
    while server.busy or time.monotonic() < server.visited_at + _LINGER_S:
        time.sleep(0.05)


if __name__ == "__main__":
    parent, pipe_number, door_number = map(int, sys.argv[1:4])
    _serve(parent, Connection(pipe_number), socket.socket(fileno=door_number), Path(sys.argv[4]))
