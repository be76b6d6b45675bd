"""Holds a run back, so that so many simulated seconds take one real one."""

import time
from collections.abc import Callable
from typing import Any

from hubbub.base.bad_input import BadInput

_LEAST_PACE, _MOST_PACE = 1e-6, 1e9
_NAP_S = 0.02


def checked_pace(pace: Any) -> float:
    if isinstance(pace, bool) or not isinstance(pace, int | float) or not _LEAST_PACE <= pace <= _MOST_PACE:
        raise BadInput(
            f"pace is {pace!r:.40}, but must be between {_LEAST_PACE:g} and {_MOST_PACE:g}: "
            "the simulated seconds in a real one."
        )
    return float(pace)


class Pacer:
    """A run that falls behind catches up as soon as it can, so that delays do not add up."""

    def __init__(self, pace: float) -> None:
        self.pace, self.is_paused = pace, False
        self.behind_s = 0.0  # the most by which a turn was late, in real seconds
        self.reached_s = 0.0  # the simulated time up to which the run is worked out
        # A simulated time, and the real one at which it was due.
        self._from_s = 0.0
        self._since: float | None = None

    @property
    def _due_s(self) -> float:
        if self.is_paused or self._since is None:
            return self._from_s
        return self._from_s + (time.monotonic() - self._since) * self.pace

    @property
    def clock_s(self) -> float:
        """The simulated time that a person should be seeing."""
        return min(self._due_s, self.reached_s)

    def change(self, pace: float, is_paused: bool, from_s: float | None = None) -> None:
        self._from_s, self._since = self.clock_s if from_s is None else from_s, time.monotonic()
        self.pace, self.is_paused = pace, is_paused

    def hold(self, now_s: float, wait: Callable[[float], None]) -> None:
        """Until this simulated time is due. `wait` takes real seconds, and may return early."""
        self._since, self.reached_s = self._since or time.monotonic(), now_s
        wait(0)
        while (early_s := now_s - self._due_s) > 0:
            wait(_NAP_S if self.is_paused else min(early_s / self.pace, _NAP_S))
        if not self.is_paused:
            self.behind_s = max(self.behind_s, -early_s / self.pace)
