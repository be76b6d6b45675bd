"""Rounds a body's numbers to what so many bits can hold."""

import math
from typing import Any

from hubbub.base.payload import pack

# Of a float of at least so many bits, those in its exponent. At 16, 32 and 64 it is IEEE 754's.
_EXPONENT_BITS = {64: 11, 32: 8, 16: 5, 8: 4, 6: 3, 2: 2}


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


def _rounded(value: float, bits: int) -> float:
    """To the nearest float of this size, or to the largest."""
    if not math.isfinite(value):
        return value
    exponent_bits = next(size for least, size in _EXPONENT_BITS.items() if bits >= least)
    fraction_bits, top = max(0, bits - 1 - exponent_bits), 2 ** (exponent_bits - 1) - 1
    size = min(abs(value), math.ldexp(2 - 2.0**-fraction_bits, top))
    step = math.ldexp(1, max(math.frexp(size)[1] - 1, 1 - top) - fraction_bits)
    return math.copysign(round(size / step) * step, value)
