"""Who is near enough to hear whom."""

import cmath
import sys
from collections.abc import Callable, Sequence
from copy import copy
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.noise.chance import FEW_DRAWS, Chance
from hubbub.noise.radio.frame import Frame, keys_of
from hubbub.noise.radio.limits import MAX_RECEPTIONS, check_receptions

Places = Sequence[Sequence[float]] | NDArray[np.float64]

# Up to this many distances, measuring each one beats building a tree.
_FEW_DISTANCES = 900
# Rounding must not put a listener at exactly the range out of it.
SLACK = 1 + 1e-12
# Fades stop at four standard deviations, which this share stay within, so that a frame's reach has a bound.
_FADES_KEPT = 0.999968
_FADE_BINS = 256
_CROWD_SAMPLE = 128


class Space:
    """The robots' places. Until a world moves them, they all stand at the origin."""

    def __init__(self, robots: int, chance: Chance) -> None:
        self.robots, self.chance = robots, chance
        self.places, self.headings_rad = np.zeros((robots, 2)), np.zeros(robots)
        if robots**2 > _FEW_DISTANCES:
            import_module("scipy.spatial")  # slow, so not in the middle of the run

    def move(self, places: Places) -> None:
        self.places = np.array(places, float, order="C")  # a copy: worlds change their arrays in place
        if self.places.shape != (self.robots, 2):
            raise ValueError(f"move needs an (x, y) for each of {self.robots} robots, not {places!r:.60}")
        self._near: list[tuple[int, ...] | None] = [None] * self.robots
        self._points: list[complex] = []
        self._is_surveyed = False
        self._everyone: Any = None  # a tree of the places

    def retune(self, range_m: float, shadowing_db: float, path_loss_exponent: float) -> None:
        """Call this first."""
        self.range_m, decades_per_sigma = range_m * SLACK, shadowing_db / (10 * path_loss_exponent)
        self.faded_range_m = _faded_range_m(range_m, decades_per_sigma) if shadowing_db else None
        self.move(self.places)

    def as_at(self, places: NDArray[np.float64]) -> "Space":
        """This space when it had those places."""
        if places is self.places:
            return self
        earlier = copy(self)
        earlier.move(places)
        return earlier

    def fades(self, senders: NDArray[np.intp], listeners: NDArray[np.intp], numbers: NDArray[np.intp]) -> Any:
        """By how many standard deviations each frame is stronger at each listener."""
        return _sigmas(
            self.chance.draw_arrays(*(each.astype(np.uint64) for each in (senders, listeners, numbers)))
        )

    def points(self) -> list[complex]:
        """Every robot's place as x + yj, so that `abs(here - there)` is a distance."""
        if not self._points:
            self._points = self.places.view(complex).ravel().tolist()
            if not cmath.isfinite(sum(self._points)):  # as a tree also checks
                raise ValueError(f"move needs finite places, not {self.places.tolist()!r:.60}")
        return self._points

    def near(self, robot: int) -> tuple[int, ...]:
        """The others within `range_m` of a robot, in id order."""
        if (near := self._near[robot]) is None:
            points = self._points or self.points()
            here, range_m = points[robot], self.range_m
            found = [other for other, there in enumerate(points) if abs(here - there) <= range_m]
            found.remove(robot)
            near = self._near[robot] = tuple(found)
        return near

    def survey(self, senders: int) -> None:
        """Before asking who is `near` so many senders, find it for all robots at once if that is quicker."""
        if senders * self.robots > _FEW_DISTANCES and not self._is_surveyed:
            self._is_surveyed = True
            tree = self._tree_unless_crowded(self.places, self.range_m)
            pairs = tree.query_pairs(self.range_m, output_type="ndarray")
            self._near[:] = grouped(pairs.ravel(), pairs[:, ::-1].ravel(), self.robots)

    def find_listeners(self, frames: list[Frame]) -> None:
        """Set each frame's listeners to those that it would reach from here."""
        if self.faded_range_m:
            for frame, listeners in zip(frames, self._through_fading(frames, self.faded_range_m)):
                frame.listeners = listeners
            return
        self.survey(len(frames))
        known = self._near
        for frame in frames:
            frame.listeners = known[frame.sender] or self.near(frame.sender)

    def _tree_unless_crowded(self, senders: NDArray[np.float64], range_m: float) -> Any:
        """A tree of all the robots, if a sample of the senders shows that their listeners fit in memory."""
        tree = self._everyone = self._everyone or _tree(self.places)
        if len(senders) * self.robots > MAX_RECEPTIONS:
            sample = senders[np.linspace(0, len(senders) - 1, _CROWD_SAMPLE, dtype=int)]
            others = tree.query_ball_point(sample, range_m, return_length=True).mean() - 1
            check_receptions(round(len(senders) * others))
        return tree

    def _through_fading(self, frames: list[Frame], range_m: Callable[[Any], Any]) -> list[tuple[int, ...]]:
        if len(frames) * self.robots < 2 * FEW_DRAWS:
            points, draw = self.points(), self.chance.draw
            return [
                tuple(
                    other
                    for other, there in enumerate(points)
                    if other != frame.sender
                    and abs(points[frame.sender] - there) <= range_m(draw(frame.sender, other, frame.number))
                )
                for frame in frames
            ]
        senders, numbers = keys_of(frames)
        # Most pairs are too far for any draw in their bin, which spares working out their own fade.
        bin_range_m = range_m(np.linspace(0, 1, _FADE_BINS + 1)[1:])
        origins, reach_m = self.places[senders], bin_range_m[-1]
        everyone = self._tree_unless_crowded(origins, reach_m)
        pairs = _tree(origins).sparse_distance_matrix(everyone, reach_m, output_type="ndarray")
        owners = pairs["i"]
        drawn = self.chance.draw_arrays(senders[owners], pairs["j"].view(np.uint64), numbers[owners])
        (hopeful,) = (pairs["v"] <= bin_range_m[(drawn * _FADE_BINS).astype(int)]).nonzero()
        pairs = pairs[hopeful]
        pairs = pairs[(pairs["v"] <= range_m(drawn[hopeful])) & (pairs["j"] != senders[pairs["i"]])]
        return grouped(pairs["i"], pairs["j"], len(frames))


def _faded_range_m(range_m: float, decades_per_sigma: float) -> Callable[[Any], Any]:
    """How far a frame carries, as a function of the uniform draw for its log-normal fade."""
    import_module("scipy.special")  # slow, so not in the middle of the run
    return lambda drawn: range_m * 10 ** (decades_per_sigma * _sigmas(drawn))


def _sigmas(drawn: Any) -> Any:
    return sys.modules["scipy.special"].ndtri(drawn * _FADES_KEPT)


def _tree(places: NDArray[np.float64]) -> Any:
    from scipy.spatial import cKDTree  # KDTree without its Python wrapper

    return cKDTree(places, balanced_tree=False, compact_nodes=False)


def grouped(owners: NDArray[np.intp], members: NDArray[np.intp], groups: int) -> list[tuple[int, ...]]:
    """Each owner's members, sorted."""
    keys = owners << 32 | members
    keys.sort()
    flat = tuple((keys & 0xFFFFFFFF).tolist())
    ends = np.bincount(owners, minlength=groups).cumsum().tolist()
    return [flat[start:end] for start, end in zip([0, *ends], ends)]
