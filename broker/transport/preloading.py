"""Loads as much of the robots' code before they are forked as a fork leaves whole.

Threads do not survive a fork, and forks share their place in an open file. If loading leaves either, the
supervisor starts itself again and loads less: first only the libraries, and then nothing.
"""

import os
import pickle
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from importlib import import_module
from multiprocessing.connection import Connection

from hubbub.broker.code.capture import capture
from hubbub.broker.code.modules import Modules
from hubbub.broker.transport import linux

_SECOND_START = "HUBBUB_PRELOAD"  # what to load this time, and the descriptor of the first message
_forever = ExitStack()


def robot_code(classes: Mapping[str, type]) -> bytes:
    """These classes, by their names on the wire, for `load`."""
    return pickle.dumps((list(classes), capture(list(classes.values()), Modules.current())))


def load(code: bytes) -> dict[str, type]:
    names, captured = pickle.loads(code)
    copy = captured.open()
    _forever.enter_context(copy.modules.in_use())
    return dict(zip(names, copy.classes))


def first_message(orders: Connection) -> bytes:
    if _SECOND_START not in os.environ:
        return orders.recv_bytes()
    with open(int(os.environ[_SECOND_START].split()[1]), "rb") as file:
        return file.read()


def preload(code: bytes, message: bytes) -> dict[str, type]:
    """The classes, or none if each robot must load them itself."""
    extent, folder = os.environ.pop(_SECOND_START, "everything").split()[0], os.getcwd()
    classes: dict[str, type] = {}
    if extent == "everything":
        files = _open_files()
        with suppress(Exception, SystemExit):  # the robots will meet it again, and report it
            classes = load(code)
        if linux.threads() > 1 or _open_files() > files:
            _start_again("libraries", message, folder)
    elif extent == "libraries":
        for library in sorted(pickle.loads(code)[1].libraries):
            with suppress(Exception):
                import_module(library)
        if linux.threads() > 1:
            _start_again("nothing", message, folder)
    return classes


def _open_files() -> int:
    return len(os.listdir("/dev/fd"))


def _start_again(extent: str, message: bytes, folder: str) -> None:
    with tempfile.TemporaryFile() as file:
        file.write(message)
        file.seek(0)
        os.set_inheritable(file.fileno(), True)
        os.chdir(folder)
        os.execve(sys.executable, sys.orig_argv, os.environ | {_SECOND_START: f"{extent} {file.fileno()}"})
