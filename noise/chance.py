"""Random draws that depend on what they are for, never on the order in which they are made."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from hashlib import blake2b
from itertools import repeat
from random import Random
from typing import Any

import numpy as np

Draw = Callable[..., Any]
# Below this many draws, plain Python is done before numpy has started.
FEW_DRAWS = 20
_PLAIN = {int, str}


class Chance:
    """One purpose's source of randomness, such as `Chance(seed, "loss")`."""

    def __init__(self, *purpose: int | str) -> None:
        if not _PLAIN.issuperset(map(type, purpose)):
            purpose = _native(purpose)
        self.key = int.from_bytes(blake2b(repr(purpose).encode(), digest_size=8).digest())

    def about(self, *purpose: int | str) -> Chance:
        """An independent source for a narrower purpose."""
        return Chance(self.key, *purpose)

    def rng(self, *purpose: int | str) -> Random:
        """A stream, for draws that do have an order of their own."""
        return Random(self.about(*purpose).key)

    @cached_property
    def draw(self) -> Draw:
        """`draw(a, b=0, c=0)` is the uniform number in [0, 1) that belongs to these integers."""
        key = self.key

        def draw(a: Any, b: Any = 0, c: Any = 0) -> float:
            try:
                return keyed_draw(key, a, b, c)
            except OverflowError:  # numpy's signed and small integers cannot hold a stride
                return keyed_draw(key, int(a), int(b), int(c))

        return draw

    @cached_property
    def draw_arrays(self) -> Draw:
        """The same numbers as `draw`, for arrays of `uint64`."""
        return partial(_draw_arrays, np.array(self.key, np.uint64))

    def draw_each(self, firsts: Sequence[int], seconds: Sequence[int], third: int = 0) -> list[float]:
        """`draw` for each pair, by whichever way is quicker."""
        if len(firsts) < FEW_DRAWS:
            return list(map(self.draw, firsts, seconds, repeat(third)))
        keys = [np.fromiter(each, np.uint64, len(each)) for each in (firsts, seconds, [third])]
        drawn: list[float] = self.draw_arrays(*keys).tolist()
        return drawn


def _native(purpose: Any) -> Any:
    """With Python's numbers and text for numpy's, which print otherwise."""
    if type(purpose) in (tuple, list):
        return type(purpose)(map(_native, purpose))
    return purpose.item() if isinstance(purpose, np.generic) else purpose


def _splitmix(integer: Callable[[int], Any]) -> Draw:
    """SplitMix64 at an index made of three integers. numpy is quicker with constants of its own type."""
    mask, zero, thirty, twenty_seven, eleven = map(integer, (2**64 - 1, 0, 30, 27, 11))
    stride_a, stride_b, stride_c = map(integer, (0x9E3779B97F4A7C15, 0xD1B54A32D192ED03, 0x8CB92BA72F3D8DD7))
    mix_1, mix_2 = map(integer, (0xBF58476D1CE4E5B9, 0x94D049BB133111EB))

    def draw(key: Any, a: Any, b: Any = zero, c: Any = zero) -> Any:
        bits = (key + a * stride_a + b * stride_b + c * stride_c) & mask
        bits = (bits ^ bits >> thirty) * mix_1 & mask
        # The finaliser's last shift is left out: it changes only bits below the top 31.
        return (((bits ^ bits >> twenty_seven) * mix_2 & mask) >> eleven) * 2.0**-53

    return draw


_draw_arrays, _draw_unsigned = _splitmix(partial(np.array, dtype=np.uint64)), _splitmix(int)


def _draw_compiled(key: int, a: int, b: int, c: int) -> Any:
    return _draw_unsigned(np.uint64(key), np.uint64(a), np.uint64(b), np.uint64(c))


# `keyed_draw(chance.key, a, b, c)` is `chance.draw(a, b, c)`, for loops that may be compiled.
keyed_draw: Callable[[int, int, int, int], float] = _splitmix(int)
keyed_draw.when_compiled = _draw_compiled  # type: ignore[attr-defined]
