"""Loops that numba compiles. It takes 0.4 s to import, so nothing here imports it before it is needed."""

import time
from collections.abc import Callable
from pickle import UnpicklingError
from typing import Any

Loop = Callable[..., Any]

_WORTH_COMPILING_S = 0.25


def compiled(function: Loop) -> Loop:
    """Compiled, and kept on disk if that can be done.

    numba's cache notices edits only to the function's own file, so keep its helpers there.
    """
    from numba import njit

    try:
        chosen: Loop = njit(cache=True)(function)
    except RuntimeError:  # no folder can be written to
        chosen = njit(function)

    def call(*arguments: Any) -> Any:
        nonlocal chosen
        try:
            return chosen(*arguments)
        except (OSError, EOFError, UnpicklingError):  # a full disk or a damaged cache; nothing has run yet
            chosen = njit(function)
            return chosen(*arguments)

    return call


class CompiledWhenBusy:
    """Runs a loop as plain Python until it has cost about as much as loading numba. Both give one result."""

    def __init__(self, function: Loop, *helpers: Loop) -> None:
        self.function, self.helpers = function, helpers
        self.spent_s = 0.0
        self.fast: Loop | None = None

    def __call__(self, expected_s: float, *arguments: Any) -> Any:
        """`expected_s` is roughly how long this call would take in plain Python."""
        if self.fast is None and self.spent_s + expected_s > _WORTH_COMPILING_S:
            from numba.extending import register_jitable

            for helper in self.helpers:
                register_jitable(helper)
            self.fast = compiled(self.function)
        if self.fast:
            return self.fast(*arguments)
        began_s = time.thread_time()
        result = self.function(*arguments)
        self.spent_s += time.thread_time() - began_s
        return result
