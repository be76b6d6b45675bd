"""Robots with bodies, the things among them, and their sensors, in any number of copies."""

from collections.abc import Generator, Sequence
from math import pi, tau
from typing import Any

import numpy as np
import simpy
from numpy.typing import ArrayLike

from hubbub.base.bad_input import BadInput
from hubbub.broker.record.picture import Shape
from hubbub.broker.swarm import Swarm, world_chance
from hubbub.scenarios.arena.draws import Draws
from hubbub.scenarios.arena.physics import fast, unchecked
from hubbub.scenarios.arena.physics.ground import (
    IS_HOME,
    NOBODY,
    NOTHING,
    carry_pucks,
    find_patches,
    new_patch_grid,
)
from hubbub.scenarios.arena.physics.motion import advance, margin_m, reckon, set_wheels, slip_wheels
from hubbub.scenarios.arena.physics.nearby import Array, new_grid
from hubbub.scenarios.arena.physics.pairs import Neighbours
from hubbub.scenarios.arena.physics.solids import SLACK, new_aims
from hubbub.scenarios.arena.physics.solver import new_solver
from hubbub.scenarios.arena.picture import shapes
from hubbub.scenarios.arena.placing import Placer, new_solids
from hubbub.scenarios.arena.sensors import Sensed, Sensors
from hubbub.scenarios.arena.settings import ArenaSettings

_NOISY_TOP_SPEEDS = 2  # no noise makes a robot faster than this, which bounds a step's length
_LONG_RAY = 4  # in robots' radii


class Arena:
    """In a world, `Arena(self.settings, swarm)`. Without one, `Arena(settings, seeds=[...])`: a copy a seed.

    Each array has a row for each robot or thing, copy after copy, and is changed in place.
    """

    def __init__(
        self, settings: ArenaSettings, swarm: Swarm | None = None, *, seeds: Sequence[int] = ()
    ) -> None:
        if not isinstance(settings, ArenaSettings):
            raise BadInput(f"{type(settings).__name__} must extend hubbub.ArenaSettings to have an Arena.")
        if (swarm is None) == (len(seeds) == 0):
            raise TypeError("an Arena needs either a world's swarm, or seeds")
        self.settings, self.copies, self._swarm = settings, len(seeds) or 1, swarm
        rows = self.copies * settings.robots
        self._solids, self._grids = new_solids(
            settings.floor,
            settings.body.radius_m,
            self.copies,
            settings.robots,
            settings.boxes,
            settings.body.solid,
        )
        self._wheels = np.zeros((rows, 2))
        self.driven_m, self.bumps = np.zeros(rows), np.zeros(rows, int)
        self.gripping, self._carrying = np.ones(rows, bool), np.full(rows, NOTHING)
        self.lights = np.zeros((self.copies * len(settings.lights), 3))  # x_m, y_m, brightness
        self.patches = np.zeros((self.copies * len(settings.patches), IS_HOME + 1))  # x_m, y_m, shade, ...
        # As wide as poses, to share their loops.
        self._pucks = np.zeros((self.copies, settings.puck_count, 3))
        self._carriers = np.full(self.copies * settings.puck_count, NOBODY)
        self._touching, self._reckoned = np.zeros(rows, np.uint8), np.zeros((rows, 3))
        self._assemble()
        self._make_views()
        self._start(np.arange(self.copies), [swarm.chance.key] if swarm else _keys_of(seeds))
        if swarm:
            self._replaced = 0  # of `swarm.replaced`, those that it has dealt with
            swarm.allow_sleep()
            swarm.scenery = self.draw

    def _assemble(self) -> None:
        settings, body = self.settings, self.settings.body
        robots, boxes, slack_m = settings.robots, settings.boxes, SLACK * body.radius_m
        self._solver = new_solver(self.copies, robots + len(boxes), body.force_n, body.grip, slack_m)
        self._moves, self._puck_grid = np.zeros((robots + len(boxes), 3)), new_grid(settings.puck_count)
        self._patch_grid = new_patch_grid(len(settings.patches), max(robots, settings.puck_count))
        self._draws = Draws(self.copies, robots)
        self._placer = Placer(settings.floor, self._solids, self._grids, self._draws)
        self._top_speeds = float(body.top_speed_mps), float(body.top_turn_radps)
        self._steps_a_tick, self._reckoned_aims = settings.steps_a_tick, new_aims(len(self._wheels))
        self._in_touch, self._in_sight = self._neighbours(slack_m)

    def _make_views(self) -> None:
        self.poses = self._solids.robots.reshape(-1, 3)  # x_m, y_m, heading_rad
        self.places, self.headings_rad = self.poses[:, :2], self.poses[:, 2]
        self.boxes = self._solids.boxes.reshape(-1, 3)  # x_m, y_m, angle_rad
        self.pucks = self._pucks.reshape(-1, 3)[:, :2]
        self.wheels = _read_only(self._wheels)  # speed_mps, turn_radps
        self.carrying = _read_only(self._carrying)
        self._patches = self.by_copy(self.patches)
        sensed = Sensed(
            solids=self._solids,
            in_sight=self._in_sight,
            plan=self.settings.floor_plan,
            walls=self._grids.walls,
            puck_grid=self._puck_grid,
            patch_grid=self._patch_grid,
            lights=self.by_copy(self.lights),
            patches=self._patches,
            pucks=self._pucks,
            carriers=self._carriers,
            touching=self._touching,
            carrying=self._carrying,
            reckoned=self._reckoned,
        )
        self._sensors = Sensors(self.settings.body, sensed, self._draws)

    def __getstate__(self) -> dict[str, Any]:
        """For `deepcopy` and `pickle`, which would part each view from its array."""
        views = (
            "poses",
            "places",
            "headings_rad",
            "boxes",
            "pucks",
            "wheels",
            "carrying",
            "_patches",
            "_sensors",
        )
        return {name: value for name, value in self.__dict__.items() if name not in views}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._make_views()

    def _neighbours(self, slack_m: float) -> tuple[Neighbours, Neighbours]:
        """For contacts, and for rays. One list serves both, unless rays are long."""
        body = self.settings.body
        top_mps = body.top_speed_mps * (_NOISY_TOP_SPEEDS if body.wheel_noise else 1)
        touch_m = margin_m(top_mps * self.settings.tick_s / self._steps_a_tick, slack_m)
        sight_m = max((reach_m for reach_m, _ in body.fans.values()), default=0.0)
        solids, grids = self._solids, self._grids
        if sight_m > _LONG_RAY * body.radius_m:
            return Neighbours(solids, grids, touch_m), Neighbours(solids, grids, sight_m)
        both = Neighbours(solids, grids, max(touch_m, sight_m))
        return both, both

    def __setattr__(self, name: str, value: Any) -> None:
        if type(array := self.__dict__.get(name)) is np.ndarray:
            array[...] = value  # the loops and sensors hold on to the old one
        else:
            self.__dict__[name] = value

    def by_copy(self, rows: Array) -> Array:
        """A view with an axis for the copies in front."""
        return rows.reshape(self.copies, len(rows) // self.copies, *rows.shape[1:])

    def tick(self) -> Generator[simpy.Event, Any]:
        """With `yield from`: give the robots a turn, and let them drive for `tick_s`."""
        yield from self.turn()
        self.step()

    def turn(self, **more_senses: ArrayLike) -> Generator[simpy.Event, Any]:
        """All of `tick` but its `step`. Each of `more_senses` has a row for each robot."""
        if not (swarm := self._swarm):
            raise TypeError("only an Arena in a world can tick. Use sense, drive and step")
        self.show()
        if fresh := swarm.replaced[self._replaced :]:
            self._wheels[fresh] = self._reckoned[fresh] = 0
            self._replaced += len(fresh)
        self.drive((yield swarm.turn_all(self.sense() | more_senses, 2)))
        yield swarm.wait(self.settings.tick_s)

    def show(self) -> None:
        """Tell the radio and the replay where the robots are."""
        if self._swarm:
            self._swarm.move(self.places, self.headings_rad, self.carrying >= 0 if len(self.pucks) else ())

    def sense(self, *keys: str) -> dict[str, Array]:
        """New arrays, with a row for each robot: those of these keys, or all."""
        return self._sensors.read(keys)

    def drive(self, do: ArrayLike) -> None:
        """Set each robot's (speed_mps, turn_radps), or all to one pair. A row of NaN keeps the last."""
        do = np.ascontiguousarray(do, float)
        if do.shape != (shape := self._wheels.shape):
            if do.shape not in ((2,), self.by_copy(self._wheels).shape):
                raise ValueError(f"drive needs an array of shape {shape}, not {do.shape}")
            do = np.tile(do, (shape[0], 1)) if do.ndim == 1 else do.reshape(shape)
        if (row := unchecked(set_wheels)(self._wheels, do, *self._top_speeds)) >= 0:
            raise ValueError(f"robot {row} cannot drive at {do[row].tolist()}: it needs two finite numbers")

    def step(self) -> None:
        """Move everything on by `tick_s`."""
        body, tick_s, steps = self.settings.body, float(self.settings.tick_s), self._steps_a_tick
        wheels = self._noisy_wheels("wheels", body.wheel_noise)
        for _ in range(steps):
            self._advance(wheels, tick_s / steps)
            if len(self._carriers):
                on_floor = self._solids.robots, self._pucks, self._puck_grid, self._patches, self._patch_grid
                unchecked(carry_pucks, self._patch_grid)(
                    *on_floor, self._solids.radius_m, self.gripping, self._carrying, self._carriers
                )
        if "odometry" in body.sensors:
            unchecked(reckon)(
                self._reckoned,
                self._reckoned_aims,
                self._noisy_wheels("odometry", body.odometry_noise),
                tick_s,
            )
        self._draws.ticks += 1

    def _advance(self, wheels: Array, step_s: float) -> None:
        arrays, copy = (wheels, self._moves, self._touching, self.bumps, self.driven_m), 0
        pairs = self._in_touch.now()
        while True:
            copy = unchecked(advance)(self._solids, pairs, self._solver, *arrays, step_s, copy)
            if copy == self.copies:
                return
            contacts = self._solver.contacts
            self._solver = self._solver._replace(contacts=np.zeros(2 * len(contacts), contacts.dtype))

    def _noisy_wheels(self, purpose: str, noise: float) -> Array:
        if not noise:
            return self._wheels
        wheels, top_mps = self._wheels.copy(), _NOISY_TOP_SPEEDS * self._top_speeds[0]
        errors = self._draws.normal_now(purpose, 2)
        unchecked(slip_wheels)(wheels, errors, float(noise), self._solids.radius_m, top_mps)
        return wheels

    def patches_under(self, places: Array) -> Array:
        """For `self.places`, `self.pucks` or the like: the row of the top patch under each, or -1."""
        under = np.zeros(len(padded := self._as_wide_as_poses(places, self.copies)), int)
        fast(find_patches)(self.by_copy(padded), self._patches, self._patch_grid, under)
        return under

    def has_room(self, places: ArrayLike, radius_m: float, copies: ArrayLike | None = None) -> Array:
        """Whether a disc at each place would be on the floor, and clear of walls and boxes."""
        chosen = self._chosen(copies)
        padded = self._as_wide_as_poses(places, len(chosen))
        return self._placer.has_room(chosen, padded.reshape(len(chosen), -1, 3), radius_m)

    def _as_wide_as_poses(self, places: ArrayLike, copies: int) -> Array:
        places = np.asarray(places, float)
        if places.ndim != 2 or places.shape[1] < 2 or len(places) % copies:
            raise ValueError(f"places need as many rows of (x_m, y_m) for each copy, not {places.shape}")
        return np.column_stack([places[:, :2], np.zeros(len(places))]).copy()

    def reset(self, seeds: Sequence[int], copies: ArrayLike | None = None) -> None:
        """Start these copies, or all, as a run with that seed starts."""
        chosen = self._chosen(copies)
        if len(seeds) != len(chosen):
            raise ValueError(f"reset needs a seed for each of {len(chosen)} copies, not {len(seeds)}")
        self._start(chosen, _keys_of(seeds))

    def place(
        self, robots: ArrayLike | None = None, boxes: ArrayLike | None = None, copies: ArrayLike | None = None
    ) -> None:
        """Give all robots or all boxes new poses, in these copies or all. Refuses any that overlap."""
        chosen, solids = self._chosen(copies), self._solids
        before = solids.robots[chosen], solids.boxes[chosen]
        try:
            for poses, given in ((solids.robots, robots), (solids.boxes, boxes)):
                if given is not None:
                    poses[chosen] = _as_poses(given, len(chosen), poses.shape[1])
            self._placer.check_boxes(chosen)
            self._placer.check_robots(chosen)
        except ValueError:
            solids.robots[chosen], solids.boxes[chosen] = before
            raise
        self._forget_contacts(chosen)

    def _chosen(self, copies: ArrayLike | None) -> Array:
        """From their numbers, or a mask."""
        return np.arange(self.copies)[slice(None) if copies is None else np.atleast_1d(copies)].copy()

    def _start(self, copies: Array, keys: list[int]) -> None:
        settings, placer = self.settings, self._placer
        self._draws.keys[copies], self._draws.reset_at[copies] = keys, self._draws.ticks
        for rows, value in (
            *((rows, 0) for rows in (self._wheels, self.driven_m, self.bumps, self._reckoned)),
            (self.gripping, True),
            (self._carrying, NOTHING),
            (self._carriers, NOBODY),
            (self.boxes, [box.pose for box in settings.boxes]),
            (self.lights, [(light.x_m, light.y_m, light.brightness) for light in settings.lights]),
            (self.patches, [patch.row for patch in settings.patches]),
        ):
            if len(rows):
                self.by_copy(rows)[copies] = value
        self._forget_contacts(copies)
        placer.turn_robots(copies)
        if settings.positions:
            given = np.array([[*position, np.nan][:3] for position in settings.positions])
            poses = np.where(np.isnan(given), self._solids.robots[copies], given)
            self._solids.robots[copies] = _as_poses(poses, len(copies), settings.robots)
        else:
            placer.scatter_robots(copies)
        if settings.pucks and isinstance(settings.pucks, int):
            placer.scatter_pucks(copies, self._pucks, self._patches)
        elif settings.pucks:
            self._pucks[copies, :, :2] = settings.pucks

    def _forget_contacts(self, copies: Array) -> None:
        self.by_copy(self._touching)[copies] = 0
        self._solver.steps[copies] += 1  # past the step for which forces were kept

    def draw(self, copy: int = 0) -> list[Shape]:
        """The floor and its things, back to front."""
        things = self.patches, self.pucks, self.boxes, self.lights
        return shapes(self.settings, *(self.by_copy(rows)[copy] for rows in things))


def _read_only(array: Array) -> Array:
    """For an array whose values the loops take on trust."""
    return np.broadcast_to(array, array.shape)


def _keys_of(seeds: Sequence[int]) -> list[int]:
    return [world_chance(seed).key for seed in seeds]


def _as_poses(given: ArrayLike, copies: int, count: int) -> Array:
    poses = np.array(given, float)
    if poses.shape[-1:] != (3,) or poses.size not in (3 * count, 3 * count * copies):
        raise ValueError(f"place needs {count} rows of (x_m, y_m, angle_rad) a copy, not shape {poses.shape}")
    if not np.isfinite(poses).all():
        raise ValueError("place needs finite numbers")
    poses[..., 2] = np.where(abs(poses[..., 2]) > pi, (poses[..., 2] + pi) % tau - pi, poses[..., 2])
    return poses.reshape(-1, count, 3) if count else poses.reshape(copies, 0, 3)
