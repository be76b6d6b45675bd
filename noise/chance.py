"""Random draws that depend on what they are for, never on the order in which they are made."""

from hashlib import blake2b
from random import Random
from typing import Any

_MASK = 2**64 - 1


class Chance:
    """One purpose's source of randomness, such as `Chance(seed, "loss")`."""

    def __init__(self, *purpose: int | str) -> None:
        self.key = int.from_bytes(blake2b(repr(purpose).encode(), digest_size=8).digest())

    def about(self, *purpose: int | str) -> "Chance":
        """An independent source for a narrower purpose."""
        return Chance(self.key, *purpose)

    def rng(self, *purpose: int | str) -> Random:
        """A stream, for draws that do have an order of their own."""
        return Random(self.about(*purpose).key)

    def draw(self, first: Any, second: Any = 0, third: Any = 0) -> Any:
        """The uniform number in [0, 1) that belongs to three integers, or to arrays of `uint64`."""
        bits = (
            self.key + first * 0x9E3779B97F4A7C15 + second * 0xD1B54A32D192ED03 + third * 0x8CB92BA72F3D8DD7
        ) & _MASK
        # SplitMix64's finaliser. Its last shift touches only low bits, which a float drops anyway.
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _MASK
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _MASK
        return (bits >> 11) * 2.0**-53
