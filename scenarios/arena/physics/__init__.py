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


_entries: dict[object, Callable[..., Any]] = {}


def unchecked(loop: Callable[..., Any], optional: object = None) -> Callable[..., Any]:
    """For each tick's calls, with C-ordered arrays of the arena's own types. A check would take longer.

    If one of the loop's arguments may be None, give it as `optional` too: the two cases are compiled apart.
    """
    key = loop if optional is None else (loop, type(optional))
    return _entries.get(key) or partial(_compile_and_call, loop, key)


def _compile_and_call(loop: Callable[..., Any], key: object, *arguments: Any) -> Any:
    _entries[key] = compiled_for(loop, arguments, **_OPTIONS)
    return _entries[key](*arguments)
