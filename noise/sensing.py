"""Noise on what a robot senses and on what it is paid."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np

from hubbub.base.payload import copied
from hubbub.base.section import Needs, Section, setting, share
from hubbub.noise.chance import Chance

_LATE: Needs = {"a share that is late": lambda noise: noise.late}


class NoiseSettings(Section):
    lost: float = share(0.0, "Share that never reach the robot")
    flipped: float = share(0.0, "Share that reach it wrong")
    late: float = share(0.0, "Share that reach it late")
    late_turns: int = setting(1, "How many of the robot's turns late", least=1, most=10_000, needs=_LATE)

    def __bool__(self) -> bool:
        return bool(self.lost or self.flipped or self.late)


def flip(value: Any) -> Any:
    """The value with every truth inverted and every number negated."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return -value
    if isinstance(value, dict):
        return {key: flip(part) for key, part in value.items()}
    return tuple(map(flip, value)) if isinstance(value, tuple | list) else value


def add_rewards(one: Any, other: Any) -> Any:
    """A reward is a number, or a tuple with a number for each of the robot's choices.

    A number adds to every part of a tuple, and 0 pads the shorter of two tuples.
    """
    if isinstance(one, int | float) and isinstance(other, int | float):
        return one + other
    one, other = copied(one), copied(other)  # as numpy's small integers would overflow
    if type(one) is tuple and type(other) is tuple:
        one, other = one + (0,) * (len(other) - len(one)), other + (0,) * (len(one) - len(other))
    return (0 + np.array(one) + np.array(other)).tolist()  # without the 0, two truths would make one


class _Noise:
    def __init__(self, settings: NoiseSettings, chance: Chance) -> None:
        self.settings, self.chance = settings, chance
        self.turns: defaultdict[int, int] = defaultdict(int)

    def __call__(self, robots: Sequence[int], values: Sequence[Any]) -> list[Any]:
        """The values for these robots' next turns, as the robots get them."""
        settings, turns = self.settings, []
        for robot in robots:
            self.turns[robot] += 1
            turns.append(self.turns[robot])
        mishaps = []
        for kind, rate in enumerate((settings.lost, settings.flipped, settings.late)):
            if rate:
                mishaps.append([drawn < rate for drawn in self.chance.draw_each(robots, turns, kind)])
            else:
                mishaps.append([False] * len(robots))
        return list(map(self.spoil, robots, turns, values, *mishaps))

    def spoil(self, robot: int, turn: int, value: Any, lost: bool, flipped: bool, late: bool) -> Any:
        raise NotImplementedError


class SenseNoise(_Noise):
    """A lost reading is None, and a late one is the reading of `late_turns` turns before."""

    def __init__(
        self, settings: NoiseSettings, chance: Chance, misread: Callable[[Any, Random], Any]
    ) -> None:
        super().__init__(settings, chance)
        self.misread = misread
        self.past: dict[tuple[int, int], Any] = {}

    def spoil(self, robot: int, turn: int, senses: Any, lost: bool, flipped: bool, late: bool) -> Any:
        if self.settings.late:
            self.past[robot, turn] = copied(senses)
            stale = self.past.pop((robot, turn - self.settings.late_turns), None)
            senses = stale if late else senses
        if lost or senses is None:
            return None
        return self.misread(senses, self.chance.rng(robot, turn)) if flipped else senses


class RewardNoise(_Noise):
    """A lost reward is 0, a flipped one is negated, and a late one adds to that of a later turn."""

    def __init__(self, settings: NoiseSettings, chance: Chance) -> None:
        super().__init__(settings, chance)
        self.owed: dict[tuple[int, int], Any] = {}

    def spoil(self, robot: int, turn: int, reward: Any, lost: bool, flipped: bool, late: bool) -> Any:
        if type(reward) is np.ndarray:
            reward = reward.tolist()
        if lost:
            reward = 0.0
        elif flipped and reward:
            reward = flip(reward)
        if late and reward:
            self.owed[robot, turn + self.settings.late_turns], reward = reward, 0.0
        if (owed := self.owed.pop((robot, turn), None)) is None:
            return reward
        return add_rewards(reward, owed) if reward else owed

    def forget(self, robot: int) -> None:
        """A fresh robot is owed nothing."""
        self.owed = {key: reward for key, reward in self.owed.items() if key[0] != robot}
