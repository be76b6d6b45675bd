"""Which array robots share an object inline: those of one class and brief that start together."""

from typing import Any

import numpy as np
from msgspec import Struct

from hubbub.agents import ArrayRobot
from hubbub.base.bad_input import BadInput
from hubbub.broker.arrays.bodies import BodyShaper
from hubbub.broker.arrays.rows import Array, Ids
from hubbub.broker.inboxes import Inboxes

PLAIN = -1
_MAX_BODY_WIDTH = 2**15


class Kind(Struct):
    """What is known of a class."""

    name: str
    bodies: BodyShaper
    senses_like: Any = None  # the latest that a world gave one of its robots apart


class Groups:
    def __init__(self, inboxes: Inboxes) -> None:
        robots = inboxes.radio.robots
        self.of = np.full(robots, PLAIN, np.int32)  # each robot's group
        self.row = np.zeros(robots, np.int64)  # and its place there
        self.kinds: list[Kind] = []  # of each group
        self._inboxes, self._known = inboxes, dict[type, Kind]()

    def add(self, kind: type[ArrayRobot], ids: Ids) -> int:
        if kind not in self._known:
            width = kind.body_width
            if width is not None and not (isinstance(width, int) and 0 <= width <= _MAX_BODY_WIDTH):
                raise BadInput(
                    f"{kind.__name__}.body_width is {width!r:.60}, "
                    f"but must be None or a whole number from 0 to {_MAX_BODY_WIDTH:,}."
                )
            self._known[kind] = Kind(kind.__name__, BodyShaper(width))
        self.kinds.append(self._known[kind])
        self._put(ids, len(self.kinds) - 1)
        return len(self.kinds) - 1

    def make_plain(self, robot: int) -> None:
        if self.of[robot] != PLAIN:
            self._inboxes.arrays.take(ids := np.array([robot]))
            self._put(ids, PLAIN)

    def split(self, robots: Ids) -> list[tuple[int, Any]]:
        """Each group that these robots are of, and the places of its robots among them."""
        if len(self.kinds) == 1 and self._inboxes.array_robots == len(self.of):
            return [(0, slice(None))] if len(robots) else []
        return sorted_out(self.of[robots])

    def remarks(self) -> list[str]:
        return [
            f"{kind.name} heard bodies of {_numbers(kind.bodies.misfit_width)}, which it got as NaN, as it "
            f"takes {_numbers(kind.bodies.width or 0)}. To choose, give the class a body_width."
            for kind in self._known.values()
            if kind.bodies.misfit_width is not None
        ]

    def _put(self, ids: Ids, group: int) -> None:
        self.of[ids], self.row[ids] = group, np.arange(len(ids))
        self._inboxes.mark(ids, group != PLAIN)


def sorted_out(labels: Array) -> list[tuple[int, Array]]:
    """Each label, and the places at which it stands."""
    if not len(labels):
        return []
    is_short = labels.max() < 2**15  # numpy sorts such integers in linear time
    order = (labels.astype(np.int16) if is_short else labels).argsort(kind="stable")
    in_order = labels[order]
    ends = [*(np.flatnonzero(in_order[1:] != in_order[:-1]) + 1).tolist(), len(order)]
    return [(int(in_order[first]), order[first:end]) for first, end in zip([0, *ends], ends)]


def _numbers(width: int) -> str:
    return "one number" if width < 2 else f"{width:,} numbers"
