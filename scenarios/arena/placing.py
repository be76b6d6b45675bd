"""Puts robots and pucks down where there is room, and refuses places where there is none."""

from collections.abc import Sequence
from math import pi, sqrt, tau

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.scenarios.arena.draws import Draws
from hubbub.scenarios.arena.floor import Floor
from hubbub.scenarios.arena.physics import fast
from hubbub.scenarios.arena.physics.ground import IS_HOME, find_patches, new_patch_grid
from hubbub.scenarios.arena.physics.nearby import Array, new_grid, new_walls
from hubbub.scenarios.arena.physics.overlaps import CLEAR, WALL, block_boxes, block_discs, block_robots
from hubbub.scenarios.arena.physics.solids import BOX, SLACK, Grids, Solids, new_aims
from hubbub.scenarios.arena.things import Box, Patch

Places = Sequence[Sequence[float]]

_ROBOT_ROUNDS, _PUCK_ROUNDS = 200, 2000
_JAMMED = 0.55  # the share of the floor that discs cover when no more fit at random
_FEW_ROBOTS = 100  # which may be lucky
_ENOUGH_DRAWS = 100_000  # to tell what share of the floor is fit for pucks
_MOST_SPOTS = 4_000_000
_LOOSE = 1 + 1e-6  # so that rounding does not make neighbours in a lattice overlap


def new_solids(
    floor: Floor, radius_m: float, copies: int, robots: int, boxes: Sequence[Box], solid: bool = True
) -> tuple[Solids, Grids]:
    """With every pose zero."""
    kinds = [
        (box.length_m / 2, box.depth_m / 2, box.friction_n, box.friction_radius_m, box.reach_m)
        for box in boxes
    ]
    walls = new_walls(floor.segments, 2 * radius_m)
    solids = Solids(
        robots=np.zeros((copies, robots, 3)),
        boxes=np.zeros((copies, len(boxes), 3)),
        radius_m=float(radius_m),
        robots_collide=solid,
        box_kinds=np.array(kinds, BOX),
        box_reach_m=max((box.reach_m for box in boxes), default=0.0),
        lines=walls.lines,
        aims=new_aims(copies * robots),
    )
    return solids, Grids(new_grid(robots), new_grid(len(boxes)), walls)


def check_start(
    floor: Floor,
    radius_m: float,
    solid: bool,
    robots: Places | int,
    pucks: Places | int,
    boxes: Sequence[Box],
    patches: Sequence[Patch],
) -> None:
    """Refuses, before any run, places that settings give and numbers for which there is no room.

    What it scatters is the last resort of a run, so no seed fails where this has passed.
    """
    count = robots if isinstance(robots, int) else len(robots)
    solids, grids = new_solids(floor, radius_m, 1, count, boxes, solid)
    placer, copy = Placer(floor, solids, grids), np.array([0])
    if boxes:
        solids.boxes[0] = [box.pose for box in boxes]
        placer.check_boxes(copy)
    if isinstance(robots, int):
        placer.scatter_robots(copy)
    else:
        solids.robots[0, :, :2] = [position[:2] for position in robots]
        placer.check_robots(copy)
    if pucks and isinstance(pucks, int):
        rows = np.array([patch.row for patch in patches], float).reshape(1, len(patches), IS_HOME + 1)
        placer.scatter_pucks(copy, np.zeros((1, pucks, 3)), rows)
    elif pucks:
        placer.check_pucks(copy, np.array([[(*puck, 0) for puck in pucks]], float))


def _are_at_home(places: Array, patches: Array) -> Array:
    """By copy, as both are."""
    under = np.zeros(places.shape[:2], int)
    grid = new_patch_grid(patches.shape[1], places.shape[1])
    fast(find_patches)(places, patches, grid, under.ravel())
    return np.append(patches[..., IS_HOME], 0)[under] != 0  # NOTHING is the last


class Placer:
    """`copies` is always an array of the copies to work on. Without `draws`, it draws as in `check_start`."""

    def __init__(self, floor: Floor, solids: Solids, grids: Grids, draws: Draws | None = None) -> None:
        self._floor, self._solids, self._grids = floor, solids, grids
        self._draws = draws or Draws(*solids.robots.shape[:2])
        self._slack_m = SLACK * solids.radius_m

    def turn_robots(self, copies: Array) -> None:
        poses = self._solids.robots
        drawn = self._draws.uniform("heading", copies[:, None], np.arange(poses.shape[1]), 0)
        poses[copies, :, 2] = tau * (drawn - 0.5)

    def scatter_robots(self, copies: Array) -> None:
        for copy in self._try_robots(copies):
            self._pack_robots(np.array([copy]))

    def _try_robots(self, copies: Array) -> Array:
        """Each round, those that are in something's way draw again. Gives the copies that have jammed."""
        poses = self._solids.robots
        is_blocked = np.ones((len(copies), poses.shape[1]), bool)
        covered = poses.shape[1] * pi * self._solids.radius_m**2 / self._floor.area_m2
        is_hopeless = covered > _JAMMED and poses.shape[1] > _FEW_ROBOTS
        for round in range(0 if is_hopeless else _ROBOT_ROUNDS):
            self._draw_places("robots", poses, copies, is_blocked, round)
            is_blocked = self._robots_blockers(copies, is_blocked, 0.0) != CLEAR
            is_left = is_blocked.any(axis=1)
            copies, is_blocked = copies[is_left], is_blocked[is_left]
            if not len(copies):
                break
        return copies

    def _pack_robots(self, copy: Array) -> None:
        """Random places jam when half of the floor is covered. Random spots of a lattice do not."""
        poses, radius_m = self._solids.robots[copy[0]], self._solids.radius_m
        spots = self._lattice()
        spots = spots[self._discs_blockers(copy, spots[None], radius_m)[0] == CLEAR]
        if len(spots) >= len(poses):
            order = self._draws.uniform("spots", copy, np.arange(len(spots)), 0).argsort()
            poses[:, :2] = spots[order[: len(poses)]]
        elif len(self._as_checked()._try_robots(copy)):
            raise BadInput(
                f"there is room for only {len(spots):,} of {len(poses):,} robots of radius {radius_m:g} m, "
                f"packed in rows. {self._floor.way_to_more_room}"
            )

    def _as_checked(self) -> Placer:
        return Placer(self._floor, self._solids, self._grids)

    def _lattice(self) -> Array:
        floor, step_m = self._floor, 2 * self._solids.radius_m * _LOOSE
        step_m = max(step_m, sqrt(np.prod(floor.high - floor.low) / _MOST_SPOTS))
        low = floor.low + self._solids.radius_m * _LOOSE
        xs, ys = np.meshgrid(*map(np.arange, low, floor.high, (step_m, step_m * sqrt(3) / 2)))
        xs[1::2] += step_m / 2
        spots = np.column_stack([xs.ravel(), ys.ravel()])
        return spots[floor.contains(spots)]

    def scatter_pucks(self, copies: Array, pucks: Array, patches: Array) -> None:
        """Where a robot can stand, and not at home."""
        unlucky = self._try_pucks(copies, pucks, patches)
        if len(unlucky) and len(self._as_checked()._try_pucks(unlucky, pucks, patches)):
            raise BadInput("there is next to no floor for pucks that is clear of walls, boxes and homes.")

    def _try_pucks(self, copies: Array, pucks: Array, patches: Array) -> Array:
        """Gives the copies in which some have found no place."""
        is_blocked = np.ones((len(copies), pucks.shape[1]), bool)
        for round in range(_PUCK_ROUNDS):
            most_placed = (~is_blocked).sum(axis=1).max(initial=0)
            if not len(copies) or round * pucks.shape[1] > max(_ENOUGH_DRAWS, _PUCK_ROUNDS * most_placed):
                break
            self._draw_places("pucks", pucks, copies, is_blocked, round)
            is_blocked = self._discs_blockers(copies, pucks[copies], self._solids.radius_m) != CLEAR
            is_blocked |= _are_at_home(pucks[copies], patches[copies])
            is_left = is_blocked.any(axis=1)
            copies, is_blocked = copies[is_left], is_blocked[is_left]
        return copies

    def _draw_places(self, purpose: str, places: Array, copies: Array, is_wanted: Array, round: int) -> None:
        indices, items = is_wanted.nonzero()
        drawn = self._draws.uniform(purpose, copies[indices, None], 3 * items[:, None] + np.arange(3), round)
        places[copies[indices], items, :2] = self._floor.random_places(drawn)

    def check_robots(self, copies: Array) -> None:
        poses = self._solids.robots
        ranks = np.zeros((len(copies), poses.shape[1]), bool)
        self._refuse("robot", poses[copies], self._robots_blockers(copies, ranks, self._slack_m))

    def check_boxes(self, copies: Array) -> None:
        if self._solids.boxes.size:
            blockers = np.full((len(copies), self._solids.boxes.shape[1]), CLEAR)
            fast(block_boxes)(self._solids, self._grids, copies, 3 * self._slack_m, blockers)
            self._refuse("box", self._solids.boxes[copies], blockers)

    def check_pucks(self, copies: Array, pucks: Array) -> None:
        self._refuse("puck", pucks[copies], self._discs_blockers(copies, pucks[copies], self._slack_m))

    def has_room(self, copies: Array, places: Array, radius_m: float) -> Array:
        """For places by copy, as wide as poses."""
        is_clear = self._discs_blockers(copies, places, float(radius_m)) == CLEAR
        return is_clear.ravel() & self._floor.contains(places[..., :2].reshape(-1, 2))

    def _discs_blockers(self, copies: Array, places: Array, radius_m: float) -> Array:
        blockers = np.full((len(copies), places.shape[1]), CLEAR)
        fast(block_discs)(self._solids, self._grids, copies, places, radius_m, blockers)
        return blockers

    def _robots_blockers(self, copies: Array, is_new: Array, slack_m: float) -> Array:
        solids = self._solids
        blockers = self._discs_blockers(copies, solids.robots[copies], solids.radius_m - 3 * slack_m)
        apart_m = 2 * solids.radius_m - 3 * slack_m
        if solids.robots_collide or is_new.any():
            fast(block_robots)(solids, self._grids, copies, is_new.astype(int), apart_m, blockers)
        return blockers

    def _refuse(self, kind: str, poses: Array, blockers: Array) -> None:
        places = poses[..., :2].reshape(-1, 2)
        is_on_floor, blockers = self._floor.contains(places), blockers.ravel()
        if (is_refused := ~is_on_floor | (blockers != CLEAR)).any():
            row = is_refused.argmax()
            why = self._in_the_way(blockers[row]) if is_on_floor[row] else f"it is outside {self._floor.name}"
            raise BadInput(f"{kind} {row % poses.shape[1]} cannot be at {places[row].tolist()}: {why}.")

    def _in_the_way(self, blocker: int) -> str:
        robots = self._solids.robots.shape[1]
        if blocker == WALL:
            return f"it overlaps a wall, or the edge of {self._floor.name}"
        return f"it overlaps robot {blocker}" if blocker < robots else f"it overlaps box {blocker - robots}"
