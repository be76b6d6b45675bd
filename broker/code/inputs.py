"""Watches what users' code reads as it runs: files, folders, the environment and a script's options."""

import os
import stat
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from hashlib import file_digest
from types import FrameType
from typing import Any
from weakref import WeakSet

from hubbub.broker.code.hashing import short_hash
from hubbub.broker.code.libraries import comes_with_hubbub, is_installed

# An input is named by its path, which starts with ./ if it was opened so, or by one of these and a word.
VARIABLE, OPTION = "the variable ", "the option "
ARGUMENTS = OPTION + "sys.argv"
ABSENT, WRITTEN, UPDATED = "absent", "written", "open for update"
_SYSTEM = "/dev/", "/proc/", "/sys/", "/etc/", "/usr/share/"
_CACHES = ".pyc", ".nbi", ".nbc"
_READERS_OF_CODE = "importlib", "_frozen_importlib", "zipimport", "tokenize", "hubbub.broker.code"
# Python's audit events, each with its path's place among the arguments, and how `note_path` takes it.
_EVENTS = {
    "open": (0, "", os.O_RDONLY),
    "os.listdir": (0, "/", os.O_RDONLY),
    "os.scandir": (0, "/", os.O_RDONLY),
    "os.rename": (1, "", os.O_WRONLY),
    "sqlite3.connect": (0, "", os.O_RDWR),
}
_HELPERS = "os", "collections", "genericpath", "pathlib"
_CLOCK_STEP_S = 2  # the coarsest with which a file system stamps a change


class Inputs:
    """What was read while this was watching, each with the hash that it first had."""

    def __init__(self, report: Callable[[str, str], None] | None = None) -> None:
        self.hashes: dict[str, str] = {}
        self.written: dict[str, str] = {}
        self.folder, self._report = os.getcwd(), report

    def note(self, name: str, value: str) -> None:
        """A file that is written before it has been read is the run's own, and no input."""
        table = self.written if value in (WRITTEN, UPDATED) else self.hashes
        if name not in table:
            table[name] = value
            if value == WRITTEN and self.hashes.get(name, ABSENT) == ABSENT:
                self.hashes[name] = WRITTEN
            if self._report:
                self._report(name, value)

    def read(self) -> dict[str, str]:
        """Without the listings of folders that were written to, and files that were updated in place."""
        own = {os.path.abspath(os.path.dirname(name)) for name in self.written}
        return {
            name: value
            for name, value in self.hashes.items()
            if value != WRITTEN
            and not (name.endswith("/") and os.path.abspath(name) in own)
            and not (self.written.get(name) == UPDATED and hash_now(name) != value)
        }

    def changed(self) -> list[str]:
        """The files that are not now as they were read."""
        files = [name for name in self.read() if not name.startswith((VARIABLE, OPTION))]
        return [name for name in files if not name.endswith("/") and hash_now(name) != self.hashes[name]]


_watchers: dict[Inputs, set[int | None]] = {}  # each with the threads whose reading is not its concern
_started_by_runs: WeakSet[threading.Thread] = WeakSet()


@contextmanager
def watching(report: Callable[[str, str], None] | None = None) -> Iterator[Inputs]:
    """Watch this thread, and those that users' code starts."""
    _install_hooks()
    before, inputs = set(threading.enumerate()), Inputs(report)
    _watchers[inputs] = {each.ident for each in before - {threading.current_thread(), *_started_by_runs}}
    try:
        yield inputs
    finally:
        del _watchers[inputs]
        _started_by_runs.update(set(threading.enumerate()) - before)


def watchers() -> list[Inputs]:
    return [inputs for inputs, others in list(_watchers.items()) if threading.get_ident() not in others]


def note(name: str, value: str) -> None:
    for inputs in watchers():
        inputs.note(name, value)


def note_path(path: str, ending: str = "", flags: int = os.O_RDONLY) -> None:
    """`ending` is a slash for a folder's listing."""
    if not _watchers or (whole := os.path.abspath(path)).startswith(_SYSTEM) or is_installed(whole):
        return
    for inputs in watchers():
        is_as_opened = not os.path.isabs(path) and os.getcwd() == inputs.folder
        name = (f"./{os.path.normpath(path)}" if is_as_opened else whole) + ending
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL | os.O_APPEND):
            inputs.note(name, WRITTEN)
        elif name not in inputs.hashes and (ending or not os.path.isdir(path)):
            inputs.note(name, hash_now(name))
            if flags & os.O_RDWR:
                inputs.note(name, UPDATED)


def hash_now(name: str) -> str:
    if name.startswith(VARIABLE):
        value = os.environb.get(os.fsencode(name.removeprefix(VARIABLE)))
        return ABSENT if value is None else short_hash(value)
    try:
        if name.endswith("/"):
            listing = sorted(each for each in os.listdir(name) if not _is_made_by_sweeps(name, each))
            return short_hash(os.fsencode("/".join(listing)))
        if not stat.S_ISREG((status := os.stat(name)).st_mode):
            return ABSENT  # reading a pipe would take what is meant for the robot
        is_settled = time.time() - status.st_ctime > _CLOCK_STEP_S
        stamp = status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
        return (_file_hash if is_settled else _file_hash.__wrapped__)(name, stamp)
    except OSError, ValueError:
        return ABSENT


class Options(Namespace):
    """A script's parsed options. Only those that are read count, so that `--runs` can be raised."""

    def __getattribute__(self, name: str) -> Any:
        if _watchers and name != "__class__":
            for each in super().__getattribute__("__dict__") if name.startswith("_") else [name]:
                note(OPTION + each, "")
        return super().__getattribute__(name)


class Arguments(list[str]):
    """A copy's `sys.argv`, which counts if users' code reads or parses it."""

    def __getitem__(self, place: Any) -> Any:
        if place != 0:
            self._note_reading()
        return super().__getitem__(place)

    def __iter__(self) -> Iterator[str]:
        self._note_reading()
        return super().__iter__()

    def __contains__(self, word: object) -> bool:
        self._note_reading()
        return super().__contains__(word)

    def __len__(self) -> int:
        self._note_reading()
        return super().__len__()

    def _note_reading(self) -> None:
        frame = sys._getframe(2)
        if _is_users(frame) or frame.f_globals.get("__name__") in ("argparse", "optparse"):
            note(ARGUMENTS, "")


def _is_users(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    return not comes_with_hubbub(module) and not is_installed(frame.f_code.co_filename)


def _is_asked_by_users() -> bool:
    """Whether users' code called the function that asks this, at most by way of Python's own helpers."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _HELPERS:
        frame = frame.f_back
    return _is_users(frame)


def _is_made_by_sweeps(folder: str, name: str) -> bool:
    return name in ("__pycache__", "results") or os.path.exists(os.path.join(folder, name, "study.json"))


@lru_cache(maxsize=4096)
def _file_hash(path: str, _stamp: object) -> str:
    with open(path, "rb") as file:
        return short_hash(file_digest(file, "sha256"))


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _watchers and event == "exec":
        _note_if_loaded_by_path(arguments[0], sys._getframe(1))
    if not _watchers or event not in _EVENTS:
        return
    place, ending, flags = _EVENTS[event]
    path, reader = arguments[place] or ".", sys._getframe(1).f_globals.get("__name__", "")
    is_path = isinstance(path, str | bytes | os.PathLike) and not reader.startswith(_READERS_OF_CODE)
    if is_path and not (path := os.fsdecode(path)).endswith(_CACHES):
        note_path(path, ending, arguments[2] if event == "open" else flags)


def _note_if_loaded_by_path(code: Any, runner: FrameType) -> None:
    """A file that users' code runs with a loader's `exec_module` is no part of the capture."""
    loader = runner.f_back
    if loader and loader.f_code.co_name == "exec_module" and loader.f_back and _is_users(loader.f_back):
        note_path(code.co_filename)


class _Environ(type(os.environ)):  # type: ignore[misc]
    def __getitem__(self, name: str) -> Any:
        if _watchers and _is_asked_by_users() and not name.endswith("_THREADS"):  # which workers are given
            note(VARIABLE + name, hash_now(VARIABLE + name))
        return super().__getitem__(name)

    def __setitem__(self, name: str, value: str) -> None:
        """A default that the code gives a missing variable counts as its value, as workers inherit it."""
        super().__setitem__(name, value)
        for inputs in watchers():
            if inputs.hashes.get(VARIABLE + name) == ABSENT:
                inputs.hashes[VARIABLE + name] = hash_now(VARIABLE + name)


def _stat(path: Any, *, usual: Any = os.stat, **options: Any) -> os.stat_result:
    """`os.stat`, which has no audit event, and by which code asks whether a file exists."""
    if _watchers and isinstance(path, str | os.PathLike) and _is_asked_by_users():
        note_path(os.fsdecode(path), flags=os.O_RDWR)  # a log that it goes on to write is no input
    return usual(path, **options)  # type: ignore[no-any-return]


@cache
def _install_hooks() -> None:
    """Python cannot remove an audit hook, so these stay, and do nothing while nobody watches."""
    sys.addaudithook(_audit)
    os.environ.__class__ = _Environ
    for abilities in os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks:
        if os.stat in abilities:
            abilities.add(_stat)
    os.stat = _stat
