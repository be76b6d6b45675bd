"""Makes one array of floats from whatever bodies an array robot hears."""

from collections import Counter
from math import nan
from typing import Any

import numpy as np

from hubbub.broker.arrays.rows import Array

_NUMBERS = frozenset((bool, int, float))


class Unshaped(np.ndarray):
    """No bodies, before anyone can tell how wide they will be. `body[:, k]` works, for any k."""

    def __getitem__(self, key: Any) -> Any:
        if self.ndim == 1 and type(key) is tuple and len(key) == 2 and type(key[1]) is int:
            return np.asarray(self)[key[0]]
        return super().__getitem__(key)


class BodyShaper:
    """How one class hears. A width of 0 stands for a bare number."""

    def __init__(self, declared_width: int | None) -> None:
        self.width, self.is_declared = declared_width, declared_width is not None
        self.misfit_width: int | None = None  # of some numbers that it got as NaN, without asking for that

    def note_said(self, bodies: Array) -> None:
        if not self.is_declared:
            self.width = _width(bodies)

    def as_floats(self, bodies: Array | list[Any]) -> Array:
        """It may be the array that was given."""
        if self.width is None and len(bodies):
            self.width = _commonest_width(bodies)
        if self.width is None:
            return np.full(len(bodies), nan) if len(bodies) else np.zeros(0).view(Unshaped)
        shape = (len(bodies), self.width) if self.width else (len(bodies),)
        if isinstance(bodies, list):
            return np.array(self._fitted(bodies, self.width), float).reshape(shape)
        if bodies.size == len(bodies) * max(self.width, 1):
            return bodies.astype(float, copy=False).reshape(shape)
        self._note_misfit(_width(bodies))
        return np.full(shape, nan)

    def _fitted(self, bodies: list[Any], width: int) -> list[Any]:
        if not width and _NUMBERS.issuperset(map(type, bodies)):
            return bodies
        fitted, size = [], max(width, 1)
        for body in bodies:
            found = _plain_width(body)
            if found is not None and max(found, 1) == size:
                fitted.append(body if found else (body,))
            else:
                fitted.append((nan,) * size)
                self._note_misfit(found)
        return fitted

    def _note_misfit(self, width: int | None) -> None:
        if width is not None and not self.is_declared:
            self.misfit_width = width


def _width(bodies: Array) -> int:
    return int(bodies.shape[1]) if bodies.ndim > 1 else 0


def _plain_width(body: Any) -> int | None:
    if type(body) is tuple and body and _NUMBERS.issuperset(map(type, body)):
        return len(body)
    return 0 if type(body) in _NUMBERS else None


def _commonest_width(bodies: Array | list[Any]) -> int | None:
    if not isinstance(bodies, list):
        return _width(bodies)
    counts = Counter(width for width in map(_plain_width, bodies) if width is not None)
    return max(counts, key=counts.__getitem__, default=None)
