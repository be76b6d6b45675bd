"""Works out how to make each robot, from the world and the settings."""

from collections import Counter
from typing import Any

import numpy as np

from hubbub.agents import ArrayRobot
from hubbub.base.payload import UNSENDABLE, new_packer
from hubbub.broker.arrays.groups import Groups
from hubbub.broker.dealer import check_sendable
from hubbub.broker.jobs import Recipe
from hubbub.broker.world import World
from hubbub.noise.chance import Chance


class Recipes:
    def __init__(self, world: World, chance: Chance, groups: Groups) -> None:
        self._world, self._chance, self._groups = world, chance, groups
        self._pack = new_packer()
        self._lives: Counter[int] = Counter()
        self._are_followed = False  # if not, the caller of the engine acts for every robot

    def at_start(self) -> list[Recipe]:
        """One for each plain robot, and one for each group of array robots."""
        self._are_followed, world = True, self._world
        recipes, own_class = [], world.settings.own_class
        alike: dict[Any, tuple[dict[str, Any], list[int]]] = {}
        for robot in range(world.settings.robots):
            brief, kind = world.brief(robot), own_class(robot) or world.robot_class(robot)
            if not issubclass(kind, ArrayRobot):
                recipes.append(self._recipe([robot], kind, brief))
            elif (key := (kind, self._key(robot, brief)) if brief else (kind,)) in alike:
                alike[key][1].append(robot)
            else:
                alike[key] = dict(brief), [robot]
        return recipes + [self._recipe(robots, key[0], brief) for key, (brief, robots) in alike.items()]

    def fresh(self, robot: int) -> Recipe:
        """For the robot that takes the place of the one with this id."""
        self._lives[robot] += 1
        world = self._world
        brief, kind = world.brief(robot), world.settings.own_class(robot) or world.robot_class(robot)
        if not issubclass(kind, ArrayRobot):
            self._groups.make_plain(robot)
        return self._recipe([robot], kind, brief)

    def _key(self, robot: int, brief: dict[str, Any]) -> Any:
        """Equal for briefs that are alike."""
        try:
            return self._pack(brief)
        except UNSENDABLE:
            plain, parts = _parted(robot, brief)
            return self._pack(plain), *parts.items()

    def _recipe(self, robots: list[int], kind: Any, brief: dict[str, Any]) -> Recipe:
        robot, life = robots[0], self._lives[robots[0]]
        brief, parts = _parted(robot, brief | self._world.settings.brief)
        if not (issubclass(kind, ArrayRobot) and self._are_followed):
            return Recipe(robot, kind, self._chance.about("robot", robot, life).key, brief, parts)
        ids = np.array(robots, np.int64)
        drawn = self._chance.about("array robots", life).draw_arrays(ids.astype(np.uint64))
        seeds = (drawn * 2**53).astype(np.uint64)
        return Recipe(robot, kind, int(seeds[0]), brief, parts, self._groups.add(kind, ids), ids, seeds)


def _parted(robot: int, brief: dict[str, Any]) -> tuple[dict[str, Any], dict[str, type]]:
    """The plain data, and the classes."""
    parts = {key: value for key, value in brief.items() if isinstance(value, type)}
    if plain := {key: value for key, value in brief.items() if key not in parts}:
        check_sendable(robot, "brief", plain)  # or it would seem the robot's fault
    return plain, parts
