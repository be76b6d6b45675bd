"""Rounds a body's numbers to what so many bits can hold."""

import math
from typing import Any

import numpy as np

from hubbub.base.payload import pack
from hubbub.noise.radio.air import Air
from hubbub.noise.radio.bodies import Rows
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Numbers

# Of a float of at least so many bits, those in its exponent. At 16, 32 and 64 it is IEEE 754's.
_EXPONENT_BITS = (2, 2), (6, 3), (8, 4), (16, 5), (32, 8), (64, 11)


def quantised(body: Any, bits: int) -> tuple[Any, int]:
    """The body as it arrives, and its size. Lists are free; text and the like cost their msgpack size."""
    kind = type(body)
    if kind is float:
        return _rounded(body, bits), bits
    if kind is int:
        return min(max(body, -(2 ** (bits - 1))), 2 ** (bits - 1) - 1), bits
    if kind is tuple:
        parts = [quantised(part, bits) for part in body]
        return tuple(part for part, _ in parts), sum(size for _, size in parts)
    if kind is dict:
        values, size = quantised(tuple(body.values()), bits)
        return dict(zip(body, values)), size + sum(8 * len(pack(key)) for key in body)
    return body, 8 * len(pack(body))


def quantised_rows(store: Store, bodies: Rows, bits: int) -> tuple[Rows, int]:
    """The same for an array, with the size of one row."""
    if bodies.dtype == bool:
        return bodies, 8 * bodies[:1].size
    if bodies.dtype.kind == "f":
        bodies = bodies.astype(np.float64, order="C")
        store.run(_round_each, bodies.ravel() if store.is_compiled else bodies.ravel().data, bits)
    else:
        limits = np.iinfo(bodies.dtype)
        bodies = bodies.clip(max(-(2 ** (bits - 1)), limits.min), min(2 ** (bits - 1) - 1, limits.max))
    return bodies, bits * bodies[:1].size


def _round_each(_air: Air, values: Numbers, bits: int) -> None:
    for place in range(len(values)):
        values[place] = _rounded(values[place], bits)


def _rounded(value: float, bits: int) -> float:
    """To the nearest float of this size, or to the largest."""
    if not math.isfinite(value):
        return value
    exponent_bits = 0
    for least, size in _EXPONENT_BITS:
        if bits >= least:
            exponent_bits = size
    fraction_bits, top = max(0, bits - 1 - exponent_bits), (1 << exponent_bits - 1) - 1
    magnitude = min(abs(value), math.ldexp(2 - math.ldexp(1.0, -fraction_bits), top))
    step = math.ldexp(1.0, max(math.frexp(magnitude)[1] - 1, 1 - top) - fraction_bits)
    return math.copysign(round(magnitude / step) * step, value)
