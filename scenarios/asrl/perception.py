"""What each robot is given to sense, and whether it and the signal arrived as they should."""

from collections.abc import Sequence
from random import Random
from typing import Any

from hubbub.agents.asrl.language import BLIND, NONE, Senses, phrases
from hubbub.broker.jobs import SAY, PlainAct
from hubbub.broker.swarm import Swarm
from hubbub.scenarios.asrl.settings import AsrlSettings
from hubbub.scenarios.asrl.tasks import Task
from hubbub.scenarios.asrl.team import Cast

_WHETHER, _WHICH = 0, 1  # the two draws of a mistaken reading
_NO_ACT: PlainAct = None, (), ()


class Perception:
    """`spoiled` tells whether, in this iteration, noise has misled any robot of the team."""

    def __init__(self, settings: AsrlSettings, swarm: Swarm) -> None:
        self.settings, self.swarm = settings, swarm
        self.context_chance, self.sight_chance = swarm.chance.about("context"), swarm.chance.about("sight")
        self.iteration = 0
        self.actions = phrases(settings.language.actions)
        self.watching, self.noisy_senses = settings.watch != "none", bool(settings.sense_noise)
        # Shuffled bodies match the true one now and then. Counting only those would fake a language.
        changes = [event.radio or {} for event in settings.timeline]
        self.shuffled = settings.radio.shuffle or any(change.get("shuffle") for change in changes)
        self.done_before: dict[int, Any] = {}
        self.given: dict[int, Senses] = {}
        self.said: tuple[Any, ...] = ()
        self.spoiled = False
        self.shows_decoys = False  # if so, what a robot sees of another is drawn at random
        # Of the task's first step: each robot's senses, and the leader's act.
        self.at_first: dict[int, Senses] = {}
        self.leaders_act: PlainAct = _NO_ACT

    def of_leader(self, cast: Cast, task: Task, step: int) -> dict[int, Senses]:
        """The leader's senses. Outsiders take their turn with it, so that bystanders talk when it does."""
        seen = NONE
        if not step:
            self.iteration += 1
            self.spoiled = False
            if self.watching and self.settings.watch == "previous":
                seen = self._sight(cast, cast.leader, {})
        self.given = given = {cast.leader: (task.order, step, task.context, seen)}
        if not step:
            self.at_first, self.leaders_act = given.copy(), _NO_ACT
        return given | cast.outsiders if cast.outsiders else given

    def of_followers(
        self, cast: Cast, wave: Sequence[int], task: Task, step: int, done: dict[int, Any]
    ) -> dict[int, Senses]:
        if step or not (self.watching or self.settings.context_mismatch):
            self.given = dict.fromkeys(wave, (NONE, step, task.context, NONE))
        else:
            self.given = {
                robot: (NONE, 0, self._context(task, robot), self._sight(cast, robot, done)) for robot in wave
            }
        if not step:
            self.at_first |= self.given
        return self.given

    def check_leader(self, cast: Cast, step: int) -> None:
        """Call after the leader's turn."""
        self.said = ()
        if step == 0 and cast.leader not in self.swarm.crashed:
            self.leaders_act = self.swarm.last_acts[0]
            self.said = self.leaders_act[SAY]
        if self.noisy_senses:
            self._check_senses()

    def check_followers(self, cast: Cast) -> None:
        """Call after a wave's turn. Each must have heard the leader's last word last."""
        if self.said and not self.shuffled:
            for heard in self.swarm.last_turns.heard:
                for message in reversed(heard):
                    if message.sender == cast.leader:
                        self.spoiled |= message.body != self.said[-1]
                        break
                else:
                    self.spoiled = True
        if self.noisy_senses:
            self._check_senses()

    def _check_senses(self) -> None:
        turns = self.swarm.last_turns
        for robot, senses in zip(turns.robots, turns.senses):
            self.spoiled |= robot in self.given and (senses or BLIND) != self.given[robot]

    def _context(self, task: Task, robot: int) -> int:
        settings, draw = self.settings, self.context_chance.draw
        if (
            not settings.context_mismatch
            or draw(robot, self.iteration, _WHETHER) >= settings.context_mismatch
        ):
            return task.context
        context = int(draw(robot, self.iteration, _WHICH) * settings.language.contexts)
        self.spoiled |= context != task.context and not settings.broadcast_context
        return context

    def _sight(self, cast: Cast, robot: int, done: dict[int, Any]) -> int:
        """What a robot sees of the one before it in the cast."""
        if not self.watching:
            return NONE
        neighbour = (robot - 1) % len(cast.members)
        action = (done if self.settings.watch == "current" else self.done_before).get(neighbour)
        seen = action if type(action) is int and 0 <= action < self.actions else NONE
        error, draw = self.settings.watch_error, self.sight_chance.draw
        if not self.shows_decoys and (not error or draw(robot, self.iteration, _WHETHER) >= error):
            return seen
        glimpsed = int(draw(robot, self.iteration, _WHICH) * self.actions)
        self.spoiled |= glimpsed != seen and not self.shows_decoys
        return glimpsed


def misread(senses: Senses, settings: AsrlSettings, rng: Random) -> Senses:
    """Another order, context and action seen, wherever the robot senses one and there is another."""
    language, (order, step, context, seen) = settings.language, senses
    return (
        another(order, phrases(language.orders), rng),
        step,
        another(context, language.contexts, rng),
        another(seen, phrases(language.actions), rng),
    )


def another(value: int, count: int, rng: Random) -> int:
    """Any other of so many values, if there is one. NONE stays as it is."""
    if value == NONE or count == 1:
        return value
    return (value + rng.randrange(1, count)) % count
