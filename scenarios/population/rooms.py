"""The floor: a room for each group, side by side, with doors between them. Robots roam about it."""

from itertools import accumulate, pairwise

import numpy as np

from hubbub.agents.behaviours.roaming import roam
from hubbub.base.bad_input import BadInput
from hubbub.broker.record.picture import Rectangle, Shape
from hubbub.broker.swarm import Swarm
from hubbub.scenarios.arena.arena import Arena
from hubbub.scenarios.arena.physics.nearby import Array
from hubbub.scenarios.population.settings import PopulationSettings

Wall = tuple[float, float, float, float]

_SPOT_RADII = 2.5  # between the places at which robots may start
_MOST_SPOTS = 1_000_000
_WALL_SHARE = 0.008  # of the floor's width, as drawn


class Rooms:
    """Each is as wide as its group is large, so that all are as crowded."""

    def __init__(self, settings: PopulationSettings, seed: int) -> None:
        self.settings, self._seed = settings, seed
        (left_m, bottom_m), (right_m, top_m) = settings.floor.low.tolist(), settings.floor.high.tolist()
        shares = [robots / settings.robots for robots in (0, *accumulate(settings.groups))]
        self._edges_m = [left_m + share * (right_m - left_m) for share in shares]
        jamb_m = (top_m - bottom_m - min(settings.door_m or np.inf, top_m - bottom_m)) / 2
        spans_m = [(bottom_m, bottom_m + jamb_m), (top_m - jamb_m, top_m)] if jamb_m else []
        self._jambs = [(x_m, low_m, x_m, high_m) for x_m in self._edges_m[1:-1] for low_m, high_m in spans_m]
        self._build([(x_m, bottom_m, x_m, top_m) for x_m in self._edges_m[1:-1]])
        self.arena.place(self._first_poses(np.random.default_rng(seed)))
        self._ticks = 0

    def _build(self, walls: list[Wall]) -> None:
        settings, self._walls = self.settings, walls
        staged = settings.arena(more_walls=walls, boxes=settings.obstacles)
        self.arena = Arena(staged, seeds=[self._seed + len(walls)])

    def _first_poses(self, rng: np.random.Generator) -> Array:
        settings, floor = self.settings, self.settings.floor
        step_m = max(
            _SPOT_RADII * settings.body.radius_m, (np.prod(floor.high - floor.low) / _MOST_SPOTS) ** 0.5
        )
        ys_m, places = _spaced(floor.low[1], floor.high[1], step_m), []
        for group, (robots, edges_m) in enumerate(zip(settings.groups, pairwise(self._edges_m))):
            spots = np.stack(np.meshgrid(_spaced(*edges_m, step_m), ys_m), axis=-1).reshape(-1, 2)
            if len(spots := spots[self.arena.has_room(spots, settings.body.radius_m)]) < robots:
                raise BadInput(
                    f"group {group}'s room has space for only {len(spots):,} of its {robots:,} robots. "
                    + floor.way_to_more_room
                )
            places.append(rng.choice(spots, robots, replace=False))
        return np.column_stack([np.vstack(places), rng.uniform(-np.pi, np.pi, settings.robots)])

    def enter(self, swarm: Swarm) -> None:
        """Tell the radio of the walls as they are now."""
        swarm.set_floor_plan(self.arena.settings.floor_plan)
        swarm.move(self.arena.places, self.arena.headings_rad)

    def open_doors(self, swarm: Swarm) -> None:
        before = self.arena
        self._build(self._jambs)
        self.arena.boxes, self.arena.poses = before.boxes, before.poses
        self.enter(swarm)

    def roam(self, swarm: Swarm) -> None:
        """Until now. Each robot's behaviour gets its own rays, and nothing else."""
        arena, ray_m = self.arena, self.settings.body.ray_m
        while (self._ticks + 0.5) * self.settings.tick_s < swarm.now_s:
            wheels = np.array([roam(rays_m, ray_m) for rays_m in arena.sense("rays_m")["rays_m"].tolist()])
            wheels[list(swarm.crashed)] = 0
            arena.drive(wheels)
            arena.step()
            self._ticks += 1
        swarm.move(arena.places, arena.headings_rad)

    def draw(self) -> list[Shape]:
        thickness_m = _WALL_SHARE * (self._edges_m[-1] - self._edges_m[0])
        walls = [
            Rectangle(x_m, (low_m + high_m) / 2, thickness_m, high_m - low_m)
            for x_m, low_m, _, high_m in self._walls
        ]
        return [*self.arena.draw(), *walls]


def _spaced(low_m: float, high_m: float, step_m: float) -> Array:
    """Places at least a step apart, and half of one from each end."""
    count = int((high_m - low_m) / step_m)
    return low_m + (high_m - low_m) * (np.arange(count) + 0.5) / max(1, count)
