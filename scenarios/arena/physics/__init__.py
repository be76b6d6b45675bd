"""The arena's compiled loops. Each serves all copies, one after another, so no copy can affect the next."""

from collections.abc import Callable
from functools import cache
from typing import Any

from hubbub.base.compiling import compiled, compiled_for

# These loops allocate nothing, so numba need not count references, which is slow to compile and run.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def fast(loop: Callable[..., Any]) -> Callable[..., Any]:
    return compiled(loop, **_OPTIONS)


@cache
def unchecked(loop: Callable[..., Any]) -> Callable[..., Any]:
    """For each tick's calls, with C-ordered arrays of the arena's own types. A check would take longer."""
    entry: Any = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or compiled_for(loop, arguments, **_OPTIONS)
        return entry(*arguments)

    return call
