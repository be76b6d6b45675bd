"""The rules of an attempt with `drive=wheels`, for any number of copies."""

from collections.abc import Sequence

import numpy as np

from hubbub.agents.box_pushing.terms import STEP_S
from hubbub.broker.swarm import world_chance
from hubbub.scenarios.arena.physics.nearby import Array
from hubbub.scenarios.box_pushing.yard import Yard


class WheelRules:
    """Every robot is paid the strides that its box gained."""

    def __init__(self, yard: Yard) -> None:
        self.yard, self.arena, self.settings = yard, yard.arena, yard.settings
        self.ticks_a_step = int(STEP_S / self.settings.tick_s)
        self.most_ticks = self.ticks_a_step * self.settings.attempt_steps
        self._to_go_m, self._just_placed = np.zeros(self.arena.copies), np.ones(self.arena.copies, bool)

    def start(self, copies: Sequence[int], seeds: Sequence[int]) -> None:
        self.yard.set_out_each(copies, [world_chance(seed).rng("test", 0) for seed in seeds])
        self.note_start(copies)

    def note_start(self, copies: Sequence[int]) -> None:
        self._to_go_m, self._just_placed[copies] = self.yard.each_to_go_m, True

    def senses(self) -> dict[str, Array]:
        return {"just_placed": self._just_placed.repeat(self.settings.robots)}

    def reward(self) -> Array:
        before_m, self._to_go_m, self._just_placed[:] = self._to_go_m, self.yard.each_to_go_m, False
        return (before_m - self._to_go_m) / self.settings.stride_m

    def is_done(self) -> Array:
        return self._to_go_m <= self.settings.goal_m

    def metrics(self) -> dict[str, Array]:
        return {"delivered": self.is_done().astype(float)}
