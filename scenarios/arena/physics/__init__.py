"""The arena's compiled loops. Each serves all copies, one after another, so no copy can affect the next."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from hubbub.base.compiling import compiled, compiled_for

# These loops allocate nothing, so numba need not count references, which is slow to compile and run.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def fast(loop: Callable[..., Any]) -> Callable[..., Any]:
    return compiled(loop, **_OPTIONS)


_entries: dict[Callable[..., Any], Callable[..., Any]] = {}


def unchecked(loop: Callable[..., Any]) -> Callable[..., Any]:
    """For each tick's calls, with C-ordered arrays of the arena's own types. A check would take longer."""
    return _entries.get(loop) or partial(_compile_and_call, loop)


def _compile_and_call(loop: Callable[..., Any], *arguments: Any) -> Any:
    _entries[loop] = compiled_for(loop, arguments, **_OPTIONS)
    return _entries[loop](*arguments)
