"""The control for a learned protocol: signals are shuffled, while all other messages stay whole."""

from collections import deque
from random import Random

_POOL = 64  # as `radio.shuffle` has


class Shuffler:
    """Swaps each signal for an earlier one, so that all are as common as before, but tell nothing of now."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._earlier: deque[int] = deque(maxlen=_POOL)

    def swapped(self, signal: int) -> int:
        said = self._rng.choice(self._earlier) if self._earlier else signal
        self._earlier.append(signal)
        return said
