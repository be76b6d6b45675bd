"""The bodies of the frames on their way. Frames know them by their places."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.base.rows import as_plain

Rows = NDArray[Any]  # a number, or a row of numbers, for each message


class Bodies:
    """In one array while all are rows of one kind, and otherwise in a list."""

    def __init__(self) -> None:
        self.count = 0
        self._kept: Any = []

    def add(self, bodies: list[Any] | Rows) -> int:
        """Gives the place of the first. It may keep and change a list."""
        first, kept = self.count, self._kept
        self.count += len(bodies)
        if not first:
            self._kept = bodies if type(bodies) is list else bodies.copy()
        elif type(kept) is list:
            kept += as_plain(bodies)
        elif type(bodies) is list or (bodies.dtype, bodies.shape[1:]) != (kept.dtype, kept.shape[1:]):  # type: ignore[union-attr]
            self._kept = as_plain(kept[:first]) + as_plain(bodies)
        else:
            if self.count > len(kept):
                kept = self._kept = np.resize(kept, (2 * self.count, *kept.shape[1:]))
            kept[first : self.count] = bodies
        return first

    def take(self, places: NDArray[np.integer[Any]] | memoryview) -> list[Any] | Rows:
        kept = self._kept
        if type(kept) is not list:
            return kept.take(places, 0)  # type: ignore[no-any-return]
        return [kept[place] for place in places.tolist()]

    def keep_only(self, places: NDArray[np.integer[Any]]) -> None:
        """They get the places 0, 1, 2, ..."""
        self._kept, self.count = self.take(places), len(places)
