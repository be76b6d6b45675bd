"""A task whose rules are written once, for any number of copies."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from hubbub.agents.roamer import Roamer
from hubbub.broker.copies import Copies
from hubbub.broker.swarm import Swarm, world_chance
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.arena.arena import Arena
from hubbub.scenarios.arena.settings import ArenaSettings

_DONE = "done"


class ArenaTask(World):
    """Subclass this and write its rules over `self.arena`, which has one copy in a run, and many in training.

    An episode lasts `steps` ticks, or until `is_done`.
    """

    settings: ArenaSettings
    stock_robot = Roamer
    arena: Arena
    # For each key of `senses`, its (least, most), or a list of those for a row.
    sense_spans: ClassVar[Mapping[str, Any]] = {}

    def prepare(self) -> None:
        """Make the arrays that the rules keep, with `self.arena.copies` rows."""

    def set_out(self, copy: int, rng: Random) -> None:
        """Start an episode in this copy. The arena has just been reset there."""

    def senses(self) -> Mapping[str, ArrayLike]:
        """Beyond the body's own, with a row for each robot."""
        return {}

    def reward(self) -> ArrayLike:
        """For the tick that has just passed: for each robot, or for each copy's whole team."""
        return np.zeros(self.arena.copies)

    def is_done(self) -> ArrayLike:
        """For each copy, whether it has reached its goal."""
        return np.zeros(self.arena.copies, bool)

    def metrics(self) -> Mapping[str, ArrayLike]:
        """Each has a number for each copy."""
        return {}

    def run(self, swarm: Swarm) -> Story:
        self.arena = arena = Arena(self.settings, swarm)
        self.prepare()
        self.set_out(0, swarm.chance.rng("task"))
        is_done = False
        for _ in range(self.most_ticks):
            yield from arena.turn(**self.senses())
            arena.step()
            swarm.reward(np.broadcast_to(np.ravel(self.reward()), self.settings.robots))
            if is_done := bool(np.ravel(self.is_done()).item()):
                break
        arena.show()
        metrics = {name: np.ravel(values).item() for name, values in self.metrics().items()}
        if not self._has_goal:
            return Findings(metrics)
        return Findings(metrics | {_DONE: is_done}, timed_out=not is_done)

    def brief(self, robot: int) -> dict[str, Any]:
        return self.settings.brief_of_body

    def spaces(self) -> dict[str, Any]:
        spaces = self.settings.spaces_of_body()
        return spaces | {
            "senses": spaces["senses"] | self.sense_spans,
            "goal": _DONE if self._has_goal else None,
        }

    def in_copies(self, seeds: Sequence[int]) -> Copies | None:
        if type(self).run is not ArenaTask.run:  # then it has rules that only `run` knows
            return None
        self.arena = Arena(self.settings, seeds=seeds)
        self.prepare()
        return self

    def start(self, copies: Sequence[int], seeds: Sequence[int]) -> None:
        self.arena.reset(seeds, copies)
        for copy, seed in zip(copies, seeds):
            self.set_out(copy, world_chance(seed).rng("task"))

    @property
    def most_ticks(self) -> int:
        return self.settings.steps

    @property
    def _has_goal(self) -> bool:
        return type(self).is_done is not ArenaTask.is_done
