"""What each robot's own sensors read, with their noise."""

from collections.abc import Callable, Sequence
from math import pi, tau
from typing import NamedTuple

import numpy as np

from hubbub.base.floor_plan import FloorPlan
from hubbub.scenarios.arena.draws import Draws
from hubbub.scenarios.arena.physics import unchecked
from hubbub.scenarios.arena.physics.ground import NOTHING, read_shades
from hubbub.scenarios.arena.physics.nearby import Array, Grid, Walls
from hubbub.scenarios.arena.physics.pairs import Neighbours
from hubbub.scenarios.arena.physics.sight import cast_rays, gather_light, spot_pucks
from hubbub.scenarios.arena.physics.solids import Solids
from hubbub.scenarios.arena.settings import BodySettings


class Sensed(NamedTuple):
    """All that sensors are aimed at."""

    solids: Solids
    in_sight: Neighbours
    plan: FloorPlan | None
    walls: Walls
    puck_grid: Grid
    patch_grid: Grid | None
    lights: Array  # by copy, as are the patches and pucks
    patches: Array
    pucks: Array
    carriers: Array  # by row, as are the rest
    touching: Array
    carrying: Array
    reckoned: Array


class Sensors:
    def __init__(self, body: BodySettings, sensed: Sensed, draws: Draws) -> None:
        self._body, self._sensed, self._draws = body, sensed, draws
        self._rows = len(sensed.touching)
        lights = sensed.lights.shape[1] if "light" in body.sensors else 0
        self._all_lit = np.ones((self._rows, lights), bool)
        angles_rad = {name: each for name, (_, each) in body.fans.items()} | {"light": body.light_angles_rad}
        self._aims = {name: (np.cos(angles), np.sin(angles)) for name, angles in angles_rad.items()}
        self._reaches_m = {name: float(reach_m) for name, (reach_m, _) in body.fans.items()}
        readers: dict[str, tuple[str, Callable[[str], Array]]] = {
            "rays": ("rays_m", self._distances),
            "whiskers": ("whiskers_m", self._distances),
            "bump": ("bump", self._bump),
            "floor": ("floor", self._floor),
            "light": ("light", self._light),
            "puck": ("puck", self._puck),
            "nearest_puck": ("nearest_puck", self._nearest_puck),
            "odometry": ("odometry", self._odometry),
            "pose": ("pose", self._pose),
        }
        self._readers = dict(readers[sensor] for sensor in readers if sensor in body.sensors)

    def read(self, keys: Sequence[str]) -> dict[str, Array]:
        """Those of these keys, or all."""
        return {key: self._readers[key](key) for key in keys or self._readers}

    def _distances(self, name: str) -> Array:
        (aheads, lefts), reach_m = self._aims[name], self._reaches_m[name]
        seen_m = np.empty((self._rows, len(aheads)))
        unchecked(cast_rays)(self._sensed.solids, self._sensed.in_sight.now(), aheads, lefts, reach_m, seen_m)
        if noise_m := self._body.ray_noise_m:
            self._draws.blur(name, seen_m, spread=noise_m, least=0, most=reach_m)
        return seen_m

    def _bump(self, name: str) -> Array:
        return self._switch(name, self._sensed.touching != 0)

    def _puck(self, name: str) -> Array:
        return self._switch(name, self._sensed.carrying != NOTHING)

    def _switch(self, name: str, is_on: Array) -> Array:
        if self._body.switch_noise:
            is_on ^= self._draws.uniform_now(name) < self._body.switch_noise
        return is_on

    def _nearest_puck(self, _: str) -> Array:
        sensed, seen = self._sensed, np.empty((self._rows, 2))
        on_floor = sensed.pucks, sensed.carriers, sensed.puck_grid, sensed.patches, sensed.patch_grid
        unchecked(spot_pucks, sensed.patch_grid)(
            sensed.solids.robots, *on_floor, sensed.walls, float(self._body.puck_m), seen
        )
        return seen

    def _odometry(self, _: str) -> Array:
        return self._sensed.reckoned.copy()

    def _floor(self, name: str) -> Array:
        sensed, under, shades = self._sensed, np.empty(self._rows, int), np.empty(self._rows)
        unchecked(read_shades, sensed.patch_grid)(
            sensed.solids.robots, sensed.patches, sensed.patch_grid, under, shades
        )
        if self._body.floor_noise:
            self._draws.blur(name, shades.reshape(-1, 1), self._body.floor_noise)
        return shades

    def _light(self, name: str) -> Array:
        poses, lights, (aheads, lefts) = self._sensed.solids.robots, self._sensed.lights, self._aims[name]
        if plan := self._sensed.plan:
            robots = poses[..., :2].repeat(lights.shape[1], axis=1).reshape(-1, 2)
            lamps = lights[..., :2].repeat(poses.shape[1], axis=0).reshape(-1, 2)
            is_lit = (plan.crossings(robots, lamps) == 0).reshape(self._rows, -1)
        else:
            is_lit = self._all_lit
        read = np.zeros((self._rows, len(aheads)))
        unchecked(gather_light)(poses, lights, is_lit, aheads, lefts, read)
        if self._body.light_noise:
            self._draws.blur(name, read, share=self._body.light_noise, least=0)
        return read

    def _pose(self, name: str) -> Array:
        body, poses = self._body, self._sensed.solids.robots.reshape(-1, 3).copy()
        if body.pose_noise_m or body.pose_noise_rad:
            spreads = body.pose_noise_m, body.pose_noise_m, body.pose_noise_rad
            poses += spreads * self._draws.normal_now(name, 3)
            poses[:, 2] = (poses[:, 2] + pi) % tau - pi
        return poses
