"""The tips that a forager has heard, and which of them is worth a choice."""

from math import dist, floor
from typing import NamedTuple

from hubbub.agents.foraging.terms import SAME_PATCH_DM, Place, Tip


class Zoning(NamedTuple):
    """The grid of zones, each of which has a home."""

    left_m: float
    bottom_m: float
    width_m: float
    height_m: float

    def in_zones(self, place_dm: Place) -> tuple[float, float]:
        x_m, y_m = place_dm[0] / 10, place_dm[1] / 10
        return (x_m - self.left_m) / self.width_m, (y_m - self.bottom_m) / self.height_m

    def zone_at(self, place_dm: Place) -> tuple[int, ...]:
        return tuple(map(floor, self.in_zones(place_dm)))


class Tips:
    """In a large swarm, robots that took every tip would gather in herds, which jam and leave the rest bare.

    So a tip counts only in its own zone, and only until a crowd of robots has told of its patch.
    """

    def __init__(self, life_s: float, crowd: int, zoning: Zoning | None) -> None:
        self._life_ds, self._crowd, self._zoning = 10 * life_s, crowd, zoning
        self._heard: dict[int, Tip] = {}  # each robot's latest
        self.used_ds = -1  # tips up to this time are done with

    def hear(self, robot: int, tip: Tip) -> None:
        self._heard[robot] = max(tip, self._heard.get(robot, tip))

    def latest(self, here_dm: Place, now_ds: int) -> Tip | None:
        if not self._heard:
            return None
        self._heard = {
            robot: tip for robot, tip in self._heard.items() if now_ds - tip.time_ds <= self._life_ds
        }
        if (tip := max(self._heard.values(), default=None)) is None or tip.time_ds <= self.used_ds:
            return None
        if not self._counts(tip, here_dm):
            self.used_ds = tip.time_ds
            return None
        return tip

    def _counts(self, tip: Tip, here_dm: Place) -> bool:
        if self._zoning and self._zoning.zone_at(tip.place_dm) != self._zoning.zone_at(here_dm):
            return False
        return (
            sum(dist(each.place_dm, tip.place_dm) <= SAME_PATCH_DM for each in self._heard.values())
            < self._crowd
        )
