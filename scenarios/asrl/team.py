"""Who leads, who follows, and where they all stand."""

from math import cos, pi, sin
from random import Random

from msgspec import Struct

from hubbub.agents.asrl.language import BLIND, Senses
from hubbub.scenarios.asrl.settings import AsrlSettings

RING_M = 1.0


class Cast(Struct, frozen=True):
    """The roles in one iteration."""

    leader: int
    followers: tuple[int, ...]
    waves: tuple[tuple[int, ...], ...]  # the followers, grouped by when they act
    members: tuple[int, ...]
    # Bystanders, and newcomers who wait to be enrolled. Without turns, their inboxes would only grow.
    outsiders: dict[int, Senses]


def casts(settings: AsrlSettings, size: int) -> list[Cast]:
    """The casts that a team of the first `size` robots goes through, one an iteration."""
    found, outsiders = [], dict.fromkeys(range(size, settings.robots), BLIND)
    for leader in range(size if settings.leader == "rotating" else 1):
        members = (*range(leader, size), *range(leader))
        followers = members[1:]
        # To be seen in time, a robot must act before the one that watches it.
        in_line = settings.watch == "current" or not followers
        waves = tuple(zip(followers)) if in_line else (followers,)
        found.append(Cast(leader, followers, waves, members, outsiders))
    return found


class Formation:
    """Robot 0 stands in a ring of the others. Its teammates drift outwards and back, each at its own pace."""

    def __init__(self, settings: AsrlSettings, rng: Random) -> None:
        self.spokes = []
        for robot in range(1, settings.robots):
            angle_rad = 2 * pi * (robot - 1) / (settings.robots - 1)
            reach_m = settings.drift_m if robot < settings.team else 0.0
            period_s = settings.drift_s * rng.uniform(0.5, 1.5)
            self.spokes.append((cos(angle_rad), sin(angle_rad), reach_m, period_s))

    def places(self, time_s: float) -> list[tuple[float, float]]:
        places = [(0.0, 0.0)]
        for east, north, reach_m, period_s in self.spokes:
            distance_m = RING_M + reach_m * sin(pi * time_s / period_s) ** 2
            places.append((east * distance_m, north * distance_m))
        return places
