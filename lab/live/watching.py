"""The run's end of a live page. The server is a process of its own, so that no page can hold the run up."""

import os
import secrets
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import msgspec

from hubbub.broker.engine import Engine
from hubbub.broker.transport.children import Child
from hubbub.live.pacer import Pacer
from hubbub.live.steering import Steering
from hubbub.runs.stopping import Stop
lazy from hubbub.reports.pages import open_in_browser

TOKEN_VARIABLE = "HUBBUB_LIVE_TOKEN"  # as any user can read a command line
_SERVER = "hubbub.live.server"
_LOOK_EVERY_S = 0.01
_HANDOVER_S = 300.0  # for a page that is still open to get the whole replay
_FRAME_HEIGHT = 760

Wait = Callable[[float], None]


class _Listener:
    """Answers the server while the run waits. It has one question open at most, so the pipe never fills."""

    def __init__(self, pipe: Connection, steering: Steering, pacer: Pacer) -> None:
        self._pipe, self._steering, self._pacer = pipe, steering, pacer
        self._looked_at = 0.0

    def wait(self, seconds: float) -> None:
        if self._pipe.closed:
            return time.sleep(seconds)
        if not seconds and time.monotonic() < self._looked_at + _LOOK_EVERY_S:
            return
        try:
            if self._pipe.poll(seconds):
                self._pipe.send_bytes(msgspec.json.encode(self._steering.answer(self._pipe.recv_bytes())))
        except EOFError, ConnectionError:
            print("hubbub: the live page's server has died. The run goes on without it.", file=sys.stderr)
            self._pipe.close()
            self._pacer.change(self._pacer.pace, is_paused=False)
        self._looked_at = time.monotonic()


@contextmanager
def watching(engine: Engine, pacer: Pacer, folder: Path, in_browser: bool, stop: Stop) -> Iterator[Wait]:
    """Serves the run whose trace is being written in this folder. Leave it once the run is stored."""
    token, (pipe, far_end) = secrets.token_urlsafe(16), Pipe()
    with socket.create_server(("127.0.0.1", 0), backlog=64) as door, far_end:
        address = f"http://127.0.0.1:{door.getsockname()[1]}/?token={token}"
        environment = os.environ | {TOKEN_VARIABLE: token, "OPENBLAS_NUM_THREADS": "1"}
        server = Child(_SERVER, [far_end.fileno(), door.fileno()], str(folder.absolute()), env=environment)
    try:
        print(f"Watch it at {address}\nIt is stored in {folder}", file=sys.stderr, flush=True)
        if "ipykernel" in sys.modules:
            _show_in_notebook(address)
        if in_browser:
            open_in_browser(address)
        yield _Listener(pipe, Steering(engine, pacer), pacer).wait
        pipe.close()
        until = time.monotonic() + _HANDOVER_S
        while server.poll() is None and not stop.signal and time.monotonic() < until:
            time.sleep(_LOOK_EVERY_S)
    finally:
        pipe.close()
        server.end(grace_s=0)


def _show_in_notebook(address: str) -> None:
    display = import_module("IPython.display")
    display.display(display.IFrame(address, "100%", _FRAME_HEIGHT))
