"""The arena's compiled loops. Each serves all copies, one after another, so no copy can affect the next."""

from collections.abc import Callable
from functools import cache
from typing import Any

from hubbub.base.compiling import compiled


@cache
def fast(loop: Callable[..., Any]) -> Callable[..., Any]:
    """These loops allocate nothing, so numba need not count references, which is slow to compile and run."""
    return compiled(loop, error_model="numpy", _nrt=False)
