"""Who is near enough to hear whom."""

from collections.abc import Sequence
from importlib import import_module
from math import dist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.noise.chance import Chance
from hubbub.noise.frame import Frame
from hubbub.noise.radio_settings import RadioSettings

Places = Sequence[Sequence[float]] | NDArray[np.float64]

# Up to this many distances, measuring each one beats building a tree.
_FEW_DISTANCES = 600
# Rounding must not put a listener at exactly the range out of it.
_SLACK = 1 + 1e-12
# Fading carries a frame further than this many standard deviations 3 times in 100,000.
_FADING_CUTOFF = 4


class Space:
    """The robots' places. Until a world moves them, they all stand at the origin."""

    settings: RadioSettings

    def __init__(self, robots: int, chance: Chance) -> None:
        self.chance = chance
        self.move([(0.0, 0.0)] * robots)
        if robots**2 > _FEW_DISTANCES:
            import_module("scipy.spatial")  # slow, so not in the middle of the run

    def move(self, places: Places) -> None:
        # A copy, because worlds change their arrays in place.
        self.places = np.array(places, float)
        self._near: dict[int, tuple[int, ...]] = {}
        self._points: list[list[float]] = []

    def retune(self, settings: RadioSettings) -> None:
        self.settings = settings
        self._near = {}

    def points(self) -> list[list[float]]:
        """Every robot's [x, y]."""
        self._points = self._points or self.places.tolist()
        return self._points

    def near(self, robot: int) -> tuple[int, ...]:
        """The others within `range_m` of a robot, in id order."""
        if (near := self._near.get(robot)) is None:
            points = self.points()
            here, range_m = points[robot], self.settings.range_m * _SLACK
            near = self._near[robot] = tuple(
                [
                    other
                    for other, there in enumerate(points)
                    if dist(here, there) <= range_m and other != robot
                ]
            )
        return near

    def find_listeners(self, frames: list[Frame]) -> None:
        """Set each frame's listeners to those that it would reach from here."""
        if self.settings.shadowing_db:
            for frame, listeners in zip(frames, self._through_fading(frames)):
                frame.listeners = listeners
            return
        robots = len(self.places)
        if len(frames) * robots > _FEW_DISTANCES and len(self._near) < robots:
            one, other = (
                _tree(self.places).query_pairs(self.settings.range_m * _SLACK, output_type="ndarray").T
            )
            self._near = dict(enumerate(_grouped(np.append(one, other), np.append(other, one), robots)))
        known = self._near
        for frame in frames:
            frame.listeners = known.get(frame.sender) or self.near(frame.sender)

    def _through_fading(self, frames: list[Frame]) -> list[tuple[int, ...]]:
        from scipy.special import ndtr

        range_m = self.settings.range_m
        sigmas_per_decade = 10 * self.settings.path_loss_exponent / self.settings.shadowing_db
        reach_m = range_m * 10 ** (_FADING_CUTOFF / sigmas_per_decade)
        senders = np.array([frame.sender for frame in frames], np.uint64)
        numbers = np.array([frame.number for frame in frames], np.uint64)
        pairs = _tree(self.places[senders]).sparse_distance_matrix(
            _tree(self.places), reach_m, output_type="ndarray"
        )
        owners, listeners = pairs["i"], pairs["j"].astype(np.uint64)
        with np.errstate(divide="ignore", invalid="ignore"):
            chance_of_fade = ndtr(sigmas_per_decade * np.log10(pairs["v"] / range_m))
        faded = self.chance.draw(senders[owners], listeners, numbers[owners]) < chance_of_fade
        heard = ~faded & (listeners != senders[owners])
        return _grouped(owners[heard], pairs["j"][heard], len(frames))


def _tree(places: NDArray[np.float64]) -> Any:
    from scipy.spatial import KDTree

    return KDTree(places, balanced_tree=False, compact_nodes=False)


def _grouped(owners: NDArray[np.intp], members: NDArray[np.intp], groups: int) -> list[tuple[int, ...]]:
    """Each owner's members, sorted."""
    keys = owners << 32 | members
    keys.sort()
    flat = tuple((keys & 0xFFFFFFFF).tolist())
    ends = np.bincount(owners, minlength=groups).cumsum().tolist()
    return [flat[start:end] for start, end in zip([0, *ends], ends)]
