"""Loops that numba compiles. It takes 0.5 s to load, so nothing here imports it before it is needed.

A loop may call plain functions of its own package, in any file. If one has the attribute `when_compiled`,
that function stands in for it.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from hashlib import sha256
from pickle import UnpicklingError
from types import CodeType, FunctionType
from typing import Any

import numpy as np
lazy from numba import njit, typeof
lazy from numba.extending import overload

from hubbub.base.nested_code import codes_in

Loop = Callable[..., Any]

_WORTH_COMPILING_S = 0.25

_DISK_TROUBLE = OSError, EOFError, UnpicklingError  # a full disk or a damaged cache


def compiled(function: Loop, **options: Any) -> Loop:
    """Compiled with numba's options, and kept on disk if that can be done."""
    chosen = _dispatcher(function, options, may_cache=True)

    def call(*arguments: Any) -> Any:
        nonlocal chosen
        try:
            return chosen(*arguments)
        except _DISK_TROUBLE:  # nothing has run yet
            chosen = _dispatcher(function, options, may_cache=False)
            return chosen(*arguments)

    return call


def compiled_for(function: Loop, arguments: tuple[Any, ...], **options: Any) -> Loop:
    """Compiled now, and quicker to call, as it takes on trust that arguments have the types of these."""
    types = tuple(map(typeof, arguments))
    try:
        entry: Loop = (dispatcher := _dispatcher(function, options, may_cache=True)).compile(types)
        if dispatcher.stats.cache_misses:
            _explain_the_wait()
    except _DISK_TROUBLE:
        entry = _dispatcher(function, options, may_cache=False).compile(types)
    return entry


@cache
def _explain_the_wait() -> None:
    if sys.stderr.isatty():
        print("\rhubbub: compiling, which takes up to 20 s. Later runs start at once.", file=sys.stderr)


def _dispatcher(function: Loop, options: dict[str, Any], may_cache: bool) -> Any:
    # numba's cache notices edits only to the loop's own file, so its name must tell of all the others.
    stamp = sha256(repr(list(_sources(function, set()))).encode()).hexdigest()[:12]
    stamped = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    stamped.__qualname__ = f"{function.__qualname__}_{stamp}"
    try:
        return njit(cache=may_cache, **options)(stamped)
    except RuntimeError:  # no folder can be written to
        return njit(**options)(stamped)


def _sources(function: Loop, seen: set[Loop]) -> Iterator[object]:
    """All that is compiled into a function. Its helpers are made known to numba on the way."""
    function = getattr(function, "when_compiled", function)
    yield [cell.cell_contents for cell in function.__closure__ or ()], function.__defaults__
    for code in codes_in(function.__code__):
        yield code.co_code, code.co_names, [each for each in code.co_consts if type(each) is not CodeType]
        for value in map(function.__globals__.get, code.co_names):
            if isinstance(value, int | float | tuple):
                yield value
            elif isinstance(value, np.ndarray):
                yield value.tobytes()
            elif isinstance(value, type):
                yield getattr(value, "_fields", None)
            elif type(value) is FunctionType and _package(value) == _package(function) and value not in seen:
                seen.add(value)
                _make_known(value)
                yield from _sources(value, seen)


def _package(function: Loop) -> str:
    return function.__module__.partition(".")[0]


@cache
def _make_known(helper: Loop) -> None:
    # Inlined, as a call would copy each array of a tuple of them.
    overload(helper, {"forceinline": True}, strict=False)(
        lambda *_, **__: getattr(helper, "when_compiled", helper)
    )


class CompiledWhenBusy:
    """Runs a loop as plain Python until it has cost about as much as loading numba. Both give one result."""

    def __init__(self, function: Loop, **options: Any) -> None:
        self.function, self.options = function, options
        self.spent_s = 0.0
        self.fast: Loop | None = None

    def __call__(self, expected_s: float, *arguments: Any) -> Any:
        """`expected_s` is roughly how long this call would take in plain Python."""
        if self.fast is None and self.spent_s + expected_s > _WORTH_COMPILING_S:
            self.fast = compiled(self.function, **self.options)
        if self.fast:
            return self.fast(*arguments)
        began_s = time.thread_time()
        result = self.function(*arguments)
        self.spent_s += time.thread_time() - began_s
        return result
